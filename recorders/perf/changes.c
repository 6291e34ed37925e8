/* Follows mappings, forks and execs, in order of time across the CPUs. */
#include <sys/sysmacros.h>

#include "perf.h"

#define WORD 8
#define BUILD_ID_ROOM 20
/* The kernel reports a loss only with the next record that fits, which may be long after. */
#define LARGEST_CHANGE 4608

static void read_identity(struct wf_cursor *body, bool has_build_id, struct file_identity *identity)
{
	if (has_build_id) {
		size_t size = wf_cursor_uint(body, 1);
		const uint8_t *padding = wf_cursor_take(body, 3 + BUILD_ID_ROOM);

		if (padding)
			identity->build_id =
				wf_build_id_text(padding + 3, WF_MIN(size, BUILD_ID_ROOM));
		return;
	}

	unsigned int major = (unsigned int)wf_cursor_uint(body, sizeof(uint32_t));

	identity->device = makedev(major, (unsigned int)wf_cursor_uint(body, sizeof(uint32_t)));
	identity->inode = wf_cursor_uint(body, WORD);
	wf_cursor_take(body, WORD);
}

static void add_mapping(struct spaces *spaces, struct space *space,
			const struct perf_event_header *record, struct wf_cursor *body)
{
	struct mapping mapping = { .since = wf_perf_time(record),
				   .start = wf_cursor_uint(body, WORD) };
	struct file_identity identity = { 0 };

	mapping.end = mapping.start + wf_cursor_uint(body, WORD);
	mapping.offset = wf_cursor_uint(body, WORD);
	read_identity(body, record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID, &identity);
	wf_cursor_take(body, 2 * sizeof(uint32_t));
	identity.path = wf_cursor_string(body);
	wf_spaces_map(spaces, space, mapping, &identity);
	/* At once, since the process may end or its file be replaced. */
	if (space->mappings.count)
		wf_spaces_open(spaces, space, &space->mappings.items[space->mappings.count - 1]);
}

static void apply(struct spaces *spaces, const struct perf_event_header *record)
{
	struct wf_cursor body = wf_record_body(record);
	int32_t pid = (int32_t)wf_cursor_uint(&body, sizeof(int32_t));
	int32_t second = (int32_t)wf_cursor_uint(&body, sizeof(int32_t));
	uint64_t time = wf_perf_time(record);
	struct space *space;

	/* Outside our pid namespace, a process has no number. */
	if (pid <= 0)
		return;
	if (record->type == PERF_RECORD_FORK && pid != second)
		wf_spaces_fork(spaces, second, pid, time);
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		wf_spaces_begin(spaces, pid, time);
	else if (record->type == PERF_RECORD_MMAP2 &&
		 (space = wf_spaces_find(spaces, pid, UINT64_MAX)))
		add_mapping(spaces, space, record, &body);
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
		wf_perf_look_at_all(perf);
	}
}

wf_stack wf_perf_user_stack(struct perf *perf, const struct raw_stack *raw)
{
	if (raw->time >= perf->changes_known_until)
		wf_perf_read_changes(perf);
	perf->lost += raw->depth && raw->time < perf->resolver.spaces.known_since;
	return wf_resolver_stack(&perf->resolver, raw);
}
