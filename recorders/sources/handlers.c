/* The pair of tracepoints around an interrupt handler. */
#include "recorder.h"

void wf_want_handler(const struct wf_tracer *tracer, const char *system, const char *stem,
		     struct wf_tracepoints *wanted)
{
	/* Changing a filter is slow, so the rare vectors have none. */
	bool can_storm = strcmp(system, "irq") == 0 || wf_starts_with(stem, "call_function") ||
			 strcmp(stem, "reschedule") == 0 || strcmp(stem, "local_timer") == 0;
	struct wf_tracepoint entry = { .stack = true,
				       .sparing = can_storm ? WF_SPARE_HANDLER : WF_SPARE_NONE },
			     leave = { 0 };

	snprintf(entry.system, sizeof(entry.system), "%s", system);
	snprintf(leave.system, sizeof(leave.system), "%s", system);
	snprintf(entry.event, sizeof(entry.event), "%s_entry", stem);
	snprintf(leave.event, sizeof(leave.event), "%s_exit", stem);
	if (!wf_tracer_has_event(tracer, system, entry.event))
		return;
	wf_vec_push(wanted, entry);
	wf_vec_push(wanted, leave);
}
