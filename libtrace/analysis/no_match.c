/* Says which filter matched nothing, and what comes close. */
#include <inttypes.h>

#include "scope.h"

#define SUGGESTIONS 5

struct candidate {
	size_t distance;
	const char *name;
};

static int by_distance(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->distance != b->distance ? WF_COMPARE(a->distance, b->distance)
					  : strcmp(a->name, b->name);
}

static void list_nearest_names(const struct wf_scope *scope, char *list, size_t size)
{
	WF_VEC(struct candidate) candidates = { 0 };

	for (wf_name name = 1; name < scope->name_verdicts.count; name++) {
		const char *text = wf_trace_text(scope->trace, name);

		if (scope->name_verdicts.items[name])
			wf_vec_push(
				&candidates,
				(struct candidate){
					wf_text_distance(scope->filter->name.text, text), text });
	}
	wf_vec_sort(&candidates, by_distance);
	*list = '\0';
	for (size_t i = 0; i < WF_MIN(candidates.count, SUGGESTIONS); i++)
		snprintf(list + strlen(list), size - strlen(list), "%s'%s'", i ? ", " : "",
			 candidates.items[i].name);
	wf_vec_free(&candidates);
}

static struct wf_error *explain_threads(const struct wf_scope *scope)
{
	char nearest[256];

	if (scope->picked_any)
		return wf_fail(WF_ERR_NO_MATCH,
			       "only threads outside the target match; add --all to see them");
	if (scope->filter->cgroup && !scope->found_cgroup)
		return wf_fail(
			WF_ERR_NO_MATCH, "no thread is in the cgroup '%s'; %s",
			scope->filter->cgroup,
			scope->summary->has_cgroups
				? "'wakeflame threads --all --json' gives each one's"
				: "this trace does not say which cgroups its threads are in");
	if (!scope->filter->name.text ||
	    (scope->name_verdicts.count &&
	     memchr(scope->name_verdicts.items, WF_NAME_MATCHES, scope->name_verdicts.count)))
		return wf_fail(WF_ERR_NO_MATCH, "no thread matches that --pid or --tid; 'wakeflame "
						"threads --all' lists them");
	list_nearest_names(scope, nearest, sizeof(nearest));
	return wf_fail(WF_ERR_NO_MATCH, "no thread matches --comm '%s'%s%s",
		       scope->filter->name.text, *nearest ? "; the nearest names are " : "",
		       nearest);
}

static bool has_chosen_cpu(const struct wf_scope *scope)
{
	wf_vec_for_each(range, &scope->filter->cpus)
		if (range->first <= scope->summary->last_cpu)
			return true;
	return !scope->filter->cpus.count;
}

static struct wf_error *explain_marker(const struct wf_scope *scope, const char *marker,
				       const char *place)
{
	char list[512] = "";

	wf_vec_for_each(name, &scope->markers)
		snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s'%.50s'",
			 *list ? ", " : "", wf_trace_text(scope->trace, *name));
	return wf_fail(WF_ERR_NO_MATCH, "'%s' is not a time, and no marker%s has that text; %s%s",
		       marker, place, *list ? "the first markers are " : "the trace has none",
		       list);
}

struct wf_error *wf_scope_check_matches(const struct wf_scope *scope)
{
	const struct wf_summary *summary = scope->summary;
	struct wf_window window = wf_scope_window(scope);

	if (scope->filter->from.marker && !scope->marked.from)
		return explain_marker(scope, scope->filter->from.marker, "");
	if (scope->filter->to.marker && !scope->marked.to)
		return explain_marker(scope, scope->filter->to.marker,
				      scope->filter->from.given ? " after --from" : "");
	if (window.from >= window.to || window.from > summary->end || window.to <= summary->start)
		return wf_fail(WF_ERR_NO_MATCH,
			       "the window is empty: the trace lasts %s, from @%" PRIu64
			       ".%09" PRIu64 " on its own clock",
			       wf_duration_text(summary->end - summary->start).text,
			       summary->start / WF_SECOND, summary->start % WF_SECOND);
	if (!has_chosen_cpu(scope))
		return wf_fail(WF_ERR_NO_MATCH, "no CPU matches --cpu; the trace has CPUs 0 to %d",
			       summary->last_cpu);
	return wf_scope_picks_threads(scope) && !scope->showed_thread ? explain_threads(scope)
								      : NULL;
}
