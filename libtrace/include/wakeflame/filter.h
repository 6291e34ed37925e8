/* The user's choice of whose time is shown. docs/views.md describes each filter. */
#ifndef WAKEFLAME_FILTER_H
#define WAKEFLAME_FILTER_H

#include <regex.h>

#include <wakeflame/memory.h>

/* All zeros is no pattern. */
struct wf_pattern {
	const char *text;
	regex_t compiled;
};

/* An extended regular expression. `text` must outlive the pattern. */
WF_MUST_CHECK struct wf_error *wf_pattern_set(struct wf_pattern *pattern, const char *text);
bool wf_pattern_matches(const struct wf_pattern *pattern, const char *text);
void wf_pattern_free(struct wf_pattern *pattern);

struct wf_range {
	int32_t first, last;
};

/* All zeros is no list, which allows every number. */
struct wf_ranges {
	struct wf_range *items;
	size_t count, capacity;
};

/* Adds "1,4-7". */
WF_MUST_CHECK struct wf_error *wf_ranges_add(struct wf_ranges *ranges, const char *text);

static inline bool wf_ranges_allow(const struct wf_ranges *ranges, int32_t number)
{
	wf_vec_for_each(range, ranges)
		if (number >= range->first && number <= range->last)
			return true;
	return !ranges->count;
}

struct wf_moment {
	bool given;
	bool absolute; /* on the trace's own clock, not from its start */
	uint64_t ns;
	const char *marker; /* instead: the first with this text */
};

/* These judge finished lines, so they also serve ready profiles. */
struct wf_frame_filter {
	struct wf_pattern focus, ignore, hide;
};

/* All zeros is the default. */
struct wf_filter {
	bool all_threads; /* even if the trace has a target */
	struct wf_ranges pids, tids, cpus;
	struct wf_pattern name;
	struct wf_moment from, to;
	struct wf_moment min_wait, max_wait;
	bool complete_only;
	const char *states; /* letters of ps; "" for all; NULL to leave out idle kernel threads */
	struct wf_frame_filter frames;
	char *cgroup; /* a path, as /proc/PID/cgroup has it; or NULL */
};

/* Whether the filters contradict each other. */
WF_MUST_CHECK struct wf_error *wf_filter_check(const struct wf_filter *filter);
/* The options that narrow a result, as they are typed; or NULL for none. The caller frees it. */
char *wf_filter_text(const struct wf_filter *filter);
void wf_filter_free(struct wf_filter *filter);

#endif
