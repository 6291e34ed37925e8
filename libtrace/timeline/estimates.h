/*
 * A recording with a budget skips most stacks of its busiest threads. A wait without a stack
 * borrows that of an example: a sampled wait of the same thread, state and waker, and of a similar
 * length. In the long run each example gets its share of the time.
 */
#ifndef WF_TIMELINE_ESTIMATES_H
#define WF_TIMELINE_ESTIMATES_H

#include <wakeflame/timeline.h>

/* One thread's. All zeros is none. */
struct wf_examples {
	WF_VEC(struct example) list;
	uint64_t last_fade;
};

/* Learns from a wait that has ended, or fills in the stacks that it lacks. */
void wf_estimates_complete(struct wf_examples *examples, struct wf_wait *wait);
void wf_estimates_free(struct wf_examples *examples);

#endif
