/* What made one thread take as long as it did, with samples wherever anyone was running. */
#include "libtrace/analysis/host.h"
#include "libtrace/chains/critical_path.h"
#include "libtrace/chains/divide.h"

/* A span of a thread that may be followed. It names and filters that part of the path. */
struct shown_span {
	struct wf_slice slice;
	bool is_filtered_out;
};

/* The frames that lead to another thread of the path. */
struct step_row {
	struct step_key {
		wf_name name, detail;
		int32_t tid; /* if threads are kept apart */
	} key;
	wf_path path;
};

/* A line that ends in a running thread. Only the samples taken meanwhile describe that time. */
struct running_line {
	struct running_key {
		wf_path path;
		uint32_t thread;
		wf_name name;
		int32_t cpu;
	} key;
	struct wf_sharing sharing;
};

struct critical {
	struct wf_host *host;
	struct wf_store *store;
	struct wf_links links;
	struct wf_chains chains;
	WF_VEC(wf_path) line_paths; /* by line, once asked for */
	WF_TABLE(struct step_row) steps;
	WF_VEC(struct shown_span) spans;
	WF_VEC(uint64_t) elapsed; /* by thread id */
	WF_TABLE(struct running_line) running_lines;
	const struct wf_slice *dividing;
};

static void critical_begin(struct wf_host *host, void *state)
{
	struct critical *view = state;

	view->host = host;
	view->store = wf_host_store(host, WF_STORE_HISTORIES | WF_STORE_SAMPLES);
}

static void critical_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct critical *view = state;
	struct shown_span shown = { 0 };

	if (!wf_host_picks_threads(host) && span->thread != wf_host_summary(host)->target)
		return;

	enum wf_showing showing = wf_host_judge_span(host, span, &shown.slice);

	if (showing == WF_OUT_OF_SCOPE)
		return;

	uint64_t *elapsed = wf_vec_slot(&view->elapsed, span->thread->id);

	if (elapsed)
		*elapsed += shown.slice.weight;
	/* The whole width stays the elapsed time, so a report's reader cannot choose by length. */
	shown.slice.wait_ns = 0;
	shown.is_filtered_out = showing != WF_SHOWN;
	shown.slice.path = showing == WF_SHOWN
				   ? wf_store_line_start(view->store, span)
				   : wf_path_note(host, 0, "[filtered out]", WF_ACTIVITY_UNKNOWN);
	wf_vec_push(&view->spans, shown);
}

static void add_running(struct critical *view, struct wf_slice slice, uint32_t runner)
{
	struct wf_host *host = view->host;
	struct running_key key = { slice.path, runner, slice.name,
				   wf_host_cpu_group(host, slice.cpu) };
	struct running_line *line = wf_table_put(&view->running_lines, &key);
	struct wf_timed_samples samples =
		wf_store_samples(view->store, runner, slice.start, slice.end);

	if (!line)
		return;
	line->sharing.by_exec = true;
	wf_sharing_add_time(host, &line->sharing, &slice);
	wf_vec_for_each(sample, &samples) {
		slice.path = sample->path;
		slice.weight = sample->weight;
		slice.start = slice.end = sample->time;
		wf_sharing_add_sample(host, &line->sharing, &slice);
	}
}

/* A root's owner is its path. Recurses no deeper than --depth. */
static wf_path path_of_line(struct critical *view, uint32_t line)
{
	struct wf_chain_line_key key = wf_chains_line(&view->chains, line)->key;
	wf_path *known = wf_vec_slot(&view->line_paths, line);

	if (!key.before || !known)
		return key.step.doing;
	if (!*known)
		*known = wf_path_join(
			view->host,
			wf_path_join(view->host, path_of_line(view, key.before), key.step.hop),
			wf_step_is_cut(key.step) ? view->store->depth_limit : key.step.doing);
	return *known;
}

static void take_part(void *context, const struct wf_chain_part *part)
{
	struct critical *view = context;
	struct wf_slice slice = *view->dividing;

	slice.path = path_of_line(view, part->line);
	slice.start = part->from;
	slice.end = part->to;
	slice.weight = part->to - part->from;
	if (part->runner)
		add_running(view, slice, part->runner);
	else
		wf_host_emit(view->host, &slice);
}

static wf_path path_to_step(struct critical *view, const struct wf_leg *leg)
{
	struct wf_host *host = view->host;
	struct wf_trace *trace = wf_host_trace(host);
	const struct wf_view_options *options = wf_host_options(host);
	const struct wf_thread *thread = view->store->histories.items[leg->thread].thread;
	struct wf_naming naming = wf_store_naming(view->store, leg->thread, leg->from);
	struct step_key key = { wf_host_pool(host, naming.name),
				wf_naming_detail(trace, &naming, options->shows_arguments),
				options->grouping == WF_BY_THREAD    ? thread->tid
				: options->grouping == WF_BY_PROCESS ? thread->leader->tid
								     : 0 };
	struct step_row *step = wf_table_put(&view->steps, &key);

	if (!step || step->path)
		return step ? step->path : 0;
	if (key.tid)
		key.name = wf_trace_format_name(trace, "%s-%d", wf_trace_text(trace, key.name),
						key.tid);
	if (key.detail)
		key.name = wf_trace_format_name(trace, "%s %s", wf_trace_text(trace, key.name),
						wf_trace_text(trace, key.detail));
	step->path = wf_path_frame(host, 0, wf_trace_name(trace, "--"), WF_FRAME_HOP,
				   WF_ACTIVITY_WAKING);
	return step->path = wf_path_frame(host, step->path, key.name, WF_FRAME_THREAD,
					  WF_ACTIVITY_WAKING);
}

static void show_leg(struct critical *view, const struct wf_leg *leg, struct wf_slice slice)
{
	struct wf_link link = view->links.by_state[leg->state];

	if (leg->thread != slice.thread->id)
		slice.path = wf_path_join(view->host, path_to_step(view, leg), link.doing);
	view->dividing = &slice;
	if (link.hop && slice.path)
		wf_chains_visit(&view->chains, wf_chains_root(&view->chains, slice.path), link,
				slice.start, slice.end,
				&(struct wf_chain_visitor){ take_part, view });
	else if (leg->state == view->store->running_state)
		add_running(view, slice, leg->thread);
	else
		wf_host_emit(view->host, &slice);
	view->dividing = NULL;
}

/* Legs come latest first, so the spans are used up from their end. */
static void take_leg(void *context, const struct wf_leg *leg)
{
	struct critical *view = context;

	for (; view->spans.count; view->spans.count--) {
		const struct shown_span *span = &view->spans.items[view->spans.count - 1];
		struct wf_slice slice = span->slice;

		slice.start = WF_MAX(slice.start, leg->from);
		slice.end = WF_MIN(slice.end, leg->to);
		slice.weight = slice.end - WF_MIN(slice.end, slice.start);
		if (span->is_filtered_out)
			wf_host_emit(view->host, &slice);
		else if (slice.weight)
			show_leg(view, leg, slice);
		if (span->slice.start < leg->from)
			break;
	}
}

static int by_start(const void *left, const void *right)
{
	return WF_COMPARE(((const struct shown_span *)left)->slice.start,
			  ((const struct shown_span *)right)->slice.start);
}

static void follow(struct critical *view, const struct wf_thread *thread)
{
	size_t kept = 0;

	wf_vec_for_each(span, &view->spans)
		if (span->slice.thread == thread && span->slice.weight)
			view->spans.items[kept++] = *span;
	view->spans.count = kept;
	view->links = wf_links_make(view->store, &(struct wf_labeller){ 0 });
	if (!kept || !view->links.by_state)
		return;
	wf_vec_sort(&view->spans, by_start);
	view->chains = WF_CHAINS_UNLIMITED(&view->links, wf_host_options(view->host)->depth);
	wf_walk_critical_path(view->store,
			      &(struct wf_path_query){ thread, view->spans.items[0].slice.start,
						       view->spans.items[kept - 1].slice.end,
						       take_leg, .context = view });
}

/* A process is represented by its leader; otherwise the thread with the most time is taken. */
static const struct wf_thread *choose_thread(struct wf_host *host, const struct critical *view)
{
	const struct wf_thread *chosen = NULL;
	bool several = false;

	wf_vec_for_each(span, &view->spans) {
		const struct wf_thread *thread = span->slice.thread;

		several |= chosen && thread != chosen;
		if (!chosen || thread == chosen->leader ||
		    (thread->leader != chosen &&
		     view->elapsed.items[thread->id] > view->elapsed.items[chosen->id]))
			chosen = thread;
	}
	if (several)
		wf_notes_add(wf_host_warnings(host),
			     "several threads match; this is %s, tid %d, and --tid chooses another",
			     wf_trace_text(wf_host_trace(host), chosen->name), chosen->tid);
	return chosen;
}

static struct wf_error *critical_end(struct wf_host *host, void *state)
{
	struct critical *view = state;

	WF_TRY(wf_memory_check());
	if (!wf_host_picks_threads(host) && !wf_host_summary(host)->target)
		return wf_fail(
			WF_ERR_USAGE,
			"critical follows one thread, and this trace has no target; choose one "
			"with --tid or --comm, from 'wakeflame threads'");

	follow(view, choose_thread(host, view));
	wf_vec_for_each(line, &view->running_lines)
		wf_sharing_emit(host, &line->sharing, line->key.path);
	return NULL;
}

static void critical_destroy(void *state)
{
	struct critical *view = state;

	wf_chains_free(&view->chains);
	wf_links_free(&view->links);
	wf_vec_free(&view->line_paths);
	wf_table_free(&view->steps);
	wf_vec_for_each(line, &view->running_lines)
		wf_sharing_free(&line->sharing);
	wf_vec_free(&view->spans);
	wf_vec_free(&view->elapsed);
	wf_table_free(&view->running_lines);
}

const struct wf_view wf_view_critical = {
	.name = "critical",
	.summary = "what made a command, or one thread, take as long as it did",
	.title = "Critical path",
	.unit = WF_UNIT_US,
	.activity = WF_ACTIVITY_UNKNOWN,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.reach = WF_REACH_WAITS,
	.shows_idle_waits = true,
	.shows_steal = true,
	.state_size = sizeof(struct critical),
	.begin = critical_begin,
	.span = critical_span,
	.end = critical_end,
	.destroy = critical_destroy,
};
