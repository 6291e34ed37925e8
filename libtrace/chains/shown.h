/* Remembers which of the store's spans a view shows, and goes through them once all are known. */
#ifndef WF_SHOWN_H
#define WF_SHOWN_H

#include "store.h"

/* All zeros is empty. */
struct wf_shown {
	WF_VEC(struct wf_track) threads; /* by id */
	uint64_t count, ns;
};

/*
 * Call it for every span of the kinds that will be walked. `tag` is the view's own number for how
 * the span is shown, from `start` to `end`; or 0 if it is not.
 */
void wf_shown_add(struct wf_shown *shown, uint32_t thread, uint64_t start, uint64_t end,
		  uint32_t tag);
void wf_shown_free(struct wf_shown *shown);

struct wf_shown_span {
	struct wf_stretch whole; /* its value is the state */
	uint64_t from, to;	 /* the part that is shown */
	uint32_t thread, tag;
};

struct wf_shown_walk {
	struct wf_store *store;
	struct wf_shown *shown;
	unsigned int kinds;
	WF_VEC(struct wf_shown_span) spans; /* the next of each thread */
	WF_VEC(struct wf_shown_turn {
		uint64_t end;
		uint32_t place; /* in `spans` */
	}) heap;
	uint64_t done;
};

/* `kinds` has a bit for each enum wf_span_kind to walk. */
struct wf_shown_walk wf_shown_walk(struct wf_shown *shown, struct wf_store *store,
				   unsigned int kinds);
/* In order of their ends, so that a waker's waits come before the wait that it ends. */
bool wf_shown_next(struct wf_shown_walk *walk, struct wf_shown_span *span);
void wf_shown_walk_free(struct wf_shown_walk *walk);

#endif
