/* Finds what made one thread reach a moment as late as it did. docs/views.md has the rule. */
#ifndef WF_CRITICAL_PATH_H
#define WF_CRITICAL_PATH_H

#include "store.h"

/* A part of one span that is on the path. If its state has a hop, the path did not take that. */
struct wf_leg {
	uint32_t thread, state;
	uint64_t from, to;
};

/* A wait that some descendant's end cut short, while the thread really waited for another one. */
struct wf_detour {
	uint32_t thread, index; /* of the span in the thread's history */
	uint32_t state;		/* with the hop that the path took */
};

struct wf_detours {
	struct wf_detour *items;
	size_t count, capacity;
};

struct wf_path_query {
	const struct wf_thread *followed;
	uint64_t from, to;
	/* Gets legs that tile the time, the latest first. */
	void (*visit)(void *context, const struct wf_leg *leg);
	void *context;
	struct wf_detours *detours; /* gets those that the path shows; may be NULL */
};

void wf_walk_critical_path(struct wf_store *store, const struct wf_path_query *query);

/* Puts the detours' states into the store, or back out of it if they are in. */
void wf_detours_swap(struct wf_store *store, struct wf_detours *detours);

/* What tells one run of a program from the others: its file, or all its arguments; or 0. */
wf_name wf_naming_detail(const struct wf_trace *trace, const struct wf_naming *naming,
			 bool with_arguments);

#endif
