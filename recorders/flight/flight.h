/*
 * The last stage of a flight recording: keeps the newest events in memory, and writes them as a
 * whole file, a dump, on request.
 */
#ifndef WF_FLIGHT_FLIGHT_H
#define WF_FLIGHT_FLIGHT_H

#include "recorders/common/options.h"
#include "recorders/pipeline/stage.h"

#define WF_DUMP_CUT_SHORT_WARNING \
	"the flight recorder's memory held less than --last; give it more with --memory"

struct wf_dump {
	char summary[320]; /* what it covers, and why it was written */
	uint64_t bytes;
	bool cut_short;
};

struct wf_flight;

/* Destroying its stage frees it. Do that for any `*result`, even if this fails. */
WF_MUST_CHECK struct wf_error *wf_flight_open(struct wf_trace *trace, const struct wf_clock *clock,
					      const struct wf_flight_options *options,
					      struct wf_flight **result);
struct wf_final_stage *wf_flight_stage(struct wf_flight *flight);
/* Once the clock has its start. */
void wf_flight_begin(struct wf_flight *flight);

/* A dump becomes due once the events up to its cause have been drained. */
void wf_flight_request_dump(struct wf_flight *flight, const char *reason);
bool wf_flight_dump_is_due(const struct wf_flight *flight);
/* A failure of `out` does the recording no harm. */
WF_MUST_CHECK struct wf_error *wf_flight_dump(struct wf_flight *flight, struct wf_byte_sink out,
					      struct wf_dump *dump);
void wf_flight_forget_request(struct wf_flight *flight);

#endif
