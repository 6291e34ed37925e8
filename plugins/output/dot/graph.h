/* A profile as a graph of names, pruned to what matters. */
#ifndef WF_DOT_GRAPH_H
#define WF_DOT_GRAPH_H

#include <wakeflame/plugin.h>

struct edge {
	struct edge_key {
		uint32_t from, to; /* ids of names */
	} key;
	uint64_t weight[WF_COLUMNS];
	uint32_t counted_until;
	bool indirect; /* it passes frames that were dropped */
	bool woken;    /* it passes a hop */
};

struct graph {
	struct wf_name_sum *sums; /* by name id, less one */
	bool *kept;		  /* likewise */
	WF_TABLE(struct edge) edges;
	uint64_t total;
	size_t names, kept_names;
};

/* In a comparison, what has vanished counts as much as what is new. */
static inline uint64_t larger(const uint64_t values[WF_COLUMNS])
{
	return WF_MAX(values[WF_VALUE], values[WF_BASE]);
}

WF_MUST_CHECK struct wf_error *graph_build(struct graph *graph, const struct wf_profile *profile,
					   const struct wf_output_options *options);
void graph_free(struct graph *graph);

WF_MUST_CHECK struct wf_error *dot_write(const struct wf_profile *profile,
					 const struct wf_output_options *options, FILE *out);

#endif
