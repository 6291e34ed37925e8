/* The pair of tracepoints around an interrupt handler. */
#include "recorder.h"

void wf_want_handler(const struct wf_tracer *tracer, const char *system, const char *stem,
		     struct wf_tracepoints *wanted)
{
	struct wf_tracepoint entry = { .stack = true, .sparing = WF_SPARE_HANDLER }, leave = { 0 };

	snprintf(entry.system, sizeof(entry.system), "%s", system);
	snprintf(leave.system, sizeof(leave.system), "%s", system);
	snprintf(entry.event, sizeof(entry.event), "%s_entry", stem);
	snprintf(leave.event, sizeof(leave.event), "%s_exit", stem);
	if (!wf_tracer_has_event(tracer, system, entry.event))
		return;
	wf_vec_push(wanted, entry);
	wf_vec_push(wanted, leave);
}
