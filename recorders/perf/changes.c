/* Follows mappings, forks and execs, in order of time across the CPUs. */
#include "perf.h"

/* The kernel reports a loss only with the next record that fits, which may be long after. */
#define LARGEST_CHANGE 4608

void wf_perf_look_at_all(struct perf *perf)
{
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };

	wf_target_traced_processes(perf->setup.target, &pids);
	wf_vec_for_each(pid, &pids)
		wf_live_code_look(&perf->code, *pid);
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

/* For dropped.c. */
static void note_exit(struct perf *perf, const struct perf_event_header *record)
{
	int32_t tid = perf->setup.options->only ? wf_perf_exited_thread(record) : 0;

	/* An exec makes its thread the leader, and only a leader's id has a space. */
	if (tid > 0 && wf_spaces_find(&perf->resolver.spaces, tid, UINT64_MAX))
		wf_vec_push(&perf->exits, (struct perf_exit){ tid, wf_perf_time(record) });
}

static bool is_exec(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
}

void wf_perf_read_changes(struct perf *perf)
{
	uint64_t now = wf_clock_now(perf->setup.clock);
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
			wf_perf_apply_change(&perf->resolver.spaces, record);
		note_exit(perf, record);
		if (is_exec(record))
			perf->exec_read_at = wf_monotonic_time();
		if ((is_exec(record) || record->type == PERF_RECORD_FORK) && perf->user.watcher)
			perf->user.watcher->note_new_thread(perf->user.watcher,
							    wf_perf_time(record));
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
