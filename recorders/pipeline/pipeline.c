#include "pipeline.h"
#include "decode.h"
#include "interference.h"
#include "name.h"
#include "short_waits.h"

#define MAX_PENDING_EVENTS 65536
#define MAX_TABLE_MEMORY (4 << 20)

struct wf_pipeline {
	struct wf_pipeline_setup setup;
	struct wf_drain *drain;
	struct wf_decode *decode;
	struct wf_stage *join, *name, *short_waits; /* or NULL */
	struct wf_stage *first;			    /* of the stages after decoding */
	struct wf_interference *interference;
	uint64_t horizon; /* the last stage has been given every event before this */
	bool in_snapshot;
};

static struct wf_error *fetch_twins(void *context, size_t buffer, uint64_t time,
				    uint64_t *complete_until)
{
	struct wf_pipeline *pipeline = context;

	WF_TRY(wf_drain_past(pipeline->drain, buffer, time));
	WF_TRY(wf_decode_release(pipeline->decode, buffer, time));
	*complete_until = wf_decode_holds_events(pipeline->decode, buffer)
				  ? 0
				  : wf_drain_read_until(pipeline->drain, buffer);
	return NULL;
}

static void link_stages(struct wf_pipeline *pipeline)
{
	struct wf_stage *const stages[] = { pipeline->join,
					    pipeline->setup.scout,
					    pipeline->setup.user_stacks,
					    pipeline->setup.arguments,
					    pipeline->setup.own_segments,
					    pipeline->setup.thinning,
					    pipeline->setup.descriptors,
					    pipeline->setup.cgroups,
					    pipeline->setup.restriction,
					    pipeline->name,
					    pipeline->short_waits,
					    &pipeline->setup.final->stage };
	struct wf_stage **link = &pipeline->first;

	for (size_t i = 0; i < WF_COUNT(stages); i++) {
		if (!stages[i])
			continue;
		*link = stages[i];
		link = &stages[i]->next;
	}
}

static bool make_stages(struct wf_pipeline *pipeline)
{
	const struct wf_pipeline_setup *setup = &pipeline->setup;
	const struct wf_tracer *tracer = setup->tracer;
	struct wf_twin_supply twins = { tracer->buffers.count / WF_INSTANCES, fetch_twins,
					pipeline };

	pipeline->decode = wf_decode_new(tracer, setup->trace, setup->clock);
	pipeline->drain = wf_drain_new(tracer, setup->clock, wf_decode_sink(pipeline->decode));
	pipeline->interference = wf_interference_new(tracer, setup->clock);
	if (tracer->has_twins &&
	    !(pipeline->join = wf_join_new(setup->trace, twins, setup->budget)))
		return false;
	if (setup->target->only && setup->target->kernel_ids &&
	    !(pipeline->name = wf_name_stage_new(setup->trace)))
		return false;
	if (setup->min_wait && !(pipeline->short_waits = wf_short_waits_new(
					 setup->trace, setup->clock, setup->min_wait)))
		return false;
	link_stages(pipeline);
	return pipeline->decode && pipeline->drain && pipeline->interference;
}

struct wf_pipeline *wf_pipeline_new(const struct wf_pipeline_setup *setup)
{
	struct wf_pipeline *pipeline = wf_alloc(1, sizeof(*pipeline));

	if (!pipeline)
		return NULL;
	*pipeline = (struct wf_pipeline){ .setup = *setup, .in_snapshot = true };
	if (make_stages(pipeline))
		return pipeline;
	wf_pipeline_free(pipeline);
	return NULL;
}

void wf_pipeline_free(struct wf_pipeline *pipeline)
{
	if (!pipeline)
		return;
	wf_drain_free(pipeline->drain);
	wf_decode_free(pipeline->decode);
	wf_join_free(pipeline->join);
	wf_name_stage_free(pipeline->name);
	wf_short_waits_free(pipeline->short_waits);
	wf_interference_free(pipeline->interference);
	free(pipeline);
}

void wf_pipeline_begin(struct wf_pipeline *pipeline)
{
	pipeline->horizon = pipeline->setup.clock->start;
	wf_decode_begin(pipeline->decode, pipeline->first);
}

void wf_pipeline_add_at_start(struct wf_pipeline *pipeline, struct wf_event event)
{
	struct wf_stage *last = &pipeline->setup.final->stage;

	event.time = pipeline->setup.clock->start;
	event.cpu = WF_NO_CPU;
	last->take(last, WF_LANE_AT_START, &event);
}

void wf_pipeline_end_snapshot(struct wf_pipeline *pipeline)
{
	pipeline->in_snapshot = false;
}

void wf_pipeline_annotate(struct wf_pipeline *pipeline, struct wf_event event)
{
	const struct wf_pipeline_setup *setup = &pipeline->setup;
	/* These two learn from what others have read of /proc. */
	struct wf_stage *learner = setup->descriptors ?: setup->cgroups;

	wf_stage_annotate(learner ?: pipeline->short_waits ?: &setup->final->stage, setup->clock, event);
}

/* Starts the trace's names and stacks afresh, with just those that a stage still holds. */
static struct wf_error *renumber(struct wf_pipeline *pipeline)
{
	WF_SCOPED(wf_trace_free) struct wf_trace old = { 0 };

	WF_TRY(wf_writer_reset(pipeline->setup.final->writer));
	wf_trace_retire_tables(pipeline->setup.trace, &old);
	wf_decode_renumber(pipeline->decode, &old);
	for (struct wf_stage *stage = pipeline->first; stage; stage = stage->next)
		if (stage->renumber)
			stage->renumber(stage, &old);
	return wf_memory_check();
}

static struct wf_error *limit_memory(void *context)
{
	struct wf_pipeline *pipeline = context;
	struct wf_final_stage *final = pipeline->setup.final;
	struct wf_writer_stats stats = wf_writer_stats(final->writer);
	size_t memory = stats.table_memory + wf_trace_memory(pipeline->setup.trace) +
			wf_ftrace_memory(pipeline->setup.tracer->decoder);

	for (const struct wf_stage *stage = pipeline->first; stage; stage = stage->next)
		memory += stage->memory ? stage->memory(stage) : 0;

	bool renumbers = memory > MAX_TABLE_MEMORY ||
			 (final->has_stale_tables && final->has_stale_tables(final));
	bool writer_is_behind = pipeline->in_snapshot || final->holds_events;

	if (renumbers || stats.pending_events >= MAX_PENDING_EVENTS)
		WF_TRY(wf_writer_flush(final->writer, writer_is_behind ? 0 : pipeline->horizon));
	return renumbers ? renumber(pipeline) : NULL;
}

static struct wf_error *between_pages(void *context)
{
	for (struct wf_stage *stage = ((struct wf_pipeline *)context)->first; stage;
	     stage = stage->next)
		if (stage->attend)
			stage->attend(stage);
	return limit_memory(context);
}

static struct wf_error *advance(void *context, uint64_t now, bool caught_up)
{
	struct wf_pipeline *pipeline = context;
	struct wf_progress progress = {
		.horizon = WF_MIN(wf_decode_horizon(pipeline->decode, pipeline->drain, now),
				  wf_interference_horizon(pipeline->interference)),
		.caught_up = caught_up,
		.in_snapshot = pipeline->in_snapshot,
	};

	for (struct wf_stage *stage = pipeline->first; stage; stage = stage->next)
		if (stage->advance)
			WF_TRY(stage->advance(stage, &progress));
	pipeline->horizon = WF_MAX(progress.horizon, pipeline->setup.clock->start);
	return NULL;
}

/* The target's forks went unseen during a gap. */
static void mark_target_again(struct wf_pipeline *pipeline)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };

	if (pipeline->setup.target->kernel_ids)
		wf_target_threads(pipeline->setup.target, &tids);
	wf_vec_for_each(tid, &tids)
		wf_pipeline_annotate(pipeline,
				     (struct wf_event){ .type = WF_EVENT_TARGET, .tid = *tid });
}

/* Notices what others have done to the kernel: changed our instances, or loaded modules. */
static void check_kernel(struct wf_pipeline *pipeline, uint64_t now)
{
	const struct wf_pipeline_setup *setup = &pipeline->setup;
	const struct wf_decode_tally *tally = wf_decode_tally(pipeline->decode);
	struct wf_traffic traffic = { wf_drain_bytes(pipeline->drain),
				      WF_MIN(tally->last_switch, tally->last_waking) };
	bool is_due =
		setup->clock->stop || wf_interference_look(pipeline->interference, now, traffic);
	struct wf_event edge;

	if (wf_interference_edge(pipeline->interference, &setup->trace->warnings, &edge)) {
		pipeline->first->take(pipeline->first, WF_LANE_INTERFERENCE, &edge);
		if (edge.type == WF_EVENT_GAP_END)
			mark_target_again(pipeline);
	}
	/* Times on another clock would put the whole trace out of order. */
	wf_drain_set_discarding(pipeline->drain,
				wf_interference_changed_clock(pipeline->interference));
	if (is_due && wf_kernel_symbols_refresh(setup->symbols, &setup->trace->warnings))
		wf_ftrace_forget_ids(setup->tracer->decoder);
}

struct wf_error *wf_pipeline_drain(struct wf_pipeline *pipeline)
{
	uint64_t now = wf_clock_now(pipeline->setup.clock);

	check_kernel(pipeline, now);
	return wf_drain_all(pipeline->drain, now,
			    &(struct wf_drain_hooks){ between_pages, advance, pipeline });
}

uint64_t wf_pipeline_next_pause(struct wf_pipeline *pipeline)
{
	return wf_drain_next_pause(pipeline->drain);
}

struct wf_error *wf_pipeline_flush(struct wf_pipeline *pipeline)
{
	return wf_writer_flush(pipeline->setup.final->writer, pipeline->horizon);
}

void wf_pipeline_stop(struct wf_pipeline *pipeline)
{
	wf_interference_look_last(pipeline->interference);
	wf_drain_set_discarding(pipeline->drain,
				wf_interference_changed_clock(pipeline->interference));
}

struct wf_error *wf_pipeline_finish(struct wf_pipeline *pipeline)
{
	struct wf_final_stage *final = pipeline->setup.final;
	struct wf_error *error =
		wf_writer_stats(final->writer).full ? NULL : wf_pipeline_drain(pipeline);

	/* A file that is full can still be finished. */
	if (error && error->code != WF_ERR_LIMIT)
		return error;
	wf_error_free(error);
	WF_TRY(wf_decode_finish(pipeline->decode));
	WF_TRY(advance(pipeline, 0, true));
	return final->finish(final);
}

struct wf_pipeline_status wf_pipeline_status(const struct wf_pipeline *pipeline)
{
	return (struct wf_pipeline_status){
		.lost = wf_decode_lost(pipeline->decode),
		.untraced = wf_interference_untraced(pipeline->interference),
	};
}

struct wf_kernel_symbols *wf_pipeline_symbols(const struct wf_pipeline *pipeline)
{
	return pipeline->setup.symbols;
}
