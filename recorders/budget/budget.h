/*
 * With a budget, the plain instance records every event, and the main one records a twin with a
 * stack for those that its filters let through. Changing those filters never loses an event.
 */
#ifndef WF_BUDGET_H
#define WF_BUDGET_H

#include "recorders/core/core.h"

/* A filter must fit in a page. */
#define MAX_STORMY 64

struct twins {
	WF_VEC(struct wf_event) queue;
	size_t next;
	uint64_t not_before;
	uint64_t none_before; /* no event before this time has a twin still to be taken */
};

struct walker {
	int32_t key;
	uint32_t walks; /* that it would cause without a budget, since the last review */
	bool must_keep_stacks;
};

struct stormy {
	int32_t tid;
	unsigned int calm_reviews;
};

struct budgeted_event {
	char system[16], event[48];
	enum wf_sparing sparing;
};

struct budget {
	struct wf_capture *capture;
	WF_VEC(struct twins) twins; /* by CPU */
	WF_VEC(struct budgeted_event) events;

	WF_TABLE(struct walker) walkers;
	WF_VEC(struct stormy) stormy;
	uint64_t walks; /* that were made since the last review */
	uint64_t last_review, last_window;
	double credit; /* walks that are still to be spent */
};

/* storms.c */
void wf_budget_count(struct budget *budget, const struct wf_event *event, uint32_t times);

/* filters.c */
/* Takes stacks from all but the stormy threads. */
WF_MUST_CHECK struct wf_error *wf_budget_apply(struct budget *budget);
/* Takes them from those too, for about this long. */
WF_MUST_CHECK struct wf_error *wf_budget_open_window(struct budget *budget, uint64_t ns);

#endif
