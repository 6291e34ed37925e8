/* The options that fill in a struct wf_filter. */
#include <ctype.h>

#include "analyzer.h"
#include "libtrace/resources/cgroup_path.h"

#define STATE_LETTERS "RSDITtP"

static struct wf_error *set_states(void *target, const char *value)
{
	const char *bad = value + strspn(value, STATE_LETTERS ",");

	if (strcmp(value, "all") == 0)
		value = "";
	else if (*bad || !strpbrk(value, STATE_LETTERS))
		return wf_fail(WF_ERR_USAGE,
			       "'%s' is not 'all' or a list of R, S, D, I, T, t and P", value);
	*(const char **)target = value;
	return NULL;
}

static struct wf_error *set_ranges(void *target, const char *value)
{
	return wf_ranges_add(target, value);
}

static struct wf_error *set_pattern(void *target, const char *value)
{
	return wf_pattern_set(target, value);
}

static struct wf_error *set_cgroup(void *target, const char *value)
{
	free(*(char **)target);
	*(char **)target = wf_cgroup_path(value);
	return wf_memory_check();
}

static struct wf_error *set_length(void *target, const char *value)
{
	struct wf_moment *moment = target;

	moment->given = true;
	return wf_parse_duration(value, &moment->ns);
}

static struct wf_error *set_moment(void *target, const char *value)
{
	struct wf_moment *moment = target;

	if (wf_starts_with(value, "mark:") || isalpha((unsigned char)*value)) {
		*moment = (struct wf_moment){
			.given = true,
			.marker = value + (wf_starts_with(value, "mark:") ? strlen("mark:") : 0)
		};
		return NULL;
	}
	moment->absolute = *value == '@';
	return set_length(moment, value + moment->absolute);
}

#define AT(member) offsetof(struct wf_filter, member)

const struct cli_option filter_options[] = {
	{ "all", 0, NULL, "show every thread, not only the target", cli_set_true, AT(all_threads) },
	{ "pid", 0, "N,...", "the threads of these processes", set_ranges, AT(pids) },
	{ "tid", 0, "N,...", "these threads", set_ranges, AT(tids) },
	{ "comm", 0, "REGEX", "threads whose name matches", set_pattern, AT(name) },
	{ "cgroup", 0, "PATH", "threads in this cgroup, or below it", set_cgroup, AT(cgroup) },
	{ "cpu", 0, "N,A-B,...", "time on these CPUs", set_ranges, AT(cpus) },
	{ "from", 0, "TIME|MARKER",
	  "from the trace's start, with @ on its own clock, or a marker's text", set_moment,
	  AT(from) },
	{ "to", 0, "TIME|MARKER", "likewise", set_moment, AT(to) },
	{ "min-wait", 0, "TIME", "waits at least this long", set_length, AT(min_wait) },
	{ "max-wait", 0, "TIME", "waits at most this long", set_length, AT(max_wait) },
	{ "state", 0, "S,D,...|all",
	  "waits in these states (default: all but idle kernel threads')", set_states, AT(states) },
	{ "complete", 0, NULL, "waits with both ends in the trace", cli_set_true,
	  AT(complete_only) },
	{ 0 },
};

const struct cli_option frame_filter_options[] = {
	{ "focus", 0, "REGEX", "lines with a frame that matches", set_pattern, AT(frames.focus) },
	{ "ignore", 0, "REGEX", "lines without one", set_pattern, AT(frames.ignore) },
	{ "hide", 0, "REGEX", "take such frames out of the lines", set_pattern, AT(frames.hide) },
	{ 0 },
};
