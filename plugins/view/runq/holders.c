#include "holders.h"

void holders_remember(struct holders *holders, const struct wf_span *span)
{
	if (span->kind != WF_RUNNING || span->cpu < 0 || span->start == span->end)
		return;

	struct tenures *cpu = wf_vec_slot(&holders->cpus, (size_t)span->cpu);

	if (cpu)
		wf_vec_push(cpu, (struct tenure){ span->start, span->end, span->name,
						  span->thread->idle });
}

void holders_free(struct holders *holders)
{
	wf_vec_for_each(cpu, &holders->cpus)
		wf_vec_free(cpu);
	wf_vec_free(&holders->cpus);
}

bool holders_next(struct holder_walk *walk, struct tenure *part)
{
	static const struct tenures none;
	bool has_cpu = walk->cpu >= 0 && (size_t)walk->cpu < walk->holders->cpus.count;
	const struct tenures *cpu = has_cpu ? &walk->holders->cpus.items[walk->cpu] : &none;

	if (walk->from >= walk->to)
		return false;
	/* The walk nearly always starts among the latest. */
	if (!walk->next)
		for (walk->next = cpu->count;
		     walk->next && cpu->items[walk->next - 1].end > walk->from;)
			walk->next--;

	const struct tenure *tenure = walk->next < cpu->count ? &cpu->items[walk->next] : NULL;

	if (tenure && tenure->start <= walk->from) {
		*part = *tenure;
		walk->next++;
	} else {
		*part = (struct tenure){ .end = tenure ? tenure->start : walk->to };
	}
	part->start = walk->from;
	part->end = walk->from = WF_MAX(walk->from, WF_MIN(part->end, walk->to));
	return true;
}
