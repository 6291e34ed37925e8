/* Tells the recording what no event would: who the target is, and what threads exist already. */
#ifndef WF_CAPTURE_SNAPSHOT_H
#define WF_CAPTURE_SNAPSHOT_H

#include "recorders/pipeline/pipeline.h"
#include "recorders/user/sleepers.h"

struct wf_snapshot {
	struct wf_pipeline *pipeline;
	struct wf_trace *trace;
	const struct wf_target *target;
	bool has_sched;			     /* switches and execs are recorded */
	struct wf_unseen_sleepers *sleepers; /* gets those whose user stacks can be read; or NULL */
};

/* Just after tracing has started. */
WF_MUST_CHECK struct wf_error *wf_snapshot_take(const struct wf_snapshot *snapshot);
/* Names the command and marks it as the target, after an exec that was not recorded. */
void wf_snapshot_command(struct wf_pipeline *pipeline, struct wf_trace *trace,
			 const struct wf_target *target);

#endif
