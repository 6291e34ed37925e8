/* Follows mappings, forks and execs, in order of time across the CPUs. */
#include "perf.h"

/* The kernel reports a loss only with the next record that fits, which may be long after. */
#define LARGEST_CHANGE 4608

static void add_mapping(struct spaces *spaces, const struct perf_change *change)
{
	struct space *space = wf_spaces_find(spaces, change->pid, UINT64_MAX);

	if (!space)
		return;
	wf_spaces_map(spaces, space, change->mapping, &change->identity);
	/* At once, since the process may end or its file be replaced. */
	if (space->mappings.count)
		wf_spaces_open(spaces, space, &space->mappings.items[space->mappings.count - 1]);
}

static void apply(struct spaces *spaces, const struct perf_event_header *record)
{
	struct perf_change change;

	/* Outside our pid namespace, a process has no number. */
	if (!wf_perf_parse_change(record, &change) || change.pid <= 0)
		return;
	if (change.kind == CHANGE_FORK)
		wf_spaces_fork(spaces, change.parent, change.pid, change.time);
	else if (change.kind == CHANGE_EXEC)
		wf_spaces_begin(spaces, change.pid, change.time);
	else
		add_mapping(spaces, &change);
}

void wf_perf_look_at_all(struct perf *perf)
{
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };

	wf_capture_processes(perf->capture, &pids);
	wf_vec_for_each(pid, &pids)
		wf_spaces_look(&perf->resolver.spaces, *pid);
}

static struct ring *earliest_ring(struct perf *perf, uint64_t before)
{
	struct ring *earliest = NULL;

	wf_vec_for_each(cpu, &perf->cpus) {
		struct ring *ring = &cpu->rings[RING_CHANGES];
		const struct perf_event_header *record = wf_ring_at(ring, ring->tail);

		if (record && wf_perf_time(record) < before) {
			earliest = ring;
			before = wf_perf_time(record);
		}
	}
	return earliest;
}

void wf_perf_read_changes(struct perf *perf)
{
	uint64_t now = wf_capture_now(perf->capture);
	bool overflowed = false;

	wf_vec_for_each(cpu, &perf->cpus) {
		struct ring *ring = &cpu->rings[RING_CHANGES];

		wf_ring_sync(ring);
		overflowed |=
			ring->control && ring->head - ring->tail + LARGEST_CHANGE > ring->size;
	}
	for (struct ring *ring; (ring = earliest_ring(perf, now));) {
		const struct perf_event_header *record = wf_ring_at(ring, ring->tail);

		if (!record)
			break;
		overflowed |= wf_perf_lost(record) != 0;
		if (!overflowed)
			apply(&perf->resolver.spaces, record);
		ring->tail += record->size;
	}
	wf_vec_for_each(cpu, &perf->cpus)
		wf_ring_sync(&cpu->rings[RING_CHANGES]);
	perf->changes_known_until = now;
	if (overflowed) {
		wf_spaces_forget(&perf->resolver.spaces);
		perf->forgot_for_new_cpu = false;
		wf_perf_look_at_all(perf);
	}
}

wf_stack wf_perf_user_stack(struct perf *perf, const struct raw_stack *raw)
{
	if (raw->time >= perf->changes_known_until)
		wf_perf_read_changes(perf);
	perf->lost += raw->depth && !perf->forgot_for_new_cpu &&
		      raw->time < perf->resolver.spaces.known_since;
	return wf_resolver_stack(&perf->resolver, raw);
}
