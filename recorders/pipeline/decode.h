/* The second stage: turns pages into events with their stacks, on one lane for each buffer. */
#ifndef WF_PIPELINE_DECODE_H
#define WF_PIPELINE_DECODE_H

#include "drain.h"
#include "stage.h"

struct wf_decode_tally {
	uint64_t last_switch, last_waking; /* when the latest happened; twins do not count */
};

struct wf_decode;

/* `trace` is the tracer's. NULL without memory. */
struct wf_decode *wf_decode_new(const struct wf_tracer *tracer, struct wf_trace *trace,
				const struct wf_clock *clock);
void wf_decode_free(struct wf_decode *decode);
struct wf_page_sink wf_decode_sink(struct wf_decode *decode);
/* Once the clock has its start, and the stages from `first` on are linked. */
void wf_decode_begin(struct wf_decode *decode, struct wf_stage *first);

/* An event is held back until its stack has come. This gives up on those before `time`. */
WF_MUST_CHECK struct wf_error *wf_decode_release(struct wf_decode *decode, size_t buffer,
						 uint64_t time);
bool wf_decode_holds_events(const struct wf_decode *decode, size_t buffer);
/* Every event before this time has been passed on. `now` is that of the drain. */
uint64_t wf_decode_horizon(const struct wf_decode *decode, const struct wf_drain *drain,
			   uint64_t now);
/* Passes on what is held, and the kernel's final count of lost events. */
WF_MUST_CHECK struct wf_error *wf_decode_finish(struct wf_decode *decode);
void wf_decode_renumber(struct wf_decode *decode, const struct wf_trace *old);

const struct wf_decode_tally *wf_decode_tally(const struct wf_decode *decode);
uint64_t wf_decode_lost(const struct wf_decode *decode);

#endif
