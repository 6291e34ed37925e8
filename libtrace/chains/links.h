/*
 * The store's states as one view sees them. The view gives each stack and each hop a label, and
 * chains that have the same labels are one line. Fewer labels make fewer lines.
 */
#ifndef WF_LINKS_H
#define WF_LINKS_H

#include "store.h"

struct wf_link {
	uint32_t doing;	 /* 0 before a thread's fork */
	uint32_t hop;	 /* 0 if the chain ends here */
	uint32_t thread; /* whose history goes on behind the hop; 0 if none does */
};

/* A hop, and what that waker was doing. An interrupt does nothing. */
struct wf_step {
	uint32_t hop, doing;
};

struct wf_links {
	struct wf_store *store;
	struct wf_link *by_state;
};

/* A label is not 0. Where a function is NULL, the path is its own label. */
struct wf_labeller {
	uint32_t (*doing)(void *context, const struct wf_state *state);
	uint32_t (*hop)(void *context, const struct wf_hop *hop);
	void *context;
};

/* Once the store has all its states. Without memory, `by_state` is NULL. */
struct wf_links wf_links_make(struct wf_store *store, const struct wf_labeller *labeller);
void wf_links_free(struct wf_links *links);

static inline struct wf_link wf_link_at(const struct wf_links *links, uint32_t thread,
					uint64_t time)
{
	return links->by_state[wf_store_span_at(links->store, thread, time).value];
}

/* To pass more threads than there are is a circle, which only a bad trace has. */
static inline bool wf_links_circle(const struct wf_links *links, size_t threads_passed)
{
	return threads_passed > links->store->histories.count;
}

#endif
