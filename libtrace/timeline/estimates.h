/*
 * A recording with a budget skips most stacks of its busiest threads. A wait without a stack
 * borrows that of an example: a sampled wait of the same state, a like waker and a similar length.
 * It is the thread's own if there is one, and else from another busy thread of its pool. In the
 * long run each example gets its share of the time.
 */
#ifndef WF_TIMELINE_ESTIMATES_H
#define WF_TIMELINE_ESTIMATES_H

#include <wakeflame/timeline.h>

/* One thread's, or one pool's. All zeros is none. */
struct wf_examples {
	WF_VEC(struct example) list;
	uint64_t last_fade;
	bool has_lacked_stacks;
	/* What led up to a thread's wait, which tells two places apart that wait alike. */
	uint32_t last_waker; /* the class of the name that ended its last sleep */
	bool has_woken;	     /* another thread, since then */
};

/* Set `trace`, and leave the rest zero. */
struct wf_estimates {
	const struct wf_trace *trace;
	WF_VEC(struct name_class) classes; /* by name */
	WF_TABLE(struct pool_examples) pools;
};

/* Learns from a wait that has ended, or fills in the stacks that it lacks. */
void wf_estimates_complete(struct wf_estimates *estimates, struct wf_examples *own,
			   struct wf_wait *wait);
void wf_estimates_free(struct wf_estimates *estimates);
void wf_examples_free(struct wf_examples *examples);

#endif
