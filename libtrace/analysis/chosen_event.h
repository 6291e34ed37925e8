/* --event: makes each occurrence of one event a sample, in place of the trace's own samples. */
#ifndef WF_ANALYSIS_CHOSEN_EVENT_H
#define WF_ANALYSIS_CHOSEN_EVENT_H

#include <wakeflame/trace.h>

/* Set the first three members, and leave the rest zero. */
struct wf_chosen_event {
	const char *name;
	struct wf_trace *trace;
	struct wf_event_sink sink;
	bool has_started;
	/*
	 * An input that knows its events by name says so with the fact `sampled_event`. It then
	 * gives the samples itself, or marks the records with WF_FLAG_CHOSEN.
	 */
	bool is_inputs_choice;
	const struct wf_decoder *decoder;
	uint64_t samples;
};

/* A sink, whose context is the struct. */
WF_MUST_CHECK struct wf_error *wf_chosen_event_take(void *context, const struct wf_event *event);
/* After the last event. */
WF_MUST_CHECK struct wf_error *wf_chosen_event_check(const struct wf_chosen_event *chosen);

#endif
