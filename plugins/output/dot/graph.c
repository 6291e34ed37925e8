#include "graph.h"

/* A name's own value counts for more, or a long trunk of callers would push out the leaves. */
#define FLAT_BONUS 4

struct ranked {
	double score;
	uint32_t index;
};

static int by_score(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->score != b->score ? WF_COMPARE(b->score, a->score)
				    : WF_COMPARE(a->index, b->index);
}

static void choose_names(struct graph *graph, size_t count, const struct wf_output_options *options)
{
	WF_VEC(struct ranked) ranking = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		const struct wf_name_sum *sum = &graph->sums[i];
		double score =
			FLAT_BONUS * (double)larger(sum->flat) + (double)larger(sum->cumulative);

		graph->names += sum->name != NULL;
		if (sum->name &&
		    wf_percent(larger(sum->cumulative), graph->total) >= options->node_percent)
			wf_vec_push(&ranking, (struct ranked){ score, i });
	}
	wf_vec_sort(&ranking, by_score);
	wf_vec_for_each(name, &ranking) {
		if (options->nodes && graph->kept_names == options->nodes)
			break;
		graph->kept[name->index] = true;
		graph->kept_names++;
	}
	wf_vec_free(&ranking);
}

/* The nearest kept name at or above a node, and what lies in between. */
struct origin {
	uint32_t name;
	bool indirect, woken;
};

static void add_edge(struct graph *graph, struct origin from, uint32_t to,
		     const struct wf_node *node, uint32_t index)
{
	struct edge_key key = { from.name, to };
	struct edge *edge = from.name && from.name != to ? wf_table_put(&graph->edges, &key) : NULL;

	/* Under recursion, a stack passes an edge many times and counts once. */
	if (!edge || index < edge->counted_until)
		return;
	edge->counted_until = node->end;
	edge->indirect |= from.indirect;
	edge->woken |= from.woken;
	for (int column = 0; column < WF_COLUMNS; column++)
		edge->weight[column] += node->total[column];
}

struct wf_error *graph_build(struct graph *graph, const struct wf_profile *profile,
			     const struct wf_output_options *options)
{
	WF_SCOPED(wf_drop_memory)
	struct origin *origins = wf_alloc(profile->nodes.count, sizeof(*origins));

	graph->total = larger(profile->nodes.items[0].total);
	graph->sums = wf_profile_sum_by_name(profile);
	graph->kept = wf_alloc(profile->names.blobs.count, sizeof(*graph->kept));
	if (!origins || !graph->sums || !graph->kept)
		return wf_out_of_memory();
	choose_names(graph, profile->names.blobs.count, options);
	for (uint32_t i = 1; i < profile->nodes.count; i++) {
		const struct wf_node *node = &profile->nodes.items[i];
		const struct wf_frame *frame = wf_profile_frame_at(profile, node->frame);

		origins[i] = origins[node->parent];
		if (graph->kept[frame->name - 1]) {
			add_edge(graph, origins[i], frame->name, node, i);
			origins[i] = (struct origin){ .name = frame->name };
		} else if (frame->kind == WF_FRAME_HOP) {
			origins[i].woken = true;
		} else {
			origins[i].indirect = true;
		}
	}
	return wf_memory_check();
}

void graph_free(struct graph *graph)
{
	free(graph->sums);
	free(graph->kept);
	wf_table_free(&graph->edges);
}
