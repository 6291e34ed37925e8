/* Writes the filters back as options, since every result must say what it leaves out. */
#include <inttypes.h>

#include <wakeflame/profile.h>

static void write_ranges(const char *option, const struct wf_ranges *ranges, FILE *out)
{
	wf_vec_for_each(range, ranges) {
		if (range == ranges->items)
			fprintf(out, " --%s %d", option, range->first);
		else
			fprintf(out, ",%d", range->first);
		if (range->last != range->first)
			fprintf(out, "-%d", range->last);
	}
}

static void write_quoted(const char *option, const char *text, FILE *out)
{
	if (text)
		fprintf(out, " --%s '%s'", option, text);
}

/* In the largest unit that keeps the time exact. */
static void write_moment(const char *option, const struct wf_moment *moment, FILE *out)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t value = moment->ns;
	size_t unit = 0;

	write_quoted(option, moment->marker, out);
	if (!moment->given || moment->marker)
		return;
	for (; value % 1000 == 0 && unit + 1 < WF_COUNT(units); unit++)
		value /= 1000;
	fprintf(out, " --%s %s%" PRIu64 "%s", option, moment->absolute ? "@" : "", value,
		units[unit]);
}

char *wf_filter_text(const struct wf_filter *filter)
{
	WF_SCOPED(wf_drop_memory) char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	write_ranges("pid", &filter->pids, out);
	write_ranges("tid", &filter->tids, out);
	write_quoted("comm", filter->name.text, out);
	write_quoted("cgroup", filter->cgroup, out);
	write_ranges("cpu", &filter->cpus, out);
	write_moment("from", &filter->from, out);
	write_moment("to", &filter->to, out);
	write_moment("min-wait", &filter->min_wait, out);
	write_moment("max-wait", &filter->max_wait, out);
	if (filter->states && *filter->states)
		fprintf(out, " --state %s", filter->states);
	if (filter->complete_only)
		fputs(" --complete", out);
	write_quoted("focus", filter->frames.focus.text, out);
	write_quoted("ignore", filter->frames.ignore.text, out);
	write_quoted("hide", filter->frames.hide.text, out);
	fclose(out);
	return size ? wf_strdup(text + 1) : NULL;
}

void wf_notes_add_filters(struct wf_notes *remarks, const struct wf_filter *filter)
{
	WF_SCOPED(wf_drop_memory) char *text = wf_filter_text(filter);

	if (text)
		wf_notes_add(remarks, "filters: %s", text);
}
