/*
 * Moves events from the ring buffers to the last stage, in bounded memory:
 *
 *   drain -> decode -> [join] -> [user stacks] -> [arguments] -> [resources] -> [restriction]
 *         -> [name] -> [short waits] -> store, keep or rotate
 */
#ifndef WF_PIPELINE_PIPELINE_H
#define WF_PIPELINE_PIPELINE_H

#include "join.h"
#include "recorders/common/target.h"
#include "recorders/proc/kernel_symbols.h"
#include "recorders/tracefs/tracer.h"

/* All that these point to must outlive the pipeline. */
struct wf_pipeline_setup {
	const struct wf_tracer *tracer;
	struct wf_trace *trace;
	struct wf_kernel_symbols *symbols;
	const struct wf_clock *clock;
	const struct wf_target *target;
	struct wf_join_observer budget; /* needed if the tracer has twins */
	struct wf_stage *scout;		/* sees events before a stage can hold them back; or NULL */
	struct wf_stage *user_stacks;	/* or NULL */
	struct wf_stage *arguments;	/* or NULL */
	struct wf_stage *own_segments, *thinning, *descriptors, *cgroups; /* each may be NULL */
	struct wf_stage *restriction;					  /* or NULL */
	uint64_t min_wait;						  /* or 0 */
	struct wf_final_stage *final;
};

struct wf_pipeline_status {
	uint64_t lost;
	uint64_t untraced; /* for this long, someone else had stopped or changed the tracing */
};

struct wf_pipeline;

/* Once all events are enabled. NULL without memory. */
struct wf_pipeline *wf_pipeline_new(const struct wf_pipeline_setup *setup);
/* The tracer cannot be closed before this. */
void wf_pipeline_free(struct wf_pipeline *pipeline);

/* Once the clock has its start, and before tracing is turned on. */
void wf_pipeline_begin(struct wf_pipeline *pipeline);
/* Adds an event of no CPU, stamped with the start. Nothing counts as complete while these come. */
void wf_pipeline_add_at_start(struct wf_pipeline *pipeline, struct wf_event event);
void wf_pipeline_end_snapshot(struct wf_pipeline *pipeline);
/* Adds an event of no CPU, stamped with the present time. */
void wf_pipeline_annotate(struct wf_pipeline *pipeline, struct wf_event event);

/* Takes what the ring buffers hold through the stages. */
WF_MUST_CHECK struct wf_error *wf_pipeline_drain(struct wf_pipeline *pipeline);
/* How long to sleep before the next drain. Ask once for each. */
uint64_t wf_pipeline_next_pause(struct wf_pipeline *pipeline);
/* Writes a chunk, which says how far the recording is complete. */
WF_MUST_CHECK struct wf_error *wf_pipeline_flush(struct wf_pipeline *pipeline);

/* Once the clock has its stop, and before tracing is turned off. Safe during a write. */
void wf_pipeline_stop(struct wf_pipeline *pipeline);
/* Drains what is left, and finishes the last stage. */
WF_MUST_CHECK struct wf_error *wf_pipeline_finish(struct wf_pipeline *pipeline);

struct wf_pipeline_status wf_pipeline_status(const struct wf_pipeline *pipeline);
struct wf_kernel_symbols *wf_pipeline_symbols(const struct wf_pipeline *pipeline);

#endif
