#include "kinds.h"

#define STACK WF_KIND_HAS_STACK
#define HANDLER WF_KIND_IS_HANDLER
#define ADDRESS WF_KIND_HAS_ADDRESS
#define DEVICE WF_KIND_ON_DEVICE
#define RESOURCE WF_KIND_OF_RESOURCE
#define REQUEST                                   \
	.other = "device", "operation", "sector", \
	{                                         \
		"sectors"                         \
	}

const struct wf_event_kind wf_event_kinds[UINT8_MAX + 1] = {
	[WF_EVENT_OTHER] = { "other", .other_name = "event" },
	[WF_EVENT_SWITCH] = { "switch", STACK | ADDRESS, .other = "next", "next_name", "futex" },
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
	[WF_EVENT_BLOCK_ISSUE] = { "block_issue", RESOURCE | STACK | DEVICE, REQUEST },
	[WF_EVENT_BLOCK_SUBMIT] = { "block_submit", RESOURCE | DEVICE, REQUEST },
	[WF_EVENT_BLOCK_DONE] = { "block_done", RESOURCE | DEVICE, REQUEST },
	[WF_EVENT_WORK_QUEUED] = { "work_queued", RESOURCE | ADDRESS, .value = "item" },
	[WF_EVENT_WORK_START] = { "work_start", RESOURCE | ADDRESS, .other_name = "function",
				  "item" },
	[WF_EVENT_JOURNAL_COMMIT] = { "journal_commit", RESOURCE | DEVICE, .other = "device" },
	[WF_EVENT_INODE_DIRTIED] = { "inode_dirtied", RESOURCE | DEVICE, .other = "device",
				     .value = "inode" },
	[WF_EVENT_INODE_WRITEBACK] = { "inode_writeback", RESOURCE, .value = "inode" },
	[WF_EVENT_DIRTY_PAUSE] = { "dirty_pause", .traits = RESOURCE },
	[WF_EVENT_RECLAIM_START] = { "reclaim_start", .traits = RESOURCE },
	[WF_EVENT_RECLAIM_END] = { "reclaim_end", .traits = RESOURCE },
	[WF_EVENT_TCP_SEGMENT] = { "tcp_segment", RESOURCE, .other_name = "peer", "ports",
				   .own_name = "local" },
	[WF_EVENT_TCP_LISTEN] = { "tcp_listen", RESOURCE, .other = "port" },
	[WF_EVENT_PACKET_SENT] = { "packet_sent", RESOURCE | ADDRESS, .value = "packet" },
	[WF_EVENT_PACKET_RECEIVED] = { "packet_received", RESOURCE | ADDRESS, .value = "packet" },
	[WF_EVENT_CGROUP_ATTACH] = { "cgroup_attach", RESOURCE, .other = "moved", "cgroup" },
	[WF_EVENT_QUOTA_TIMER] = { "quota_timer", RESOURCE | ADDRESS, .value = "timer" },
	[WF_EVENT_CLOSE] = { "close", RESOURCE, .value = "descriptor" },
	[WF_EVENT_STEAL_CLOCK] = { "steal_clock", RESOURCE, .value = "ns" },
	[WF_EVENT_BLOCK_REMAP] = { "block_remap",
				   RESOURCE | DEVICE,
				   .other = "device",
				   .value = "sector",
				   { "old_sector", "old_device" } },
	[WF_EVENT_GUEST_ENTRY] = { "guest_entry", RESOURCE, .other = "vcpu" },
	[WF_EVENT_GUEST_EXIT] = { "guest_exit", .traits = RESOURCE },

	[WF_EVENT_EDGE] = { .name = "edge" },
	[WF_EVENT_GAP_START] = { "gap_start", .value = "lost" },
	[WF_EVENT_GAP_END] = { .name = "gap_end" },
	[WF_EVENT_LOSS] = { "loss", .value = "lost" },
	[WF_EVENT_THREAD] = { "thread", .other = "pid", "cgroup" },
	[WF_EVENT_TARGET] = { .name = "target" },
	[WF_EVENT_STEAL] = { "steal", .other = "vcpu", .value = "ns" },
	[WF_EVENT_CHANNEL] = { "channel", .other = "irq", "kind" },
	[WF_EVENT_SLEEPER] = { .name = "sleeper" },
	[WF_EVENT_ARGUMENTS] = { "arguments", .other_name = "all", .own_name = "subject" },
	[WF_EVENT_RESOURCE] = { "resource",
				.other_name = "object",
				"number",
				{ "since" },
				"local" },
	[WF_EVENT_DEVICE] = { "device", DEVICE, .other = "device", "device_name" },
	[WF_EVENT_LISTENER] = { "listener", .other = "port" },
	[WF_EVENT_CGROUP] = { "cgroup", .other_name = "cgroup" },
	[WF_EVENT_THROTTLED] = { "throttled", .other_name = "cgroup", "within" },
	[WF_EVENT_REFILL] = { "refill", .value = "timer" },
	[WF_EVENT_LATE_PACKET] = { "late_packet", ADDRESS, .value = "packet" },
	[WF_EVENT_MEMORY_HIGH] = { "memory_high", .other_name = "cgroup", "within" },
	[WF_EVENT_DOMAIN] = { "domain", .other = "id", "domain_name" },
	[WF_EVENT_TSC] = { "tsc", .value = "cycles", { "at" } },
	[WF_EVENT_SUMMED_WAIT] = { "summed_wait", .value = "ns" },
};
