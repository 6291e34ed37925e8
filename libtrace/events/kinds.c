#include "kinds.h"

#define STACK WF_KIND_HAS_STACK
#define HANDLER WF_KIND_IS_HANDLER

const struct wf_event_kind wf_event_kinds[UINT8_MAX + 1] = {
	[WF_EVENT_OTHER] = { "other", .other_name = "event" },
	[WF_EVENT_SWITCH] = { "switch", STACK, .other = "next", "next_name" },
	[WF_EVENT_WAKING] = { "waking", STACK, .other = "woken", "woken_name" },
	[WF_EVENT_SAMPLE] = { "sample", .traits = STACK },
	[WF_EVENT_IRQ_ENTRY] = { "irq_entry", STACK | HANDLER, .other = "number", "handler" },
	[WF_EVENT_IRQ_EXIT] = { "irq_exit", HANDLER, .other = "number" },
	[WF_EVENT_FORK] = { "fork", .other = "child", "child_name" },
	[WF_EVENT_EXEC] = { "exec", .other = "old_tid", "file" },
	[WF_EVENT_RENAME] = { "rename", .other = "renamed", "new_name" },
	[WF_EVENT_EXIT] = { .name = "exit" },
	[WF_EVENT_MARKER] = { "marker", .other_name = "text" },
	[WF_EVENT_WAKEUP] = { "wakeup", STACK, .other = "woken", "woken_name" },
	[WF_EVENT_BLOCK_ISSUE] = { "block_issue",
				   STACK | WF_KIND_ON_DEVICE,
				   .other = "device",
				   "operation",
				   "sector",
				   { "sectors" } },

	[WF_EVENT_EDGE] = { .name = "edge" },
	[WF_EVENT_GAP_START] = { "gap_start", .value = "lost" },
	[WF_EVENT_GAP_END] = { .name = "gap_end" },
	[WF_EVENT_LOSS] = { "loss", .value = "lost" },
	[WF_EVENT_THREAD] = { "thread", .other = "pid" },
	[WF_EVENT_TARGET] = { .name = "target" },
	[WF_EVENT_STEAL] = { "steal", .other = "vcpu", .value = "ns" },
	[WF_EVENT_CHANNEL] = { "channel", .other = "irq", "kind" },
	[WF_EVENT_SLEEPER] = { .name = "sleeper" },
	[WF_EVENT_ARGUMENTS] = { "arguments", .other_name = "all", .own_name = "subject" },
};
