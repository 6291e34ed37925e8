#include "chain_graph.h"

#define MATCHES_KNOWN 0x80

/* A line that may be kept. */
struct candidate {
	uint64_t worth;
	uint32_t line;
};

static struct wf_paths *paths_of(const struct wf_chain_graph *graph)
{
	return graph->links.store->paths;
}

static uint32_t hop_to_pool(void *context, const struct wf_hop *hop)
{
	const struct wf_chain_graph *graph = context;
	struct wf_paths *paths = paths_of(graph);
	struct wf_path_key waker = wf_paths_last(paths, hop->key.path);

	if (!hop->thread)
		return hop->key.path;
	return wf_paths_frame(paths, waker.before, wf_pool_of(graph->pools, waker.name), waker.kind,
			      waker.activity);
}

bool wf_chain_graph_start(struct wf_chain_graph *graph, struct wf_store *store,
			  const struct wf_thread_pools *pools)
{
	wf_chain_graph_free(graph);
	*graph = (struct wf_chain_graph){ graph->host, pools, .links.store = store };
	graph->links = wf_links_make(
		store, &(struct wf_labeller){ .hop = pools ? hop_to_pool : NULL, graph });
	graph->chains = WF_CHAINS_UNLIMITED(&graph->links, wf_host_options(graph->host)->depth);
	return graph->links.by_state;
}

void wf_chain_graph_free(struct wf_chain_graph *graph)
{
	wf_chains_free(&graph->chains);
	wf_links_free(&graph->links);
	wf_table_free(&graph->roots);
	wf_vec_free(&graph->nodes);
	wf_vec_free(&graph->matches_by_path);
}

uint32_t wf_chain_graph_root(struct wf_chain_graph *graph, const struct wf_slice *slice,
			     uint32_t group, uint32_t state)
{
	const struct wf_store *store = graph->links.store;
	struct wf_link link = graph->links.by_state[state];
	struct wf_chain_root_key key = { group, link.doing, link.hop };

	if (graph->pools && wf_host_options(graph->host)->grouping != WF_BY_POOL)
		key.hop = wf_store_hop(store, wf_store_state(store, state)->hop)->key.path;

	struct wf_chain_root *root = wf_table_put(&graph->roots, &key);

	if (root && !root->line) {
		root->example = *slice;
		root->example.path = key.wait;
		root->line = wf_chains_root(&graph->chains, wf_table_id(&graph->roots, root));
	}
	return root ? root->line : 0;
}

static unsigned int path_matches(struct wf_chain_graph *graph, wf_path path)
{
	uint8_t *known = wf_vec_slot(&graph->matches_by_path, path);

	if (known && !*known)
		*known = MATCHES_KNOWN | wf_host_path_matches(graph->host, path);
	return known ? *known & ~MATCHES_KNOWN : 0;
}

/* The root shows the first hop, so the first step has none. */
static struct wf_step frames_of(const struct wf_chain_graph *graph, struct wf_chain_line_key key)
{
	if (wf_step_is_cut(key.step))
		key.step.doing = graph->links.store->depth_limit;
	if (!wf_chains_line(&graph->chains, key.before)->key.before)
		key.step.hop = 0;
	return key.step;
}

unsigned int wf_chain_graph_matches(struct wf_chain_graph *graph, struct wf_step step)
{
	if (wf_step_is_cut(step))
		step.doing = graph->links.store->depth_limit;
	return path_matches(graph, step.hop) | path_matches(graph, step.doing);
}

/* Lines that are only a part of a block have no root, and are never asked for. */
static struct wf_chain_node describe(struct wf_chain_graph *graph, uint32_t line)
{
	struct wf_chain_line_key key = wf_chains_line(&graph->chains, line)->key;
	struct wf_chain_node node = { 0 };

	if (key.before) {
		struct wf_step shown = frames_of(graph, key);

		node.root = graph->nodes.items[key.before].root;
		node.matches = graph->nodes.items[key.before].matches |
			       path_matches(graph, shown.hop) | path_matches(graph, shown.doing);
	} else if (key.step.doing <= graph->roots.count) {
		const struct wf_chain_root *root = &graph->roots.items[key.step.doing - 1];

		node.root = key.step.doing;
		node.matches = wf_host_slice_matches(graph->host, &root->example) |
			       path_matches(graph, root->key.hop);
	}
	return node;
}

struct wf_chain_node *wf_chain_graph_node(struct wf_chain_graph *graph, uint32_t line)
{
	while (graph->nodes.count <= line) {
		uint32_t next = (uint32_t)graph->nodes.count;
		struct wf_chain_node node =
			next ? describe(graph, next) : (struct wf_chain_node){ 0 };

		if (!wf_vec_push(&graph->nodes, node))
			return NULL;
	}
	return line ? &graph->nodes.items[line] : NULL;
}

void wf_chain_graph_weigh(struct wf_chain_graph *graph, uint32_t line, uint64_t ns)
{
	struct wf_chain_node *node = wf_chain_graph_node(graph, line);

	if (!node || !wf_host_keeps_matches(graph->host, node->matches))
		return;
	graph->weighed_lines += !node->own;
	node->own += ns;
}

static size_t count_frames(const struct wf_paths *paths, wf_path path)
{
	size_t count = 0;

	for (; path; path = wf_paths_last(paths, path).before)
		count++;
	return count;
}

static uint64_t worth(const struct wf_chain_node *node, unsigned int favour)
{
	uint64_t favoured;

	if (__builtin_mul_overflow(node->heaviest, favour, &favoured))
		return UINT64_MAX;
	return WF_MAX(node->total, favoured);
}

/* A line is newer than its beginning, so that comes first. */
static int heaviest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->worth != b->worth ? WF_COMPARE(b->worth, a->worth) : WF_COMPARE(a->line, b->line);
}

void wf_chain_graph_prune(struct wf_chain_graph *graph, struct wf_chain_limits limits)
{
	struct wf_chain_node *nodes = graph->nodes.items;
	WF_VEC(struct candidate) candidates = { 0 };
	size_t lines = 0, frames = 0;

	for (uint32_t line = (uint32_t)graph->nodes.count; line-- > 1;) {
		uint32_t before = wf_chains_line(&graph->chains, line)->key.before;

		nodes[line].total += nodes[line].own;
		nodes[line].heaviest = WF_MAX(nodes[line].heaviest, nodes[line].own);
		nodes[line].is_kept = !before || (limits.lines >= graph->weighed_lines &&
						  limits.frames == SIZE_MAX);
		lines += !before && nodes[line].total;
		if (!before || !nodes[line].total)
			continue;
		nodes[before].total += nodes[line].total;
		nodes[before].heaviest = WF_MAX(nodes[before].heaviest, nodes[line].heaviest);
		nodes[before].left_out++;
		if (!nodes[line].is_kept && nodes[line].total >= limits.least_weight)
			wf_vec_push(&candidates,
				    (struct candidate){ worth(&nodes[line], limits.favour), line });
	}
	wf_vec_sort(&candidates, heaviest_first);
	wf_vec_for_each(candidate, &candidates) {
		struct wf_chain_line_key key = wf_chains_line(&graph->chains, candidate->line)->key;
		struct wf_chain_node *node = &nodes[candidate->line];
		struct wf_step shown = frames_of(graph, key);
		/* Whatever has children that are left out has a line for them. */
		size_t more = !!node->own + !!node->left_out - (nodes[key.before].left_out == 1);

		frames += count_frames(paths_of(graph), shown.hop) +
			  count_frames(paths_of(graph), shown.doing);
		if (frames > limits.frames || (more && lines + more > limits.lines))
			break;
		lines += more;
		nodes[key.before].left_out--;
		node->is_kept = true;
	}
	wf_vec_free(&candidates);
}

/* Recurses no deeper than --depth. */
static uint32_t joint_of(struct wf_chain_graph *graph, uint32_t line)
{
	struct wf_chain_node *node = &graph->nodes.items[line];
	struct wf_chain_line_key key = wf_chains_line(&graph->chains, line)->key;
	struct wf_host *host = graph->host;

	if (node->joint)
		return node->joint;
	if (!key.before) {
		struct wf_chain_root_key root = graph->roots.items[node->root - 1].key;

		return node->joint =
			       wf_host_joint(host, wf_host_joint(host, 0, root.wait), root.hop);
	}

	struct wf_step shown = frames_of(graph, key);

	node->joint = joint_of(graph, key.before);
	if (shown.hop)
		node->joint = wf_host_joint(host, node->joint, shown.hop);
	if (shown.doing)
		node->joint = wf_host_joint(host, node->joint, shown.doing);
	return node->joint;
}

void wf_chain_graph_emit(struct wf_chain_graph *graph, uint32_t line, bool goes_on,
			 const struct wf_slice *slice)
{
	struct wf_chain_node *node = wf_chain_graph_node(graph, line);

	for (; node && !node->is_kept && wf_chains_line(&graph->chains, line)->key.before;
	     goes_on = true) {
		line = wf_chains_line(&graph->chains, line)->key.before;
		node = &graph->nodes.items[line];
	}
	if (!node)
		return;
	if (goes_on && !node->cut_joint)
		node->cut_joint = wf_host_joint(
			graph->host, joint_of(graph, line),
			wf_path_note(graph->host, 0, "[smaller chains]", WF_ACTIVITY_UNKNOWN));
	graph->cut_ns += goes_on ? slice->weight : 0;
	wf_host_emit_joint(graph->host, *slice, goes_on ? node->cut_joint : joint_of(graph, line));
}
