/*
 * A gist is all that the diagnosis needs to know of a chain. Stacks are left out of it, and so are
 * threads that come again, so a wait has few gists even where it has many chains.
 */
#ifndef WF_GISTS_H
#define WF_GISTS_H

#include "evidence.h"
#include "libtrace/chains/divide.h"
#include "libtrace/chains/instants.h"

/* The keys here have no padding. */
struct wf_doing {
	struct wf_cause cause; /* that a chain has if it ends here */
	wf_name resource, stall;
	uint8_t interruptible, rests, tracing, matches;
};

struct wf_doing_row {
	struct wf_doing key;
};

struct wf_waker_row {
	struct wf_waker_key {
		wf_name group;
		uint8_t is_user, is_submitter;
		uint16_t matches;
	} key;
};

/* It covers the user threads on a chain, up to its first kernel thread or interrupt. */
struct wf_gist {
	uint32_t last;		 /* what the last of them was doing; 0 if there is none */
	uint32_t via;		 /* as in a struct wf_cause */
	wf_name disk, disk_user; /* if the last of them was waiting for that one's request there */
	/* The nearest two that have different names, and whether each was itself in a wait */
	wf_name nearest[2];
	uint8_t waits[2];
	uint8_t left_out;
	uint8_t tracing : 1, matches : 7; /* of the whole chain */
};

struct wf_gist_row {
	struct wf_gist key;
	uint32_t place; /* in the latest `shares` that had it */
};

struct wf_longer_gist {
	struct wf_longer_gist_key {
		struct wf_step step;
		uint32_t rest;
	} key;
	uint32_t gist;
};

/* Set `evidence`, and leave the rest zero. */
struct wf_gists {
	const struct wf_evidence *evidence;
	WF_TABLE(struct wf_doing_row) doings;
	WF_TABLE(struct wf_waker_row) wakers;
	WF_TABLE(struct wf_gist_row) gists;
	WF_TABLE(struct wf_longer_gist) longer;
	struct wf_links links;

	struct wf_chains chains;
	uint32_t root;
	WF_VEC(uint32_t) by_line;
	struct wf_chain_shares lines;
	int64_t effort_for_a_wait;

	struct wf_follower follower;
	struct wf_instants instants;

	/* Of the wait that was divided last. Each `line` is a gist's id, and comes once. */
	struct wf_chain_shares shares;
	bool estimated;
};

/* Check the memory after it. */
void wf_gists_start(struct wf_gists *gists);
/* Exactly while the effort allows, and otherwise from instants. */
void wf_gists_divide(struct wf_gists *gists, uint32_t state, uint64_t from, uint64_t to);
void wf_gists_free(struct wf_gists *gists);

static inline const struct wf_gist *wf_gist_at(const struct wf_gists *gists, uint32_t id)
{
	return &gists->gists.items[id - 1].key;
}

static inline const struct wf_doing *wf_doing_at(const struct wf_gists *gists, uint32_t id)
{
	return &gists->doings.items[id - 1].key;
}

#endif
