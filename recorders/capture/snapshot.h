/* Tells the recording what no event would: who the target is, and what threads exist already. */
#ifndef WF_CAPTURE_SNAPSHOT_H
#define WF_CAPTURE_SNAPSHOT_H

#include "recorders/pipeline/pipeline.h"

/* Just after tracing has started. `has_sched` is whether switches and execs are recorded. */
WF_MUST_CHECK struct wf_error *wf_snapshot_take(struct wf_pipeline *pipeline,
						struct wf_trace *trace,
						const struct wf_target *target, bool has_sched);
/* Names the command and marks it as the target, after an exec that was not recorded. */
void wf_snapshot_command(struct wf_pipeline *pipeline, struct wf_trace *trace,
			 const struct wf_target *target);

#endif
