/*
 * Finds the user stack of an ftrace event. The followed tracepoints run with interrupts off and
 * call perf first, so a CPU goes stack 1, event 1, stack 2, event 2: an event's stack is stamped
 * no earlier than the event before it and no later than itself. Either side can lose any of them,
 * and a coarse clock makes ties, so a stack must also name the same threads.
 */
#include "perf.h"

#define LARGEST_RECORD_HEAD 2048

static void refresh(struct perf *perf, struct perf_cpu *cpu)
{
	struct ring *ring = &cpu->rings[RING_STACKS];
	uint64_t kernels_tail = ring->control ? ring->control->data_tail : 0;

	wf_ring_sync(ring);
	cpu->join.overflowed |=
		ring->control &&
		ring->head - kernels_tail + LARGEST_RECORD_HEAD + perf->small_copy > ring->size;
}

static void consume(struct perf *perf, struct perf_cpu *cpu, const struct perf_event_header *record)
{
	perf->lost += wf_perf_lost(record);
	cpu->join.after_loss |= record->type == PERF_RECORD_LOST;
	cpu->join.overflowed &= record->type != PERF_RECORD_LOST;
	cpu->rings[RING_STACKS].tail += record->size;
}

/* Returns the first sample from `time` on, or NULL. */
static const struct perf_event_header *skip_switches(struct perf *perf, struct perf_cpu *cpu,
						     uint64_t time)
{
	struct ring *ring = &cpu->rings[RING_SWITCHES];
	const struct perf_event_header *record;

	if (ring->tail == ring->head)
		wf_ring_sync(ring);
	while ((record = wf_ring_at(ring, ring->tail))) {
		bool is_sample = record->type == PERF_RECORD_SAMPLE;

		/* The kernel tells of a loss with the first record after it. */
		if (is_sample && cpu->join.switches_from == UINT64_MAX)
			cpu->join.switches_from = wf_perf_time(record) + 1;
		if (is_sample && wf_perf_time(record) >= time)
			break;
		if (record->type == PERF_RECORD_LOST)
			cpu->join.switches_from = UINT64_MAX;
		perf->lost += wf_perf_lost(record);
		ring->tail += record->size;
		if (ring->tail == ring->head)
			wf_ring_sync(ring);
	}
	return record;
}

/* These stacks are taken just after ftrace's event, and before any other thread runs there. */
bool wf_perf_join_switch(struct perf *perf, struct perf_cpu *cpu, const struct wf_event *event,
			 struct wf_perf_sample *sample)
{
	const struct perf_event_header *record = skip_switches(perf, cpu, event->time);

	if (!record || event->time < cpu->join.switches_from ||
	    !wf_perf_parse_sample(record, false, perf->max_depth, sample) ||
	    sample->tid != event->tid)
		return false;
	cpu->rings[RING_SWITCHES].tail += record->size;
	return sample->user.depth;
}

void wf_perf_skip(struct perf *perf, struct perf_cpu *cpu, uint64_t time)
{
	struct ring *ring = &cpu->rings[RING_STACKS];

	refresh(perf, cpu);
	for (const struct perf_event_header *record;
	     (record = wf_ring_at(ring, ring->tail)) && wf_perf_time(record) < time;)
		consume(perf, cpu, record);
	refresh(perf, cpu);
	skip_switches(perf, cpu, time);
	wf_ring_sync(&cpu->rings[RING_SWITCHES]);
}

static bool describes(struct perf *perf, const struct perf_event_header *record,
		      const struct wf_event *event, struct wf_perf_sample *sample)
{
	struct wf_event told;

	return wf_perf_parse_sample(record, true, perf->max_depth, sample) &&
	       wf_ftrace_identify(perf->setup.tracer->decoder, sample->tracepoint.at,
				  wf_cursor_left(&sample->tracepoint), &told) &&
	       told.type == event->type && told.tid == event->tid && told.other == event->other;
}

bool wf_perf_join(struct perf *perf, struct perf_cpu *cpu, const struct wf_event *event,
		  struct wf_perf_sample *sample)
{
	struct ring *ring = &cpu->rings[RING_STACKS];
	uint64_t not_before = cpu->join.not_before;
	struct wf_perf_sample spare;
	/* A skipped event may still have a record, which must be consumed to reach later ones. */
	bool skipped = event->flags & WF_FLAG_STACK_SKIPPED;
	bool found = false, has_stack = false;

	cpu->join.not_before = WF_MAX(not_before, event->time);
	/* The ring's head is shared with the kernel and slow to read, so read it only if needed. */
	if (event->time >= cpu->join.known_until) {
		cpu->join.known_until = wf_clock_now(perf->setup.clock);
		refresh(perf, cpu);
	}
	/* Only one record in a lap wraps around, so the copy that `sample` may point into stays. */
	for (const struct perf_event_header *record; (record = wf_ring_at(ring, ring->tail));
	     consume(perf, cpu, record)) {
		uint64_t time = wf_perf_time(record);
		/* A tie may be a later event's stack, if this one's has been lost or found. */
		bool tied = time == event->time;

		if (record->type != PERF_RECORD_SAMPLE || time < not_before)
			continue;
		if (time > event->time || (tied && cpu->join.after_loss))
			break;

		/* The first is parsed in place, since there is seldom a second. */
		struct wf_perf_sample *candidate = has_stack ? &spare : sample;

		if (!describes(perf, record, event, candidate)) {
			if (tied)
				break;
			continue;
		}
		if (tied && found && candidate->user.depth)
			break;
		/* With --only, the woken thread's event tells of a waking again, with no stack. */
		if (has_stack && spare.user.depth)
			*sample = spare;
		has_stack = sample->user.depth;
		found = true;
		cpu->join.after_loss = false;
	}
	perf->has_missed_records |= !found && !skipped;
	return has_stack && !skipped;
}
