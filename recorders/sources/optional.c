/* Groups of tracepoints that a kernel may lack. */
#include "recorder.h"

#define for_each_tracepoint(each, group)                              \
	for (const struct wf_tracepoint *each = (group)->tracepoints; \
	     each < (group)->tracepoints + WF_COUNT((group)->tracepoints) && *each->event; each++)

static bool has_all(const struct wf_tracer *tracer, const struct wf_optional_events *group)
{
	for_each_tracepoint(each, group)
		if (!wf_tracer_has_event(tracer, each->system, each->event))
			return false;
	return true;
}

void wf_want_optional(const struct wf_recorder_setup *setup, const struct wf_recorder *recorder,
		      struct wf_tracepoints *wanted)
{
	for (size_t i = 0; setup->has_sched && i < recorder->group_count; i++) {
		const struct wf_optional_events *group = &recorder->groups[i];

		if (!has_all(setup->tracer, group) ||
		    (group->is_of_kworkers && setup->options->only))
			continue;
		for_each_tracepoint(each, group)
			if (wf_vec_push(wanted, *each))
				wanted->items[wanted->count - 1].is_optional = true;
	}
}

void wf_diagnose_optional(const struct wf_recorder_setup *setup, const struct wf_recorder *recorder,
			  const struct wf_checkup *checkup)
{
	for (size_t i = 0; i < recorder->group_count; i++) {
		const struct wf_optional_events *group = &recorder->groups[i];

		if (has_all(setup->tracer, group))
			wf_report(checkup, recorder->name, true, "%s", group->gives);
		else
			wf_report(checkup, recorder->name, false, "cannot show %s; needs %s",
				  group->gives, group->needs);
	}
}
