/* Divides a blocked time by what its waker, and that one's waker, were doing meanwhile. */
#ifndef WF_CHAINS_H
#define WF_CHAINS_H

#include <wakeflame/plugin.h>

/* A waker: its frames, and the thread whose history goes on from there (0: none does). */
struct hop {
	struct hop_key {
		wf_path path;
		uint32_t thread;
	} key;
	wf_name name;
	const struct wf_thread *thread; /* NULL for an interrupt */
};

/* A span of a thread's history, reduced to what a chain shows of it. */
struct piece {
	uint64_t start, end;
	wf_path doing;
	uint32_t hop; /* who ended it, if it was blocked */
};

struct history {
	WF_VEC(struct piece) pieces;
	uint64_t born;
	uint32_t fork_hop;
	size_t last_sought; /* the next search is most likely near this piece */
};

/* A line of a chain is a list of steps: a hop's frames, and what that waker was doing. */
struct line {
	struct line_step {
		uint32_t before; /* 0 in the first step, which has no hop */
		wf_path hop, doing;
	} key;
	int hops;
	bool cut;     /* at the depth limit */
	wf_path path; /* all steps joined, once asked for */
};

struct share {
	uint32_t line;
	uint64_t ns;
};

struct shares {
	struct share *items;
	size_t count, capacity;
};

struct block {
	struct block_key {
		uint32_t thread, first, count;
	} key;
	struct shares shares;
};

/* All zeros, then chains_begin(). */
struct chains {
	struct wf_host *host;
	wf_path running, runqueue, unknown, no_waker, depth_limit;
	WF_TABLE(struct hop) hops;
	WF_VEC(uint32_t) hop_by_path;
	WF_VEC(struct history) histories; /* by thread id */
	/* The latest blocked span, which is asked for twice. */
	uint32_t latest_thread;
	struct piece latest;

	WF_TABLE(struct line) lines;
	WF_TABLE(struct block) blocks;
};

/* history.c */
void chains_begin(struct chains *chains, struct wf_host *host);
void chains_remember(struct chains *chains, const struct wf_span *span);
/* How the span's own lines start. They go on through `*hop`, unless that is 0. */
wf_path chains_start(struct chains *chains, const struct wf_span *span, uint32_t *hop);
/* A hop that has these frames. */
const struct hop *chains_hop_with(const struct chains *chains, wf_path path);
void chains_free(struct chains *chains);

/* divide.c; these need all spans to be remembered */
/* Appends to `shares` the lines that start with `prefix` and go on through `hop`, if any. */
void chains_divide(struct chains *chains, wf_path prefix, uint32_t hop, uint64_t from, uint64_t to,
		   struct shares *shares);
/* Leaves one share for each line. */
void chains_sum_shares(struct shares *shares);
wf_path chains_path(struct chains *chains, uint32_t line);

struct chain_part {
	uint32_t line;
	uint64_t from, to;
	uint32_t runner; /* the thread whose running ends the line, or 0 */
};

struct chain_visitor {
	void (*visit)(void *context, const struct chain_part *part);
	void *context;
};

/* As chains_divide(), but piece by piece, so it is linear only for times that do not overlap. */
void chains_visit(struct chains *chains, wf_path prefix, uint32_t hop, uint64_t from, uint64_t to,
		  const struct chain_visitor *visitor);

#endif
