/* Divides every wait exactly if the lines are few enough, and otherwise estimates from instants. */
#include "chain_graph.h"
#include "libtrace/chains/instants.h"
#include "libtrace/chains/shown.h"
#include "libtrace/sites/errands.h"

/* A line's beginnings, and the lines of blocks, take rows too. */
#define ROWS_FOR_A_LINE 10
/* A pool's convoy is few lines however long it is, so there the steps have a limit too. */
#define STEPS_AT_LEAST 4000000
#define STEPS_FOR_A_SPAN 8
/* An estimate is as fine as its limit on lines allows, at this many of each for a line. */
#define INSTANTS_FOR_A_LINE 2
#define FRAMES_FOR_A_LINE 6
/* A line that a single instant has found is not worth its frames. */
#define FEWEST_INSTANTS 2
/* Or the frames would all go to beginnings, and no line would reach its cause. */
#define FAVOUR_FOR_WHOLE_LINES 4

struct chain_view {
	struct wf_store *store;
	const struct wf_thread_pools *pools;
	struct wf_shown shown;		  /* a tag is a group, and for a series a class of length */
	WF_VEC(struct wf_slice) examples; /* by tag */
	struct wf_chain_graph graph;
	struct wf_chain_shares shares;
	struct wf_follower follower;
	struct wf_instants instants;
	bool has_patterns;
};

/* A blocked time that a thread ended, within one of the host's stretches. */
struct blocked {
	struct wf_slice slice;
	uint32_t root;
	struct wf_link link;
};

static void chain_begin(struct wf_host *host, void *state)
{
	struct chain_view *view = state;

	view->store = wf_host_store(
		host, WF_STORE_HISTORIES |
			      (wf_host_options(host)->follows_requests ? WF_STORE_RESOURCES : 0));
	view->pools = wf_host_thread_pools(host);
	view->graph.host = host;
}

static void chain_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct chain_view *view = state;
	struct wf_slice slice, *example = NULL;

	if (!span->wait)
		return;

	uint32_t hop_id = wf_store_state(view->store, view->store->newest)->hop;
	const struct wf_hop *hop = hop_id ? wf_store_hop(view->store, hop_id) : NULL;
	bool is_shown = wf_host_shows_span(host, span, &slice);

	if (is_shown && hop && hop->key.thread) {
		uint32_t tag = wf_host_group(host, &slice);

		if (wf_host_job(host)->series)
			tag = tag * WF_SERIES_LENGTHS + wf_length_class(slice.wait_ns);
		wf_shown_add(&view->shown, span->thread->id, slice.start, slice.end, tag);
		if ((example = wf_vec_slot(&view->examples, tag)) && !example->thread)
			*example = slice;
		return;
	}
	if (span->kind == WF_BLOCKED)
		wf_shown_add(&view->shown, span->thread->id, span->start, span->end, 0);
	if (is_shown) {
		slice.path = wf_path_join(host, wf_store_line_start(view->store, span),
					  hop ? hop->key.path : 0);
		wf_host_emit(host, &slice);
	}
}

/* Stops as soon as `take` returns false. */
static bool for_each_wait(struct chain_view *view,
			  bool (*take)(struct chain_view *view, struct blocked *blocked))
{
	struct wf_host *host = view->graph.host;
	WF_SCOPED(wf_shown_walk_free)
	struct wf_shown_walk walk = wf_shown_walk(&view->shown, view->store, 1 << WF_BLOCKED);

	for (struct wf_shown_span span; wf_shown_next(&walk, &span);) {
		struct wf_slice rest = view->examples.items[span.tag];
		struct blocked blocked = { .link = view->graph.links.by_state[span.whole.value] };

		rest.name = wf_host_pool(host, rest.name);
		rest.tid = view->store->histories.items[span.thread].thread->tid;
		rest.start = span.from;
		rest.end = span.to;
		rest.weight = span.to - span.from;
		blocked.root = wf_chain_graph_root(&view->graph, &rest, wf_host_group(host, &rest),
						   span.whole.value);
		while (rest.weight && blocked.link.hop) {
			wf_host_cut(host, &rest, &blocked.slice);
			if (!blocked.root || !take(view, &blocked))
				return false;
		}
		wf_host_progress(host, WF_MIN(walk.done, view->shown.count), view->shown.count);
	}
	return true;
}

/* A lower limit is met by pruning, so that a small trace needs no estimate. */
static size_t most_exact_lines(const struct chain_view *view)
{
	return WF_MAX(wf_host_options(view->graph.host)->max_lines, WF_DEFAULT_CHAIN_LINES);
}

static bool divide(struct chain_view *view, const struct blocked *blocked)
{
	view->shares.count = 0;
	return wf_chains_divide(&view->graph.chains, blocked->root, blocked->link,
				blocked->slice.start, blocked->slice.end, &view->shares);
}

static bool weigh_exactly(struct chain_view *view, struct blocked *blocked)
{
	if (!divide(view, blocked))
		return false;
	wf_vec_for_each(share, &view->shares)
		wf_chain_graph_weigh(&view->graph, share->line, share->ns);
	return !wf_host_options(view->graph.host)->max_lines ||
	       view->graph.weighed_lines <= most_exact_lines(view);
}

static bool emit_exactly(struct chain_view *view, struct blocked *blocked)
{
	divide(view, blocked);
	wf_vec_for_each(share, &view->shares) {
		const struct wf_chain_node *node = wf_chain_graph_node(&view->graph, share->line);

		blocked->slice.weight = share->ns;
		if (node && node->own)
			wf_chain_graph_emit(&view->graph, share->line, false, &blocked->slice);
	}
	return true;
}

/* Those that lead to no thread are emitted already, and count too. */
static size_t lines_left(struct wf_host *host)
{
	size_t most = wf_host_options(host)->max_lines;

	return most ? most - WF_MIN(most, wf_host_count_lines(host)) : SIZE_MAX;
}

static bool draw_exactly(struct chain_view *view)
{
	struct wf_chain_graph *graph = &view->graph;
	const struct wf_view_options *options = wf_host_options(graph->host);
	bool by_pool = options->grouping == WF_BY_POOL;

	if (!wf_chain_graph_start(graph, view->store, by_pool ? view->pools : NULL))
		return true;
	if (options->max_lines)
		graph->chains.most_lines = most_exact_lines(view) * ROWS_FOR_A_LINE;
	if (options->max_lines && by_pool)
		graph->chains.effort =
			STEPS_AT_LEAST + STEPS_FOR_A_SPAN * (int64_t)view->store->spans;
	if (!for_each_wait(view, weigh_exactly))
		return false;
	wf_chain_graph_prune(graph,
			     (struct wf_chain_limits){ lines_left(graph->host), SIZE_MAX, 0, 1 });
	if (wf_host_job(graph->host)->series) {
		graph->chains.effort = INT64_MAX;
		graph->chains.most_lines = SIZE_MAX;
		for_each_wait(view, emit_exactly);
		return true;
	}
	for (uint32_t line = 1; line < graph->nodes.count; line++) {
		if (!graph->nodes.items[line].own)
			continue;

		struct wf_slice slice =
			graph->roots.items[graph->nodes.items[line].root - 1].example;

		slice.weight = graph->nodes.items[line].own;
		wf_chain_graph_emit(graph, line, false, &slice);
	}
	return true;
}

static bool discover_lines(struct chain_view *view, struct blocked *blocked)
{
	struct wf_chains *chains = &view->graph.chains;

	wf_instants_within(&view->instants, wf_follower_spacing(&view->follower),
			   blocked->slice.start, blocked->slice.end);
	wf_vec_for_each(instant, &view->instants) {
		struct wf_descent descent = { blocked->link, .time = instant->time };
		uint32_t line = blocked->root;

		for (struct wf_step step;
		     line && wf_chains_line(chains, line)->hops <= (int)chains->depth &&
		     wf_descent_next(&view->follower, &descent, &step);)
			line = wf_chains_add_step(chains, line, step);
		wf_chain_graph_weigh(&view->graph, line, instant->ns);
	}
	return true;
}

static uint32_t kept_child(struct wf_chain_graph *graph, uint32_t line, struct wf_step step)
{
	struct wf_chain_line_key key = { line, step };
	const struct wf_chain_line *row = wf_table_get(&graph->chains.lines, &key);
	uint32_t child = wf_table_id(&graph->chains.lines, row);

	return child && child < graph->nodes.count && graph->nodes.items[child].is_kept ? child : 0;
}

/* Past the kept lines, it goes on only to learn what --focus and --ignore would find there. */
static void emit_instant(struct chain_view *view, const struct blocked *blocked, uint64_t time)
{
	struct wf_chain_graph *graph = &view->graph;
	const struct wf_chain_node *root = wf_chain_graph_node(graph, blocked->root);
	struct wf_descent descent = { blocked->link, .time = time };
	unsigned int matches = root ? root->matches : 0, hops = 0;
	uint32_t line = blocked->root;
	bool goes_on = false;

	for (struct wf_step step; hops <= graph->chains.depth && (!goes_on || view->has_patterns) &&
				  wf_descent_next(&view->follower, &descent, &step);) {
		if (hops++ == graph->chains.depth)
			step = (struct wf_step){ 0 };

		uint32_t child = goes_on ? 0 : kept_child(graph, line, step);

		if (view->has_patterns)
			matches |= wf_chain_graph_matches(graph, step);
		goes_on = !child;
		line = child ? child : line;
	}
	if (wf_host_keeps_matches(graph->host, matches))
		wf_chain_graph_emit(graph, line, goes_on, &blocked->slice);
}

static bool emit_estimate(struct chain_view *view, struct blocked *blocked)
{
	wf_instants_cover(&view->instants, wf_follower_spacing(&view->follower),
			  blocked->slice.start, blocked->slice.end);
	wf_vec_for_each(instant, &view->instants) {
		blocked->slice.weight = instant->ns;
		emit_instant(view, blocked, instant->time);
	}
	return true;
}

/* One round of instants chooses the lines. The next weighs them, and leaves no wait out. */
static void draw_estimate(struct chain_view *view)
{
	struct wf_chain_graph *graph = &view->graph;
	size_t size = most_exact_lines(view);

	if (!wf_chain_graph_start(graph, view->store, view->pools))
		return;
	view->has_patterns = wf_host_has_patterns(graph->host);
	view->follower = wf_follower_for(&graph->links, view->shown.ns, INSTANTS_FOR_A_LINE * size);
	for_each_wait(view, discover_lines);
	wf_chain_graph_prune(graph, (struct wf_chain_limits){
					    lines_left(graph->host) / 2, FRAMES_FOR_A_LINE * size,
					    FEWEST_INSTANTS * view->follower.spacing,
					    FAVOUR_FOR_WHOLE_LINES });
	for_each_wait(view, emit_estimate);
}

static void explain(struct chain_view *view, bool is_exact)
{
	struct wf_host *host = view->graph.host;
	bool by_pool = wf_host_options(host)->grouping == WF_BY_POOL;

	if (!is_exact)
		wf_notes_add(
			wf_host_warnings(host),
			"the chains are too many to follow one by one, so past each first hop they "
			"are estimated from instants%s; --max-lines 0 follows all",
			by_pool ? "" : ", and wakers are named by their pool");
	if (view->graph.cut_ns)
		wf_notes_add(wf_host_warnings(host),
			     "%.3g%% of the time is in chains that end early, at [smaller chains]; "
			     "%s",
			     wf_percent(view->graph.cut_ns, wf_host_weigh_lines(host)),
			     !by_pool && view->pools->pool_of.count
				     ? "--by pool makes the chains fewer"
				     : "--max-lines keeps more");
}

static struct wf_error *follow_requests(struct wf_host *host, struct wf_revision *revision)
{
	WF_SCOPED(wf_sites_free) struct wf_sites sites = { .store = revision->store };

	wf_sites_survey(&sites);
	WF_TRY(wf_memory_check());
	if (!wf_follow_errands(&sites, revision))
		wf_notes_add(wf_host_warnings(host), WF_ERRANDS_LEFT_WARNING);
	if (revision->originals.count)
		wf_notes_add(
			wf_host_warnings(host),
			"what follows [errand] is inferred from when an event loop handed work on");
	return wf_memory_check();
}

static struct wf_error *chain_end(struct wf_host *host, void *state)
{
	struct chain_view *view = state;
	WF_SCOPED(wf_revision_undo) struct wf_revision revision = { .store = view->store };

	WF_TRY(wf_memory_check());
	if (wf_host_options(host)->follows_requests)
		WF_TRY(follow_requests(host, &revision));

	bool is_exact = draw_exactly(view);

	WF_TRY(wf_memory_check());
	if (!is_exact)
		draw_estimate(view);
	explain(view, is_exact);
	wf_chain_graph_free(&view->graph);
	wf_follower_free(&view->follower);
	return NULL;
}

static void chain_destroy(void *state)
{
	struct chain_view *view = state;

	wf_shown_free(&view->shown);
	wf_vec_free(&view->examples);
	wf_chain_graph_free(&view->graph);
	wf_vec_free(&view->shares);
	wf_follower_free(&view->follower);
	wf_vec_free(&view->instants);
}

const struct wf_view wf_view_chain = {
	.name = "chain",
	.summary = "what each wait was waiting for, down to its root cause",
	.title = "Wakeup chains",
	.unit = WF_UNIT_US,
	.activity = WF_ACTIVITY_BLOCKED,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.reach = WF_REACH_WAITS,
	.shows_steal = true,
	.state_size = sizeof(struct chain_view),
	.begin = chain_begin,
	.span = chain_span,
	.end = chain_end,
	.destroy = chain_destroy,
};
