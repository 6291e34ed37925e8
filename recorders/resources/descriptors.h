/*
 * A stage that says what long waits are on: a file, a lock, a socket or a futex. Descriptors are
 * reused at once, so /proc is asked while the wait lasts, and a reader checks that it did.
 */
#ifndef WF_RESOURCES_DESCRIPTORS_H
#define WF_RESOURCES_DESCRIPTORS_H

#include "recorders/user/method.h"

/* All that these point to outlives the stage. */
struct wf_descriptors_setup {
	struct wf_trace *trace;
	const struct wf_clock *clock;
	struct wf_tracer *tracer;
	struct wf_resolver *resolver; /* names futexes; or NULL */
	const struct wf_target *target;
	bool sees_all_segments; /* so a wait for TCP data gets its peer without a look */
};

/* NULL without memory. */
struct wf_stage *wf_descriptors_new(const struct wf_descriptors_setup *setup);
/* Once the pipeline knows which events are meant to stay on. */
void wf_descriptors_start(struct wf_stage *stage);
/* A part that must come before the user stacks, unless perf gives those: ftrace's are held back. */
struct wf_stage *wf_descriptors_scout(struct wf_stage *stage);
struct wf_wait_watcher *wf_descriptors_watcher(struct wf_stage *stage);
void wf_descriptors_free(struct wf_stage *stage);

#endif
