/* Brings perf's records of mappings, forks and execs to the unwinder. */
#include "records.h"

static void add_mapping(struct wf_spaces *spaces, const struct wf_perf_change *change)
{
	struct wf_space *space = wf_spaces_find(spaces, change->pid, UINT64_MAX);

	if (!space)
		return;
	wf_spaces_map(spaces, space, change->mapping, &change->identity);
	if (!space->mappings.count)
		return;

	struct wf_mapping *added = &space->mappings.items[space->mappings.count - 1];

	/* At once, since the process may end or its file be replaced. */
	if (added->kind == MAPPING_ANONYMOUS && *change->identity.path != '[')
		wf_space_follow_jit(spaces, space);
	else
		wf_spaces_open(spaces, space, added);
}

/* A map that is written at the exit may be deleted soon after. */
static void end_thread(struct wf_spaces *spaces, int32_t tid)
{
	struct wf_space *space = wf_spaces_find(spaces, tid, UINT64_MAX);

	if (space && space->jit)
		wf_jit_update(&spaces->jits, space->jit);
}

void wf_perf_apply_change(struct wf_spaces *spaces, const struct perf_event_header *record)
{
	struct wf_perf_change change;

	if (record->type == PERF_RECORD_EXIT)
		end_thread(spaces, wf_perf_exited_thread(record));
	/* Outside our pid namespace, a process has no number. */
	if (!wf_perf_parse_change(record, &change) || change.pid <= 0)
		return;
	if (change.kind == WF_CHANGE_FORK)
		wf_spaces_fork(spaces, change.parent, change.pid, change.time);
	else if (change.kind == WF_CHANGE_EXEC)
		wf_spaces_begin(spaces, change.pid, change.time);
	else
		add_mapping(spaces, &change);
}
