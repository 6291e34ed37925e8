/* Gives a short stack its outer frames, from a large copy of itself or of its like. */
#include "perf.h"

#define MOST_COMPLETIONS_MEMORY (4 << 20)
#define LEAST_MEMORY_TO_COLLECT (64 << 10)
#define MEMORY_OF_A_GUESS WF_SECOND

static void learn_from(struct perf *perf, struct perf_cpu *cpu)
{
	struct ring *ring = &cpu->rings[RING_DEEP];
	struct wf_perf_sample sample;

	wf_ring_sync(ring);
	for (const struct perf_event_header *record; (record = wf_ring_at(ring, ring->tail));
	     ring->tail += record->size) {
		perf->deep.allowance.tally.copies +=
			(record->size > perf->deep.copy_size) + wf_perf_lost(record);
		if (!wf_perf_parse_sample(record, false, perf->max_depth, &sample) ||
		    !sample.user.depth)
			continue;
		wf_perf_know_changes_until(perf, sample.user.time);

		struct wf_sighting sighting =
			wf_completions_learn(&perf->deep.completions, &perf->resolver, &sample.user,
					     perf->small_copy, WF_PERF_SMALL_COPY_LACKS);

		if (sighting.ran_out && wf_cursor_left(&sample.user.memory) < perf->deep.copy_size)
			wf_sleepers_note_gap(&perf->user.sleepers, sample.tid, &sample.user);
		if (sighting.walk)
			wf_vec_push(&cpu->deep_copies,
				    (struct deep_copy){ sample.user.time, sample.tid, sighting });
	}
	wf_ring_sync(ring);
}

/* Like the small copy, it was taken after the CPU's previous event and before this one. */
static const struct deep_copy *own_copy(struct deep_copies *copies, const struct wf_event *event,
					const struct short_stack *known)
{
	for (; copies->next < copies->count; copies->next++) {
		const struct deep_copy *copy = &copies->items[copies->next];

		if (copy->time > event->time)
			return NULL;
		if (copy->time >= known->not_before && copy->tid == known->sample->tid &&
		    copy->sighting.hash == known->resolved.hash)
			return &copies->items[copies->next++];
	}
	return NULL;
}

bool wf_perf_complete(struct perf *perf, struct perf_cpu *cpu, struct wf_event *event,
		      const struct short_stack *known)
{
	const struct wf_raw_stack *raw = &known->sample->user;
	struct deep *deep = &perf->deep;
	struct view view;

	/* Copies from after the event count too, so that a change of caller is noticed in time. */
	if (event->time >= deep->known_until) {
		deep->known_until = wf_clock_now(perf->setup.clock);
		wf_vec_for_each(each, &perf->cpus)
			learn_from(perf, each);
	}
	deep->allowance.tally.short_stacks++;
	if (!wf_resolver_view(&perf->resolver, raw->pid, raw->time, &view))
		return false;

	const struct deep_copy *own = own_copy(&cpu->deep_copies, event, known);
	wf_stack whole = own ? wf_completions_stack(&deep->completions, &view, own->sighting)
			     : wf_completions_guess(&deep->completions, &view, &known->resolved);

	deep->last_guess = own ? deep->last_guess : event->time;
	deep->allowance.tally.unexplained += !whole;
	event->user_stack = whole ? whole : event->user_stack;
	event->flags |= whole && !own ? WF_FLAG_CALLERS_INFERRED : 0;
	return own && !own->sighting.ran_out;
}

/* Returns the first sample from `time` on, or NULL. */
static const struct perf_event_header *skip_until(struct ring *ring, uint64_t time)
{
	const struct perf_event_header *record;

	wf_ring_sync(ring);
	while ((record = wf_ring_at(ring, ring->tail)) &&
	       (record->type != PERF_RECORD_SAMPLE || wf_perf_time(record) < time))
		ring->tail += record->size;
	return record;
}

struct wf_resolved wf_perf_deep_tick(struct perf *perf, struct perf_cpu *cpu,
				     const struct wf_event *event, const struct short_stack *known)
{
	struct ring *ring = &cpu->rings[RING_DEEP_TICKS];
	const struct wf_raw_stack *small = &known->sample->user;
	struct wf_perf_sample large;

	for (const struct perf_event_header *record;
	     (record = skip_until(ring, known->not_before)) &&
	     wf_perf_time(record) <= event->time;) {
		ring->tail += record->size;
		if (!wf_perf_parse_sample(record, false, perf->max_depth, &large) ||
		    large.tid != known->sample->tid || !large.user.depth ||
		    large.user.chain[0] != small->chain[0] ||
		    large.user.registers.sp != small->registers.sp)
			continue;

		struct wf_resolved resolved = wf_perf_user_stack(perf, &large.user);
		struct view view;

		/* Ticks land where preemptions do. */
		if (perf->deep.last_guess + MEMORY_OF_A_GUESS > event->time &&
		    wf_resolver_view(&perf->resolver, small->pid, small->time, &view))
			wf_callers_learn(&perf->deep.completions.callers, &view, &resolved);
		if (resolved.ran_out && wf_cursor_left(&large.user.memory) < perf->tick_copy)
			wf_sleepers_note_gap(&perf->user.sleepers, large.tid, &large.user);
		return resolved;
	}
	return (struct wf_resolved){ 0 };
}

/* Each record lies on a page of its own, so their times are read only if the ring is filling. */
static uint64_t skip_to_mark(struct ring *ring, struct ring_mark *mark, uint64_t time,
			     const struct wf_clock *clock)
{
	uint64_t tail = ring->tail;

	if (!ring->control)
		return 0;
	if (mark->time <= time)
		ring->tail = WF_MAX(tail, mark->head);
	wf_ring_sync(ring);
	if (mark->time <= time)
		*mark = (struct ring_mark){ wf_clock_now(clock), ring->head };
	if (ring->head - ring->tail > ring->size / 2) {
		skip_until(ring, time);
		wf_ring_sync(ring);
	}
	return ring->tail - tail;
}

static void skip_copies(struct deep_copies *copies, uint64_t time)
{
	while (copies->next < copies->count && copies->items[copies->next].time < time)
		copies->next++;
	copies->count -= copies->next;
	if (copies->next)
		memmove(copies->items, copies->items + copies->next,
			copies->count * sizeof(*copies->items));
	copies->next = 0;
}

/* Every short process leaves something. Waiting for the memory to double keeps the cost linear. */
static void forget_ended_processes(struct perf *perf)
{
	struct deep *deep = &perf->deep;
	WF_SCOPED(wf_pool_free) struct wf_pool old = { 0 };

	if (wf_completions_memory(&deep->completions) <
	    WF_MAX(2 * deep->memory_when_collected, LEAST_MEMORY_TO_COLLECT))
		return;
	wf_completions_collect(&deep->completions, &perf->resolver.spaces, &old);
	wf_vec_for_each(cpu, &perf->cpus)
		wf_vec_for_each(copy, &cpu->deep_copies)
			copy->sighting.walk =
				wf_completions_adopt(&deep->completions, &old, copy->sighting.walk);
	deep->memory_when_collected = wf_completions_memory(&deep->completions);
}

void wf_perf_skip_deep(struct perf *perf, uint64_t horizon)
{
	forget_ended_processes(perf);

	bool starts_afresh =
		wf_completions_memory(&perf->deep.completions) > MOST_COMPLETIONS_MEMORY;

	wf_vec_for_each(cpu, &perf->cpus) {
		/* The horizon can lag by more than a ring holds, and a full ring wakes nobody. */
		uint64_t time = WF_MAX(horizon, cpu->join.not_before);
		uint64_t skipped = skip_to_mark(&cpu->rings[RING_DEEP], &cpu->deep_mark, time,
						perf->setup.clock);

		perf->deep.allowance.tally.copies += skipped / WF_MAX(perf->deep.copy_size, 1);
		skip_to_mark(&cpu->rings[RING_DEEP_TICKS], &cpu->ticks_mark, time,
			     perf->setup.clock);
		skip_copies(&cpu->deep_copies, time);
		if (starts_afresh)
			cpu->deep_copies.count = 0;
	}
	if (starts_afresh) {
		wf_completions_free(&perf->deep.completions);
		perf->deep.memory_when_collected = 0;
	}
}
