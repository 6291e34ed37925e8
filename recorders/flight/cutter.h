/*
 * What the flight recorder and a rotating recording share: a last stage that writes its events in
 * order of time. It can therefore cut them at any time, and tell a reader who starts there what
 * each thread is doing.
 */
#ifndef WF_FLIGHT_CUTTER_H
#define WF_FLIGHT_CUTTER_H

#include "libtrace/events/merge.h"
#include "libtrace/timeline/live.h"
#include "recorders/pipeline/stage.h"

/* Its owner's state starts with this. */
struct wf_cutter {
	struct wf_final_stage final;
	struct wf_trace *trace;
	const struct wf_clock *clock;
	struct wf_merge merge;
	uint64_t now; /* all earlier events have been written */

	/* What it repeats after a cut. */
	struct wf_timeline *timeline;
	WF_VEC(struct wf_event) standing;
	int32_t first_target;
};

/* Fills in the stage's `take`. Free it even if this fails. */
WF_MUST_CHECK struct wf_error *wf_cutter_open(struct wf_cutter *cutter, struct wf_trace *trace,
					      const struct wf_clock *clock,
					      const struct wf_observer *observer,
					      struct wf_byte_sink out);
void wf_cutter_free(struct wf_cutter *cutter);

WF_MUST_CHECK struct wf_error *wf_cutter_write_until(struct wf_cutter *cutter, uint64_t time);
/* Without an edge, a file would seem to end at its last event. */
void wf_cutter_write_edge(struct wf_cutter *cutter, uint64_t time);
/* After a cut: writes an edge, and all that is known of the present. */
void wf_cutter_restate(struct wf_cutter *cutter);
void wf_cutter_renumber(struct wf_stage *stage, const struct wf_trace *old);

#endif
