/* A timeline that runs for days beside a recording, in memory bounded by the living threads. */
#ifndef WF_TIMELINE_LIVE_H
#define WF_TIMELINE_LIVE_H

#include <wakeflame/timeline.h>

/*
 * It estimates no stacks, and labels no waits. If the scheduler is not recorded it ignores the
 * kernel's records, since it would never see their threads end. NULL without memory.
 */
struct wf_timeline *wf_timeline_new_live(struct wf_trace *trace,
					 const struct wf_observer *observer);

/* Frees the threads that have ended or are not traced. Pointers to them must not be kept. */
void wf_timeline_prune(struct wf_timeline *timeline);
/* The trace's names and stacks have moved to `old`. */
void wf_timeline_renumber(struct wf_timeline *timeline, const struct wf_trace *old);

/* Gives the events, stamped `time`, that tell a new timeline what this one knows of the present. */
void wf_timeline_restate(const struct wf_timeline *timeline, uint64_t time,
			 void (*take)(void *context, const struct wf_event *event), void *context);

bool wf_timeline_has_open_gap(const struct wf_timeline *timeline);

/* A wait whose start was seen. A new thread's first wait starts, already woken, at its fork. */
struct wf_open_wait {
	const struct wf_thread *thread;
	uint64_t start;
	uint64_t woken;		    /* UINT64_MAX while it is blocked */
	const struct wf_wait *wait; /* for its state and stacks; NULL for a new thread */
};

/* What the call of the thread's present or latest wait is on, as far as that is known. */
const struct wf_object *wf_thread_object(const struct wf_thread *thread);

void wf_timeline_visit_open_waits(const struct wf_timeline *timeline,
				  void (*visit)(void *context, const struct wf_open_wait *wait),
				  void *context);

#endif
