/* Cuts running and runnable spans where their CPU was stolen. */
#include "steal.h"

/* In a long run queue every thread loses the same moments, so there they are lumped together. */
#define MOST_IN_A_RUNNABLE_SPAN 32
/* How many are kept for the threads that may have been runnable all along. */
#define REMEMBERED 16384

struct cutting {
	const struct wf_span *whole;
	uint64_t done;
	void (*visit)(void *context, const struct wf_span *part);
	void *context;
};

/* `stolen` is NULL for a part that was not. */
static void give_until(struct cutting *cutting, uint64_t end, const struct wf_stolen *stolen)
{
	const struct wf_span *whole = cutting->whole;
	struct wf_span part = *whole;

	if (end <= cutting->done)
		return;
	part.start = cutting->done;
	part.end = cutting->done = end;
	part.cut_before = part.start - whole->start;
	part.cut_after = whole->end - end;
	part.switched_out &= !part.cut_after;
	if (stolen) {
		part.steal = stolen->is_estimated ? WF_STEAL_ESTIMATED : WF_STEAL_MEASURED;
		part.in_host = stolen->in_host.holder ? &stolen->in_host : NULL;
	}
	cutting->visit(cutting->context, &part);
}

/*
 * How much the CPU had lost by `time`, which is after the start of `stolen`, or before all of it.
 */
static uint64_t lost_by(const struct wf_stolen *stolen, uint64_t time)
{
	return stolen->before + WF_MIN(WF_MAX(time, stolen->start), stolen->end) - stolen->start;
}

/* As one part, which takes after the one in their middle. */
static void give_lump(struct cutting *cutting, const struct wf_stolen *first, size_t count)
{
	const struct wf_stolen *last = first + count - 1;
	uint64_t end = WF_MIN(last->end, cutting->whole->end);
	uint64_t before = lost_by(first, cutting->whole->start), ns = lost_by(last, end) - before;
	size_t middle = WF_FIRST_WHERE(count - 1, i, first[i + 1].before > before + ns / 2);

	give_until(cutting, end - ns, NULL);
	give_until(cutting, end, first + middle);
}

static void forget_old(struct wf_steal_cpu *cpu, uint64_t time)
{
	struct wf_stolen *all = cpu->stolen.items;
	size_t past = WF_FIRST_WHERE(cpu->stolen.count, i, all[i].end > time);

	if (past < 2 * REMEMBERED)
		return;
	cpu->stolen.count -= past - REMEMBERED;
	memmove(all, all + past - REMEMBERED, cpu->stolen.count * sizeof(*all));
}

void wf_steal_cut(struct wf_steal *steal, const struct wf_span *span,
		  void (*visit)(void *context, const struct wf_span *part), void *context)
{
	struct wf_steal_cpu *cpu = span->cpu >= 0 && (size_t)span->cpu < steal->cpus.count
					   ? &steal->cpus.items[span->cpu]
					   : NULL;

	if (cpu && span->kind == WF_RUNNING && cpu->stolen.count >= 2 * REMEMBERED)
		forget_old(cpu, span->start);
	/* A throttled thread would not have run anyway. */
	if (!cpu || !cpu->stolen.count || span->kind > WF_RUNNABLE || span->throttle ||
	    span->thread->idle || span->start == span->end) {
		visit(context, span);
		return;
	}

	const struct wf_stolen *all = cpu->stolen.items;
	size_t next = WF_FIRST_WHERE(cpu->stolen.count, i, all[i].end > span->start);
	size_t end = next +
		     WF_FIRST_WHERE(cpu->stolen.count - next, i, all[next + i].start >= span->end);
	size_t lump = span->kind == WF_RUNNING ? 1 : 1 + (end - next) / MOST_IN_A_RUNNABLE_SPAN;
	struct cutting cutting = { span, span->start, visit, context };

	for (; next < end; next += lump)
		give_lump(&cutting, all + next, WF_MIN(lump, end - next));
	give_until(&cutting, span->end, NULL);
}
