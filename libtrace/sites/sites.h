/* The site of each of the store's states, and how each thread uses its sites in the whole trace. */
#ifndef WF_SITES_H
#define WF_SITES_H

#include "libtrace/chains/store.h"
#include "site.h"

struct wf_site_row {
	struct wf_site_source key;
	struct wf_site site;
	uint32_t spot;
};

/* One place in a program. Its sites differ only in labels, wrappers and the kernel's frames. */
struct wf_spot {
	struct wf_spot_key {
		uint32_t place, purpose;
		wf_name call, function;
	} key;
	bool serves_many; /* some thread has had requests of several others there */
};

/* The waits of one thread at one spot. */
struct wf_usage {
	struct wf_usage_key {
		uint32_t thread, spot;
	} key;
	uint32_t site; /* of one of them */
	uint32_t waits, timeouts;
	uint32_t at_end[WF_END_ASKS + 1]; /* by enum wf_connection_end */
	uint32_t first_waker, first_requester;
	bool has_many_wakers;
	uint64_t ns, longest_ended;
};

/* Set `store`, and leave the rest zero. */
struct wf_sites {
	struct wf_store *store;
	struct wf_frames frames;
	WF_TABLE(struct wf_site_row) rows;
	WF_VEC(uint32_t) by_state;
	WF_VEC(uint16_t) by_hop;
	WF_TABLE(struct wf_spot) spots;
	WF_TABLE(struct wf_usage) usages; /* a thread's are next to each other */
	WF_VEC(uint32_t) loops;		  /* by thread: the event loop that it runs, or 0 */
};

/* Once the store has the whole trace. Check the memory after it. */
void wf_sites_survey(struct wf_sites *sites);
void wf_sites_free(struct wf_sites *sites);

const struct wf_site_row *wf_sites_learn(struct wf_sites *sites, uint32_t state);

/* Of a blocked state. It holds until a state is asked for that is newer than the survey. */
static inline const struct wf_site_row *wf_site_of(struct wf_sites *sites, uint32_t state)
{
	return state < sites->by_state.count && sites->by_state.items[state]
		       ? &sites->rows.items[sites->by_state.items[state] - 1]
		       : wf_sites_learn(sites, state);
}

static inline enum wf_purpose wf_purpose_of(struct wf_sites *sites, uint32_t state)
{
	return wf_site_of(sites, state)->site.words.purpose;
}

/* NULL if the thread has never waited there. */
static inline struct wf_usage *wf_usage_of(struct wf_sites *sites, uint32_t thread, uint32_t state)
{
	struct wf_usage_key key = { thread, wf_site_of(sites, state)->spot };

	return wf_table_get(&sites->usages, &key);
}

static inline bool wf_is_loop(const struct wf_sites *sites, uint32_t thread)
{
	return thread < sites->loops.count && sites->loops.items[thread];
}

/* The threads of a runtime with its own scheduler take turns at one loop. */
static inline bool wf_runs_loop(const struct wf_sites *sites, uint32_t thread, uint32_t loop)
{
	return wf_is_loop(sites, thread) && wf_is_loop(sites, loop) &&
	       sites->loops.items[thread] == sites->loops.items[loop];
}

/* The flags of the rules that fit its waker's kernel stack. */
unsigned int wf_waking_flags(struct wf_sites *sites, const struct wf_state *state);

static inline bool wf_timed_out(struct wf_sites *sites, const struct wf_state *state)
{
	return wf_waking_flags(sites, state) & WF_RULE_IS_TIMER;
}

/* Short waits have no label, so the thread's other waits at that spot can tell it too. */
enum wf_connection_end wf_end_of(struct wf_sites *sites, uint32_t thread, uint32_t state);
enum wf_connection_end wf_usual_end(const struct wf_usage *usage);

/* Goes through the blocked spans of a thread that has a history. Start with a span of zeros. */
bool wf_next_blocked(struct wf_store *store, uint32_t thread, struct wf_stretch *span);

#endif
