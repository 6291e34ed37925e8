#include "pairing.h"

/* How long the recording is held back for an exec that perf may have missed. */
#define PATIENCE (500 * WF_MS)

struct exec {
	uint64_t time, number;
	uint64_t not_before; /* an earlier sighting may be of an exec that ftrace lost */
	int32_t cpu, tid;
};

/* perf sees an exec just before ftrace does, on the same CPU, so both come in the same order. */
struct cpu_sightings {
	WF_VEC(struct wf_sighting) list;
	size_t next;
	uint64_t last_gap_end;
};

struct pairing {
	struct wf_stage stage;
	struct wf_trace *trace;
	const struct wf_clock *clock;
	struct wf_sighting_supply supply;
	uint32_t first_lane;
	uint64_t last_gap_end; /* of those on all CPUs at once */
	uint64_t execs_seen;
	WF_VEC(struct exec) execs; /* not dealt with yet */
	WF_VEC(struct cpu_sightings) cpus;
};

static void note(struct pairing *pairing, const struct wf_event *event)
{
	struct cpu_sightings *cpu =
		event->cpu == WF_NO_CPU ? NULL : wf_vec_slot(&pairing->cpus, (size_t)event->cpu);

	if (event->type == WF_EVENT_GAP_END) {
		*(cpu ? &cpu->last_gap_end : &pairing->last_gap_end) = event->time;
	} else if (cpu) {
		uint64_t gap_end = WF_MAX(cpu->last_gap_end, pairing->last_gap_end);

		wf_vec_push(&pairing->execs, (struct exec){ event->time, pairing->execs_seen++,
							    WF_MAX(gap_end, pairing->clock->start),
							    event->cpu, event->tid });
	}
}

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	if (event->type == WF_EVENT_EXEC || event->type == WF_EVENT_GAP_END)
		note((struct pairing *)stage, event);
	wf_stage_pass(stage, lane, event);
}

static void take_run(struct wf_stage *stage, uint32_t lane, struct wf_run *run)
{
	stage->next->take_run(stage->next, lane, run);
}

static void collect_sightings(struct pairing *pairing)
{
	struct wf_sighting sighting;

	while (pairing->supply.next(pairing->supply.context, pairing->clock->stop, &sighting)) {
		struct cpu_sightings *cpu = wf_vec_slot(&pairing->cpus, (size_t)sighting.cpu);

		if (!cpu || !wf_vec_push(&cpu->list, sighting))
			wf_sighting_free(&sighting);
	}
}

/* False if its sighting may yet come. Otherwise `*found` is that, or NULL. */
static bool find_sighting(struct cpu_sightings *cpu, const struct exec *exec,
			  const struct wf_sighting **found)
{
	*found = NULL;
	for (size_t i = cpu->next; i < cpu->list.count; i++) {
		const struct wf_sighting *sighting = &cpu->list.items[i];

		if (sighting->time > exec->time)
			return true;
		if (sighting->tid == exec->tid && sighting->time >= exec->not_before) {
			*found = sighting;
			cpu->next = i + 1;
			return true;
		}
	}
	return false;
}

/* On a coarse clock a thread's execs can have one time, and a reader could not tell them apart. */
static bool shares_its_time(const struct pairing *pairing, const struct exec *exec)
{
	const struct exec *other = exec, *end = pairing->execs.items + pairing->execs.count;

	while (other > pairing->execs.items && other[-1].time == exec->time)
		other--;
	for (; other < end && other->time == exec->time; other++)
		if (other != exec && other->tid == exec->tid)
			return true;
	return false;
}

static void pass_arguments(struct pairing *pairing, const struct exec *exec,
			   const struct wf_sighting *sighting)
{
	struct wf_event event = {
		.type = WF_EVENT_ARGUMENTS,
		.time = exec->time,
		.cpu = exec->cpu,
		.tid = exec->tid,
		.name = sighting->subject ? wf_trace_name(pairing->trace, sighting->subject) : 0,
		.other_name = wf_trace_name(pairing->trace, sighting->arguments),
	};

	wf_stage_pass(&pairing->stage, pairing->first_lane + (uint32_t)event.cpu, &event);
}

static int by_time(const void *left, const void *right)
{
	const struct exec *a = left, *b = right;

	return a->time != b->time ? WF_COMPARE(a->time, b->time) : WF_COMPARE(a->number, b->number);
}

/* Deals with the execs before `*horizon`, and lowers that to the first which has to wait. */
static void pair_execs(struct pairing *pairing, uint64_t *horizon, bool is_last)
{
	size_t done = 0;

	wf_vec_sort(&pairing->execs, by_time);
	for (; done < pairing->execs.count && pairing->execs.items[done].time < *horizon; done++) {
		const struct exec *exec = &pairing->execs.items[done];
		const struct wf_sighting *sighting;

		if (!find_sighting(&pairing->cpus.items[exec->cpu], exec, &sighting) && !is_last &&
		    *horizon - exec->time < PATIENCE) {
			*horizon = exec->time;
			break;
		}
		if (sighting && sighting->arguments && !shares_its_time(pairing, exec))
			pass_arguments(pairing, exec, sighting);
	}
	pairing->execs.count -= done;
	if (done)
		memmove(pairing->execs.items, pairing->execs.items + done,
			pairing->execs.count * sizeof(struct exec));
}

/* Drops those that were used or passed over, and those before `time`. */
static void drop_sightings(struct cpu_sightings *cpu, uint64_t time)
{
	size_t count = 0;

	for (; count < cpu->list.count && (count < cpu->next || cpu->list.items[count].time < time);
	     count++)
		wf_sighting_free(&cpu->list.items[count]);
	cpu->list.count -= count;
	cpu->next = 0;
	if (count)
		memmove(cpu->list.items, cpu->list.items + count,
			cpu->list.count * sizeof(struct wf_sighting));
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct pairing *pairing = (struct pairing *)stage;

	collect_sightings(pairing);
	pair_execs(pairing, &progress->horizon, pairing->clock->stop);
	wf_vec_for_each(cpu, &pairing->cpus)
		drop_sightings(cpu, progress->horizon - WF_MIN(progress->horizon, PATIENCE));
	return NULL;
}

struct wf_stage *wf_exec_pairing_new(struct wf_trace *trace, const struct wf_clock *clock,
				     struct wf_sighting_supply supply, uint32_t first_lane)
{
	struct pairing *pairing = wf_alloc(1, sizeof(*pairing));

	if (!pairing)
		return NULL;
	*pairing = (struct pairing){ { .take = take, .take_run = take_run, .advance = advance },
				     trace,
				     clock,
				     supply,
				     .first_lane = first_lane };
	return &pairing->stage;
}

void wf_exec_pairing_free(struct wf_stage *stage)
{
	struct pairing *pairing = (struct pairing *)stage;

	if (!pairing)
		return;
	wf_vec_for_each(cpu, &pairing->cpus) {
		drop_sightings(cpu, UINT64_MAX);
		wf_vec_free(&cpu->list);
	}
	wf_vec_free(&pairing->cpus);
	wf_vec_free(&pairing->execs);
	free(pairing);
}
