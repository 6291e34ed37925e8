/* One thread's elapsed time: its chains, with samples wherever anyone was running. */
#include "libtrace/analysis/host.h"
#include "libtrace/chains/divide.h"

struct shown_span {
	struct wf_slice slice;
	uint32_t hop;
	bool running;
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
	struct wf_chains chains;
	WF_VEC(struct shown_span) spans;
	WF_VEC(uint64_t) elapsed; /* by thread id */
	WF_TABLE(struct running_line) running_lines;
	const struct wf_slice *dividing;
};

static void critical_begin(struct wf_host *host, void *state)
{
	struct critical *view = state;

	view->host = host;
	view->chains.store = wf_host_store(host, WF_STORE_HISTORIES | WF_STORE_SAMPLES);
	view->chains.depth = wf_host_options(host)->depth;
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
	/* The whole width stays the elapsed time. */
	shown.running = showing == WF_SHOWN && span->kind == WF_RUNNING;
	shown.slice.path = showing == WF_SHOWN
				   ? wf_store_line_start(view->chains.store, span, &shown.hop)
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
		wf_store_samples(view->chains.store, runner, slice.start, slice.end);

	if (!line)
		return;
	wf_sharing_add_time(host, &line->sharing, &slice);
	wf_vec_for_each(sample, &samples) {
		slice.path = sample->path;
		slice.weight = sample->weight;
		slice.start = slice.end = sample->time;
		wf_sharing_add_sample(host, &line->sharing, &slice);
	}
}

static void take_part(void *context, const struct wf_chain_part *part)
{
	struct critical *view = context;
	struct wf_slice slice = *view->dividing;

	slice.path = wf_chains_path(&view->chains, part->line);
	slice.start = part->from;
	slice.end = part->to;
	slice.weight = part->to - part->from;
	if (part->runner)
		add_running(view, slice, part->runner);
	else
		wf_host_emit(view->host, &slice);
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

	const struct wf_thread *chosen = choose_thread(host, view);

	wf_vec_for_each(span, &view->spans) {
		const struct wf_slice *slice = view->dividing = &span->slice;

		if (!chosen || slice->thread != chosen)
			continue;
		if (span->hop)
			wf_chains_visit(&view->chains, slice->path, span->hop, slice->start,
					slice->end, &(struct wf_chain_visitor){ take_part, view });
		else if (span->running)
			add_running(view, *slice, chosen->id);
		else
			wf_host_emit(host, slice);
	}
	wf_vec_for_each(line, &view->running_lines)
		wf_sharing_emit(host, &line->sharing, line->key.path);
	return NULL;
}

static void critical_destroy(void *state)
{
	struct critical *view = state;

	wf_chains_free(&view->chains);
	wf_vec_for_each(line, &view->running_lines)
		wf_sharing_free(&line->sharing);
	wf_vec_free(&view->spans);
	wf_vec_free(&view->elapsed);
	wf_table_free(&view->running_lines);
}

const struct wf_view wf_view_critical = {
	.name = "critical",
	.summary = "what one thread's elapsed time went into, whoever did the work",
	.title = "Critical path",
	.unit = WF_UNIT_US,
	.activity = WF_ACTIVITY_UNKNOWN,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.reach = WF_REACH_WAITS,
	.shows_idle_waits = true,
	.state_size = sizeof(struct critical),
	.begin = critical_begin,
	.span = critical_span,
	.end = critical_end,
	.destroy = critical_destroy,
};
