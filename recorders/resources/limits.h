/* Reads the counters of the cgroups that have a CPU quota or a memory.high. */
#ifndef WF_RESOURCES_LIMITS_H
#define WF_RESOURCES_LIMITS_H

#include "recorders/pipeline/stage.h"
#include "recorders/proc/cgroups.h"

/* Set the first two members, and leave the rest zero. */
struct wf_limits {
	const struct wf_hierarchy *hierarchy;
	struct wf_trace *trace;
	struct wf_pool paths;
	WF_VEC(struct limited) cgroups; /* by path */
	size_t gone;
	struct wf_times_list timers;
	uint64_t timers_read;
};

/* Also watches its ancestors. One that `is_new` may have met its limit before it is first read. */
void wf_limits_watch(struct wf_limits *limits, const char *cgroup, bool is_new);
/* Tells `next` what has happened since the last poll. The events are stamped from `since` on. */
void wf_limits_poll(struct wf_limits *limits, uint64_t since, uint64_t now, struct wf_stage *next);
void wf_limits_free(struct wf_limits *limits);

#endif
