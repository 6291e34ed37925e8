/* Divides a blocked time by what its waker, and that one's waker, were doing meanwhile. */
#ifndef WF_DIVIDE_H
#define WF_DIVIDE_H

#include "links.h"

/* A line of a chain is a root and a list of steps. */
struct wf_chain_line {
	struct wf_chain_line_key {
		uint32_t before;     /* 0 in a root */
		struct wf_step step; /* a root has its owner's number as `doing` */
	} key;
	int hops;
};

/* The last step of a line that has reached the depth limit. */
static inline bool wf_step_is_cut(struct wf_step step)
{
	return !step.hop && !step.doing;
}

struct wf_chain_share {
	uint32_t line;
	uint64_t ns;
};

struct wf_chain_shares {
	struct wf_chain_share *items;
	size_t count, capacity;
};

/* The division of `count` consecutive spans of one history. */
struct wf_chain_block {
	struct wf_chain_block_key {
		uint32_t thread, first, count;
	} key;
	struct wf_chain_shares shares;
};

/* Set the first four members, and leave the rest zero. */
struct wf_chains {
	const struct wf_links *links;
	unsigned int depth; /* the most hops in a line */
	size_t most_lines;  /* of all kinds, those that are only parts of others too */
	int64_t effort;	    /* the steps that may still be taken; the owner may add to it */

	WF_TABLE(struct wf_chain_line) lines;
	WF_TABLE(struct wf_chain_block) blocks;
	WF_VEC(struct wf_chain_task) tasks;
};

#define WF_CHAINS_UNLIMITED(links, depth)                   \
	(struct wf_chains)                                  \
	{                                                   \
		links, depth, SIZE_MAX, .effort = INT64_MAX \
	}

void wf_chains_free(struct wf_chains *chains);

static inline const struct wf_chain_line *wf_chains_line(const struct wf_chains *chains,
							 uint32_t line)
{
	return &chains->lines.items[line - 1];
}

/* These give a line's id, from 1; or 0 without memory. `owner` is not 0. */
uint32_t wf_chains_root(struct wf_chains *chains, uint32_t owner);
uint32_t wf_chains_add_step(struct wf_chains *chains, uint32_t line, struct wf_step step);

/*
 * Appends to `shares` the lines that go on from `root` through the hop of `link`. Returns false,
 * with only some of them, if that takes too many lines or too much effort.
 */
bool wf_chains_divide(struct wf_chains *chains, uint32_t root, struct wf_link link, uint64_t from,
		      uint64_t to, struct wf_chain_shares *shares);
/* Leaves one share for each line. */
void wf_chains_sum_shares(struct wf_chain_shares *shares);

struct wf_chain_part {
	uint32_t line;
	uint64_t from, to;
	uint32_t runner; /* the thread whose running ends the line, or 0 */
};

struct wf_chain_visitor {
	void (*visit)(void *context, const struct wf_chain_part *part);
	void *context;
};

/* As wf_chains_divide(), but span by span, so it is linear only for times that do not overlap. */
void wf_chains_visit(struct wf_chains *chains, uint32_t root, struct wf_link link, uint64_t from,
		     uint64_t to, const struct wf_chain_visitor *visitor);

#endif
