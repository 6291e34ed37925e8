/* Each block request, and who dirtied the files that are written back. */
#include "recorder.h"

static const struct wf_optional_events groups[] = {
	{ "whose requests each disk serves",
	  "CONFIG_BLOCK",
	  .tracepoints = {
		  { "block", "block_getrq", .stack = false },
		  { "block", "block_rq_issue", .stack = false },
		  { "block", "block_rq_complete", .stack = false },
	  } },
	{ "whose files are written back",
	  "Linux 4.0",
	  .tracepoints = {
		  { "writeback", "writeback_dirty_inode_enqueue", .stack = false },
		  { "writeback", "writeback_single_inode_start", .stack = false },
	  },
	  .is_of_kworkers = true },
};

const struct wf_recorder wf_recorder_block = {
	.name = "block",
	.groups = groups,
	.group_count = WF_COUNT(groups),
};
