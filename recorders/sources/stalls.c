/* Where the kernel makes a writer or an allocator wait. */
#include "recorder.h"

static const struct wf_optional_events groups[] = {
	{ "the commits of ext4's journal",
	  "CONFIG_JBD2, or 'modprobe jbd2'",
	  .tracepoints = {
		  { "jbd2", "jbd2_start_commit", .stack = false },
	  } },
	{ "pauses for dirty pages",
	  "CONFIG_BLOCK",
	  .tracepoints = {
		  { "writeback", "balance_dirty_pages", .filter = "pause > 0" },
	  } },
	{ "direct reclaim",
	  "CONFIG_MMU",
	  .tracepoints = {
		  { "vmscan", "mm_vmscan_direct_reclaim_begin", .stack = false },
		  { "vmscan", "mm_vmscan_direct_reclaim_end", .stack = false },
	  } },
	{ "reclaim at a cgroup's limit",
	  "CONFIG_MEMCG",
	  .tracepoints = {
		  { "vmscan", "mm_vmscan_memcg_reclaim_begin", .stack = false },
		  { "vmscan", "mm_vmscan_memcg_reclaim_end", .stack = false },
	  } },
};

const struct wf_recorder wf_recorder_stalls = {
	.name = "stalls",
	.groups = groups,
	.group_count = WF_COUNT(groups),
};
