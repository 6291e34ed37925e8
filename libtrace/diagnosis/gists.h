/*
 * A gist is all that the diagnosis needs to know of a chain. Stacks are left out of it, and so are
 * threads that come again, so a wait has few gists even where it has many chains.
 */
#ifndef WF_GISTS_H
#define WF_GISTS_H

#include "habits.h"
#include "libtrace/chains/divide.h"
#include "libtrace/chains/instants.h"

/* What a thread on a chain was doing. The keys here have no padding. */
struct wf_doing {
	uint32_t kind; /* of the cause that a chain has if it ends here */
	struct wf_site_words words;
	wf_name resource, stall;
	wf_name neighbour; /* who had the host's CPU, or its disk `stall` */
	uint8_t is_disk, lacks_waker, timed_out, asks : 1, lacks_user_stack : 7;
	uint8_t tracing, matches, doubts, schedules;
};

struct wf_doing_row {
	struct wf_doing key;
};

struct wf_waker_row {
	struct wf_waker_key {
		wf_name group;
		uint32_t loop; /* of an errand: the id of the waker that it was run for */
		uint8_t is_user : 1, is_recorders : 7, is_submitter, is_inferred, matches;
	} key;
};

/* It covers the user threads on a chain, up to its first kernel thread or interrupt. */
struct wf_gist {
	uint32_t last;		 /* what the last of them was doing; 0 if there is none */
	uint32_t via;		 /* as in a struct wf_route */
	wf_name disk, disk_user; /* if the last of them was waiting for that one's request there */
	uint32_t hold; /* the last doing on the way that is a wait for a lock or the like */
	wf_name held;
	uint8_t left_out, tracing : 1, has_recorder : 1, is_disk_of_host : 6, matches,
		is_inferred; /* of the whole chain */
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

/* Set the first two members, and leave the rest zero. */
struct wf_gists {
	struct wf_evidence *evidence;
	const struct wf_habits *habits;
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
/* The gist of one moment of a wait in that state; 0 without memory. */
uint32_t wf_gist_of_instant(struct wf_gists *gists, uint32_t state, uint64_t time);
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
