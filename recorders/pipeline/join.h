/*
 * The stage that a budget adds. The plain instance has every event, without stacks. For those that
 * the budget lets through, the main instance has a twin with stacks, written just before. This
 * gives each event its twin's stacks, or marks it as skipped.
 */
#ifndef WF_PIPELINE_JOIN_H
#define WF_PIPELINE_JOIN_H

#include "stage.h"

/* Where the twins come from. Each CPU has a buffer of them, numbered from 0. */
struct wf_twin_supply {
	size_t buffers;
	/*
	 * Has that buffer's twins given to the stage, as far as `time`. Sets `*complete_until` to a
	 * time before which no other is still to come.
	 */
	struct wf_error *(*fetch)(void *context, size_t buffer, uint64_t time,
				  uint64_t *complete_until);
	void *context;
};

/* Is told of switches, wakings and handlers once they have been joined. */
struct wf_join_observer {
	void (*count)(void *context, const struct wf_event *event, uint32_t times,
		      uint64_t last_time);
	void *context;
};

/* The twins' lanes come first, and the events' follow in the same order. NULL without memory. */
struct wf_stage *wf_join_new(struct wf_trace *trace, struct wf_twin_supply supply,
			     struct wf_join_observer observer);
void wf_join_free(struct wf_stage *stage);

#endif
