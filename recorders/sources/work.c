/* The items of the kernel's work queues. */
#include "recorder.h"

static const struct wf_optional_events groups[] = {
	{ "each kworker's item, and who queued it",
	  "CONFIG_EVENT_TRACING",
	  .tracepoints = {
		  { "workqueue", "workqueue_queue_work", .stack = false },
		  { "workqueue", "workqueue_execute_start", .stack = false },
	  },
	  .is_of_kworkers = true },
};

static struct wf_error *arm(const struct wf_recorder_setup *setup, void *state,
			    struct wf_tracepoints *wanted)
{
	wf_want_optional(setup, groups, WF_COUNT(groups), wanted);
	return NULL;
}

static void diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup)
{
	wf_diagnose_optional(setup, "work", groups, WF_COUNT(groups), checkup);
}

const struct wf_recorder wf_recorder_work = {
	.name = "work",
	.arm = arm,
	.diagnose = diagnose,
};
