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

const struct wf_recorder wf_recorder_work = {
	.name = "work",
	.groups = groups,
	.group_count = WF_COUNT(groups),
};
