/* Switches and wakings with their stacks, and the births, names and deaths of threads. */
#include "recorder.h"

/* sched_wakeup is left out: it would add 7% to the cost, and sched_waking says more. */
static const struct wf_tracepoint tracepoints[] = {
	{ "sched", "sched_switch", .stack = true, .user_stack = true, .sparing = WF_SPARE_SWITCH },
	{ "sched", "sched_waking", .stack = true, .user_stack = true, .sparing = WF_SPARE_WAKING },
	{ "task", "task_newtask", .stack = false },
	{ "task", "task_rename", .stack = false },
	{ "sched", "sched_process_exec", .stack = false },
	{ "sched", "sched_process_exit", .stack = false },
};

static struct wf_error *check_kernel(const struct wf_recorder_setup *setup)
{
	for (size_t i = 0; i < WF_COUNT(tracepoints); i++)
		if (!wf_tracer_has_event(setup->tracer, tracepoints[i].system,
					 tracepoints[i].event))
			return wf_fail(WF_ERR_UNSUPPORTED,
				       "there is no event %s; it needs Linux 4.4 with "
				       "CONFIG_EVENT_TRACING",
				       tracepoints[i].event);
	return NULL;
}

static struct wf_error *arm(const struct wf_recorder_setup *setup, void *state,
			    struct wf_tracepoints *wanted)
{
	WF_TRY(check_kernel(setup));
	wf_trace_set_number(setup->trace, "sched", 1);
	for (size_t i = 0; i < WF_COUNT(tracepoints); i++)
		wf_vec_push(wanted, tracepoints[i]);
	return NULL;
}

static void diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup)
{
	struct wf_error *error = check_kernel(setup);

	wf_report(checkup, "sched", !error, "%s",
		  error ? error->message : "switches, wakings, fork, exec, rename and exit");
	wf_error_free(error);
}

const struct wf_recorder wf_recorder_sched = {
	.name = "sched",
	.arm = arm,
	.diagnose = diagnose,
};
