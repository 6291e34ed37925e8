/* Divides a blocked time by what its waker, and that one's waker, were doing meanwhile. */
#ifndef WF_DIVIDE_H
#define WF_DIVIDE_H

#include "store.h"

/* A line of a chain is a list of steps: a hop's frames, and what that waker was doing. */
struct wf_chain_line {
	struct wf_chain_line_step {
		uint32_t before; /* 0 in the first step, which has no hop */
		wf_path hop, doing;
	} key;
	int hops;
	bool cut;     /* at the depth limit */
	wf_path path; /* all steps joined, once asked for */
};

struct wf_chain_share {
	uint32_t line;
	uint64_t ns;
};

struct wf_chain_shares {
	struct wf_chain_share *items;
	size_t count, capacity;
};

/* The division of `count` consecutive pieces of one history. */
struct wf_chain_block {
	struct wf_chain_block_key {
		uint32_t thread, first, count;
	} key;
	struct wf_chain_shares shares;
};

/* Set the first two members, and leave the rest zero. Divide only once the store has all spans. */
struct wf_chains {
	struct wf_store *store;
	unsigned int depth; /* the most hops in a line */
	WF_TABLE(struct wf_chain_line) lines;
	WF_TABLE(struct wf_chain_block) blocks;
};

void wf_chains_free(struct wf_chains *chains);

static inline struct wf_chain_line *wf_chains_line(const struct wf_chains *chains, uint32_t line)
{
	return &chains->lines.items[line - 1];
}

/* Appends to `shares` the lines that start with `prefix` and go on through `hop`, if any. */
void wf_chains_divide(struct wf_chains *chains, wf_path prefix, uint32_t hop, uint64_t from,
		      uint64_t to, struct wf_chain_shares *shares);
/* Leaves one share for each line. */
void wf_chains_sum_shares(struct wf_chain_shares *shares);
wf_path wf_chains_path(struct wf_chains *chains, uint32_t line);

struct wf_chain_part {
	uint32_t line;
	uint64_t from, to;
	uint32_t runner; /* the thread whose running ends the line, or 0 */
};

struct wf_chain_visitor {
	void (*visit)(void *context, const struct wf_chain_part *part);
	void *context;
};

/* As wf_chains_divide(), but piece by piece, so it is linear only for times that do not overlap. */
void wf_chains_visit(struct wf_chains *chains, wf_path prefix, uint32_t hop, uint64_t from,
		     uint64_t to, const struct wf_chain_visitor *visitor);

#endif
