/* A stage that follows which cgroups threads are in, and has their limits watched. */
#ifndef WF_RESOURCES_MEMBERSHIP_H
#define WF_RESOURCES_MEMBERSHIP_H

#include "recorders/common/target.h"
#include "recorders/pipeline/stage.h"

/* All that these point to outlives the stage. */
struct wf_membership_setup {
	struct wf_trace *trace;
	const struct wf_clock *clock;
	const struct wf_target *target;
	bool sees_all_moves; /* by the kernel's events */
};

/* NULL without memory. */
struct wf_stage *wf_membership_new(const struct wf_membership_setup *setup);
void wf_membership_free(struct wf_stage *stage);

#endif
