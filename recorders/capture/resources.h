/* Sets up the stages that say what waits are for, as far as the build and the kernel have them. */
#ifndef WF_CAPTURE_RESOURCES_H
#define WF_CAPTURE_RESOURCES_H

#include "recorders/common/checkup.h"
#include "user_stacks.h"

/* All zeros is none. */
struct wf_resource_stages {
	uint64_t senders_doubted_at; /* see struct wf_budget_setup */
	struct wf_hierarchy hierarchy;
	struct wf_stage *scout, *own_segments, *thinning, *descriptors, *cgroups;
	struct wf_wait_watcher
		*unserved; /* its looks need drains, since no other switches are read */
	uint64_t quickest_drain, early_drains;
};

/* Gives the target its hierarchy, and its cgroup if the options name one. */
WF_MUST_CHECK struct wf_error *
wf_resource_stages_find_cgroups(struct wf_resource_stages *stages,
				const struct wf_capture_options *options, struct wf_target *target);
/* Once the recorders' events are enabled. */
WF_MUST_CHECK struct wf_error *wf_resource_stages_open(struct wf_resource_stages *stages,
						       struct wf_user_choice *user);
/* After the pipeline has been made, and before tracing starts. */
void wf_resource_stages_start(struct wf_resource_stages *stages);
/* The pause before the next drain, which is shorter if looks need that. */
uint64_t wf_resource_stages_pause(struct wf_resource_stages *stages, uint64_t pause,
				  uint64_t drain_time);
void wf_resource_stages_close(struct wf_resource_stages *stages);
void wf_resource_stages_diagnose(const struct wf_user_choice *user,
				 const struct wf_checkup *checkup);

#endif
