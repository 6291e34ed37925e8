/*
 * Estimates chains from single instants, where dividing every wait would take too long. Waits that
 * overlap are looked at in the same instants, so a long chain is followed once for all who share
 * it. The instants depend on the trace alone, so each run gives the same figures.
 */
#ifndef WF_INSTANTS_H
#define WF_INSTANTS_H

#include "links.h"

struct wf_instant {
	uint64_t time;
	uint64_t ns; /* that it stands for */
};

struct wf_instants {
	struct wf_instant *items;
	size_t count, capacity;
};

/* The spacing at which `ns` of waiting gets `wanted` instants, or up to twice that. */
uint64_t wf_instants_spacing(uint64_t ns, uint64_t wanted);
/* Those that fall into a time. A short one may have none. */
void wf_instants_within(struct wf_instants *instants, uint64_t spacing, uint64_t from, uint64_t to);
/* The same, but a short time gets one too, and they stand for exactly all of it. */
void wf_instants_cover(struct wf_instants *instants, uint64_t spacing, uint64_t from, uint64_t to);

/* Follows chains at instants. Use one for descents or for summaries, but not for both. */
struct wf_follower {
	const struct wf_links *links;
	uint64_t spacing;
	uint64_t effort; /* the links looked at since the spacing was set */
	struct wf_remembered *memory;
	WF_VEC(struct wf_passed) passed;
};

/* One that means to spend `wanted` instants on `ns` of waiting. */
struct wf_follower wf_follower_for(const struct wf_links *links, uint64_t ns, uint64_t wanted);
/* For the next wait. Where no other wait shares the cost of long chains, the instants thin out. */
uint64_t wf_follower_spacing(struct wf_follower *follower);
void wf_follower_free(struct wf_follower *follower);

/* Goes down the chain behind a link's hop. Set the first two members, and leave the rest zero. */
struct wf_descent {
	struct wf_link link;
	uint64_t time;
	struct wf_step last;
	size_t steps;
};

/* Equal steps in a row are given once. */
bool wf_descent_next(struct wf_follower *follower, struct wf_descent *descent,
		     struct wf_step *step);

/* Sums up a chain from its far end. `rest` is the summary of the later steps, or 0 for none. */
struct wf_summarizer {
	uint32_t (*prepend)(void *context, struct wf_step step, uint32_t rest);
	void *context;
};

uint32_t wf_follower_summarize(struct wf_follower *follower, struct wf_link link, uint64_t time,
			       const struct wf_summarizer *summarizer);

#endif
