/* The lines of the chain view: what each weighs, which of them are kept, and their frames. */
#ifndef WF_CHAIN_GRAPH_H
#define WF_CHAIN_GRAPH_H

#include "libtrace/analysis/host.h"
#include "libtrace/chains/divide.h"

/* How a line starts. This much of it is always exact. */
struct wf_chain_root {
	struct wf_chain_root_key {
		uint32_t group;
		wf_path wait, hop;
	} key;
	uint32_t line;
	struct wf_slice example;
};

struct wf_chain_node {
	uint64_t own, total, heaviest; /* the last is of one whole line */
	uint32_t root;
	uint32_t left_out; /* children with weight that are not kept */
	uint32_t joint, cut_joint;
	uint8_t matches;
	bool is_kept;
};

/* Set `host`, and leave the rest zero. */
struct wf_chain_graph {
	struct wf_host *host;
	const struct wf_thread_pools *pools; /* to name wakers by; or NULL */
	struct wf_links links;
	struct wf_chains chains;
	WF_TABLE(struct wf_chain_root) roots;
	WF_VEC(struct wf_chain_node) nodes; /* by line; see wf_chain_graph_node() */
	WF_VEC(uint8_t) matches_by_path;
	size_t weighed_lines;
	uint64_t cut_ns; /* emitted in lines that end early */
};

/* Starts it anew. False without memory. */
bool wf_chain_graph_start(struct wf_chain_graph *graph, struct wf_store *store,
			  const struct wf_thread_pools *pools);
void wf_chain_graph_free(struct wf_chain_graph *graph);

/* The line with which a blocked slice in this state starts; 0 without memory. */
uint32_t wf_chain_graph_root(struct wf_chain_graph *graph, const struct wf_slice *slice,
			     uint32_t group, uint32_t state);
/* NULL without memory. */
struct wf_chain_node *wf_chain_graph_node(struct wf_chain_graph *graph, uint32_t line);
/* What --focus and --ignore find in a step that is not a line's first. */
unsigned int wf_chain_graph_matches(struct wf_chain_graph *graph, struct wf_step step);
void wf_chain_graph_weigh(struct wf_chain_graph *graph, uint32_t line, uint64_t ns);

struct wf_chain_limits {
	size_t lines, frames;
	uint64_t least_weight;
	unsigned int favour; /* a whole line counts as this many times its weight */
};

/* Keeps the heaviest beginnings of lines that fit. */
void wf_chain_graph_prune(struct wf_chain_graph *graph, struct wf_chain_limits limits);
/* Emits as much of the line as is kept. If `goes_on`, even the whole line is only a beginning. */
void wf_chain_graph_emit(struct wf_chain_graph *graph, uint32_t line, bool goes_on,
			 const struct wf_slice *slice);

#endif
