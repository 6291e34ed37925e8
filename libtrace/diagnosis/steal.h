/*
 * Estimates whose time the hypervisor took. A trace has only each vCPU's steal for each half second
 * or so, and that is shared evenly over the time in which the vCPU was not idle.
 */
#ifndef WF_STEAL_H
#define WF_STEAL_H

#include <wakeflame/plugin.h>

struct wf_steal_period {
	uint64_t start, end, stolen, idle;
};

struct wf_steal_periods {
	struct wf_steal_period *items;
	size_t count, capacity;
};

/* How long a thread ran under one name in one period. */
struct wf_steal_exposure {
	struct wf_steal_exposure_key {
		int32_t cpu;
		uint32_t period;
		wf_name name;
		uint32_t thread;
	} key;
	const struct wf_thread *thread;
	uint64_t ns;
	bool outside_target;
};

/* All zeros is empty. */
struct wf_steal {
	WF_VEC(struct wf_steal_periods) cpus; /* the last period of each is still open */
	WF_TABLE(struct wf_steal_exposure) exposures;
};

void wf_steal_add_event(struct wf_steal *steal, const struct wf_event *event, uint64_t trace_start);
void wf_steal_add_idle(struct wf_steal *steal, const struct wf_span *span);
void wf_steal_add_running(struct wf_steal *steal, const struct wf_slice *slice,
			  bool outside_target);
/* Once the trace has ended. */
uint64_t wf_steal_share(const struct wf_steal *steal, const struct wf_steal_exposure *exposure);
void wf_steal_free(struct wf_steal *steal);

#endif
