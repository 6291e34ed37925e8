#include <wakeflame/filter.h>
#include <wakeflame/text.h>

void wf_pattern_free(struct wf_pattern *pattern)
{
	if (pattern->text)
		regfree(&pattern->compiled);
	pattern->text = NULL;
}

struct wf_error *wf_pattern_set(struct wf_pattern *pattern, const char *text)
{
	char problem[128];

	if (pattern->text)
		return wf_fail(WF_ERR_USAGE, "give it once; join patterns with '|'");

	int code = regcomp(&pattern->compiled, text, REG_EXTENDED | REG_NOSUB);

	if (!code) {
		pattern->text = text;
		return NULL;
	}
	regerror(code, &pattern->compiled, problem, sizeof(problem));
	return wf_fail(WF_ERR_USAGE, "'%s' is not a valid regular expression: %s", text, problem);
}

bool wf_pattern_matches(const struct wf_pattern *pattern, const char *text)
{
	return pattern->text && regexec(&pattern->compiled, text, 0, NULL, 0) == 0;
}

static bool scan_id(const char **text, int32_t *id)
{
	uint64_t number;

	if (!wf_scan_decimal(text, 1, &number) || number > INT32_MAX)
		return false;
	*id = (int32_t)number;
	return true;
}

struct wf_error *wf_ranges_add(struct wf_ranges *ranges, const char *text)
{
	struct wf_range range;

	for (const char *at = text; !strchr(text, '.') && scan_id(&at, &range.first); at++) {
		range.last = range.first;
		if (*at == '-') {
			at++;
			if (!scan_id(&at, &range.last) || range.last < range.first)
				break;
		}
		wf_vec_push(ranges, range);
		if (!*at)
			return wf_memory_check();
		if (*at != ',')
			break;
	}
	return wf_fail(WF_ERR_USAGE, "'%s' is not a list of numbers, such as 1,4-7", text);
}

struct wf_error *wf_filter_check(const struct wf_filter *filter)
{
	const struct wf_moment *from = &filter->from, *to = &filter->to;

	if (to->given && !from->marker && !to->marker &&
	    (!from->given || from->absolute == to->absolute) && from->ns >= to->ns)
		return wf_fail(WF_ERR_USAGE, "the window is empty: --to must be later than --from");
	if (filter->max_wait.given && filter->min_wait.ns > filter->max_wait.ns)
		return wf_fail(WF_ERR_USAGE,
			       "no wait can match: --min-wait is more than --max-wait");
	return NULL;
}

void wf_filter_free(struct wf_filter *filter)
{
	wf_vec_free(&filter->pids);
	wf_vec_free(&filter->tids);
	wf_vec_free(&filter->cpus);
	free(filter->cgroup);
	wf_pattern_free(&filter->name);
	wf_pattern_free(&filter->frames.focus);
	wf_pattern_free(&filter->frames.ignore);
	wf_pattern_free(&filter->frames.hide);
}
