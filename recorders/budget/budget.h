/*
 * With a budget, the plain instance records every event, and the main one records a twin with a
 * stack for those that its filters let through. Changing those filters never loses an event.
 */
#ifndef WF_BUDGET_H
#define WF_BUDGET_H

#include "../core/core.h"

/* A filter must fit in a page. */
#define MAX_STORMY 64

#define LIKELY_ROWS 64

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
	uint32_t likely_row[LIKELY_ROWS]; /* by tid; a guess, to be checked */
	WF_VEC(struct stormy) stormy;
	uint64_t walks; /* that were made since the last review */
	uint64_t last_review, last_window;
	double credit; /* walks that are still to be spent */
};

/* storms.c */
void wf_budget_count(struct budget *budget, const struct wf_event *event);

/* The same for an event without a stack, which in a storm is nearly every one. */
static inline void wf_budget_count_skipped(struct budget *budget, const struct wf_event *event)
{
	int32_t tid = event->type == WF_EVENT_WAKING ? event->other : event->tid;
	uint32_t row = budget->likely_row[(uint32_t)tid % LIKELY_ROWS];

	if (row < budget->walkers.count && budget->walkers.items[row].key == tid)
		budget->walkers.items[row].walks++;
	else
		wf_budget_count(budget, event);
}

/* filters.c */
/* Takes stacks from all but the stormy threads. */
WF_MUST_CHECK struct wf_error *wf_budget_apply(struct budget *budget);
/* Takes them from those too, for about this long. */
WF_MUST_CHECK struct wf_error *wf_budget_open_window(struct budget *budget, uint64_t ns);

#endif
