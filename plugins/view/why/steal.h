/*
 * Estimates whose time the hypervisor took. A trace has only each vCPU's steal for each half second
 * or so, and that is shared evenly over the time in which the vCPU was not idle.
 */
#ifndef WF_WHY_STEAL_H
#define WF_WHY_STEAL_H

#include <wakeflame/plugin.h>

struct steal_period {
	uint64_t start, end, stolen, idle;
};

struct steal_periods {
	struct steal_period *items;
	size_t count, capacity;
};

/* How long the threads of one name ran in one period. */
struct steal_exposure {
	struct steal_exposure_key {
		int32_t cpu;
		uint32_t period;
		wf_name name;
		uint32_t is_first_thread;
	} key;
	uint64_t ns;
};

/* All zeros is empty. */
struct steal {
	WF_VEC(struct steal_periods) cpus; /* the last period of each is still open */
	WF_TABLE(struct steal_exposure) exposures;
};

void steal_add_event(struct steal *steal, const struct wf_event *event, uint64_t trace_start);
void steal_add_idle(struct steal *steal, const struct wf_span *span);
void steal_add_running(struct steal *steal, const struct wf_slice *slice, bool is_first_thread);
/* Once the trace has ended. */
uint64_t steal_share(const struct steal *steal, const struct steal_exposure *exposure);
void steal_free(struct steal *steal);

#endif
