#include "steal.h"

/* Events that are closer than this are one busy stretch. */
#define SHORTEST_SILENCE (200 * WF_US)
/* Less waits for more, so that a trickle of steal does not cut every span. */
#define SMALLEST_PART (100 * WF_US)
#define FEW_SILENCES 4096

enum use {
	BUSY,
	IDLE,
	UNSEEN, /* by another thread than the target, or in a gap */
};

struct wf_silence {
	uint64_t start, end;
	uint64_t taken;
	uint8_t use;
	bool is_dense; /* it is many short ones */
};

struct wf_traced_row {
	int32_t key;
};

/* The places for steal, the likeliest first. One is filled before the next gets any. */
enum place {
	LATE_TICK,
	LIKELY,
	NOT_BUSY,
	ANYWHERE,
	PLACES,
};

static uint64_t room_in(const struct wf_steal *steal, const struct wf_silence *silence,
			enum place place, bool is_estimated)
{
	uint64_t length = silence->end - silence->start, left = length - silence->taken;

	switch (place) {
	case LATE_TICK:
		/* On average, the CPU was taken half a tick after its last event. */
		return silence->use == BUSY && !silence->is_dense && steal->has_ticks &&
				       length > steal->tick + steal->tick / 8
			       ? length - steal->tick / 2
			       : 0;
	case LIKELY:
		/*
		 * Between two ticks, it was most likely a CPU that was slow to leave its idleness.
		 */
		if (!is_estimated)
			return silence->use == IDLE ? left : 0;
		return (silence->use == IDLE ? WF_MIN(left, steal->tick) : left) / 2;
	case NOT_BUSY:
		/* An idle CPU loses time only as it wakes, which /proc/stat cannot pin down. */
		return silence->use == BUSY || (is_estimated && !steal->has_ticks) ? 0 : left;
	default:
		return silence->use == BUSY ? left : 0;
	}
}

static uint64_t fill(const struct wf_steal *steal, struct wf_steal_cpu *cpu, enum place place,
		     uint64_t ns, bool is_estimated)
{
	uint64_t room = 0, passed = 0, given = 0;

	wf_vec_for_each(silence, &cpu->silences)
		room += room_in(steal, silence, place, is_estimated);
	ns = WF_MIN(ns, room);
	for (struct wf_silence *silence = cpu->silences.items; given < ns; silence++) {
		uint64_t own = room_in(steal, silence, place, is_estimated);
		uint64_t due = wf_scale(ns, passed += own, room) - given;

		due = WF_MIN(due, own);
		if (due >= WF_MIN(own, SMALLEST_PART) || passed == room) {
			silence->taken += due;
			given += due;
		}
		if (passed == room)
			break;
	}
	return given;
}

static void keep(struct wf_steal_cpu *cpu, struct wf_stolen stolen)
{
	if (cpu->stolen.count) {
		const struct wf_stolen *last = &cpu->stolen.items[cpu->stolen.count - 1];

		stolen.before = last->before + (last->end - last->start);
	}
	wf_vec_push(&cpu->stolen, stolen);
}

static void forget_settled(const struct wf_steal *steal, struct wf_steal_cpu *cpu)
{
	size_t kept = 0;

	wf_vec_for_each(silence, &cpu->silences) {
		silence->start = WF_MAX(silence->start, WF_MIN(steal->settled, silence->end));
		if (silence->start < silence->end)
			cpu->silences.items[kept++] = *silence;
	}
	cpu->silences.count = kept;
}

/* An interrupt is pending when a CPU comes back, so what was taken is at the end of a silence. */
static void place_reading(struct wf_steal *steal, struct wf_steal_cpu *cpu, uint64_t ns,
			  bool is_estimated)
{
	cpu->owed += ns;
	if (cpu->owed >= SMALLEST_PART) {
		forget_settled(steal, cpu);
		for (enum place place = 0; place < PLACES && cpu->owed; place++)
			cpu->owed -= fill(steal, cpu, place, cpu->owed, is_estimated);
		cpu->owed = WF_MIN(cpu->owed, SMALLEST_PART);
	}
	wf_vec_for_each(silence, &cpu->silences) {
		struct wf_stolen stolen = { silence->end - silence->taken, silence->end,
					    .is_estimated = is_estimated };

		if (!silence->taken || silence->use == UNSEEN)
			continue;
		if (!steal->thieves.divide) {
			keep(cpu, stolen);
			continue;
		}
		steal->thieves.divide(steal->thieves.context, (int32_t)(cpu - steal->cpus.items),
				      stolen, &steal->parts);
		wf_vec_for_each(part, &steal->parts)
			keep(cpu, *part);
	}
	cpu->silences.count = 0;
}

static void end_silence(struct wf_steal *steal, struct wf_steal_cpu *cpu, uint64_t time,
			int32_t thread)
{
	struct wf_silence silence = { WF_MAX(cpu->last_event, steal->start), .end = time };

	if (silence.start >= time)
		return;
	cpu->last_event = time;
	silence.is_dense = time - silence.start < SHORTEST_SILENCE;
	if (silence.is_dense && cpu->silences.count) {
		struct wf_silence *last = &cpu->silences.items[cpu->silences.count - 1];

		if (last->is_dense && time - last->start < steal->tick) {
			last->end = time;
			return;
		}
	}
	if (cpu->in_gap || (steal->is_target_only &&
			    (thread != cpu->thread || !wf_table_get(&steal->traced, &thread))))
		silence.use = UNSEEN;
	else
		silence.use = thread || silence.is_dense ? BUSY : IDLE;
	if (cpu->silences.count == cpu->silences.capacity && cpu->silences.count > FEW_SILENCES)
		forget_settled(steal, cpu);
	wf_vec_push(&cpu->silences, silence);
}

static void read_clock(struct wf_steal *steal, struct wf_steal_cpu *cpu, uint64_t clock)
{
	if (cpu->has_clock)
		place_reading(steal, cpu, clock - WF_MIN(clock, cpu->clock), false);
	cpu->silences.count = 0;
	cpu->clock = clock;
	cpu->has_clock = true;
}

/* /proc/stat moves at the CPU's ticks, so the silence that has not ended is the next reading's. */
static void read_sum(struct wf_steal *steal, struct wf_steal_cpu *cpu, const struct wf_event *event)
{
	if (cpu->has_clock)
		return;
	if (!steal->has_ticks || (event->value && cpu->last_event <= cpu->last_reading))
		end_silence(steal, cpu, event->time, cpu->thread);
	cpu->last_reading = event->time;
	place_reading(steal, cpu, event->value, true);
}

static void start(struct wf_steal *steal, uint64_t time)
{
	uint64_t tick = wf_trace_number(steal->trace, "tick_ns");

	steal->has_started = true;
	steal->start = time;
	steal->has_ticks = tick;
	steal->tick = tick ? WF_MIN(tick, WF_SECOND) : WF_USUAL_TICK;
	steal->is_target_only = wf_trace_number(steal->trace, "target_only");
}

static void note_gap(struct wf_steal *steal, const struct wf_event *event)
{
	wf_vec_for_each(cpu, &steal->cpus) {
		if (event->cpu != WF_NO_CPU && event->cpu != cpu - steal->cpus.items)
			continue;
		end_silence(steal, cpu, event->time, cpu->thread);
		cpu->in_gap = event->type == WF_EVENT_GAP_START;
	}
}

void wf_steal_add_event(struct wf_steal *steal, const struct wf_event *event)
{
	int32_t number = event->type == WF_EVENT_STEAL ? event->other : event->cpu;
	struct wf_steal_cpu *cpu = number >= 0 && number < WF_MAX_CPUS
					   ? wf_vec_slot(&steal->cpus, (size_t)number)
					   : NULL;

	if (!steal->has_started)
		start(steal, event->time);
	if (steal->is_target_only &&
	    (event->type == WF_EVENT_TARGET || event->type == WF_EVENT_FORK))
		wf_table_put(&steal->traced,
			     event->type == WF_EVENT_FORK ? &event->other : &event->tid);
	if (event->type == WF_EVENT_GAP_START || event->type == WF_EVENT_GAP_END)
		note_gap(steal, event);
	if (cpu && event->type == WF_EVENT_STEAL)
		read_sum(steal, cpu, event);
	if (!cpu || !wf_event_is_record(event))
		return;
	end_silence(steal, cpu, event->time, event->tid);
	cpu->thread = event->type == WF_EVENT_SWITCH ? event->other : event->tid;
	if (event->type == WF_EVENT_STEAL_CLOCK)
		read_clock(steal, cpu, event->value);
}

void wf_steal_free(struct wf_steal *steal)
{
	wf_vec_for_each(cpu, &steal->cpus) {
		wf_vec_free(&cpu->stolen);
		wf_vec_free(&cpu->silences);
	}
	wf_vec_free(&steal->cpus);
	wf_table_free(&steal->traced);
	wf_vec_free(&steal->parts);
}
