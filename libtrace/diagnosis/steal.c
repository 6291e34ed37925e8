#include "steal.h"

static struct wf_steal_periods *periods_of(struct wf_steal *steal, int32_t cpu)
{
	struct wf_steal_periods *periods =
		cpu >= 0 && cpu < WF_MAX_CPUS ? wf_vec_slot(&steal->cpus, (size_t)cpu) : NULL;

	if (periods && !periods->count)
		wf_vec_push(periods, (struct wf_steal_period){ .end = UINT64_MAX });
	return periods && periods->count ? periods : NULL;
}

void wf_steal_add_event(struct wf_steal *steal, const struct wf_event *event, uint64_t trace_start)
{
	struct wf_steal_periods *periods = periods_of(steal, event->other);

	if (!periods)
		return;

	struct wf_steal_period *closed = &periods->items[periods->count - 1];

	closed->start = WF_MAX(closed->start, trace_start);
	closed->end = WF_MAX(closed->start, event->time);
	closed->stolen = event->value;
	wf_vec_push(periods, (struct wf_steal_period){ .start = closed->end, .end = UINT64_MAX });
}

static uint64_t overlap(const struct wf_steal_period *period, uint64_t start, uint64_t end)
{
	start = WF_MAX(start, period->start);
	end = WF_MIN(end, period->end);
	return end - WF_MIN(end, start);
}

void wf_steal_add_idle(struct wf_steal *steal, const struct wf_span *span)
{
	struct wf_steal_periods *periods = periods_of(steal, span->cpu);

	for (size_t i = periods ? periods->count : 0;
	     i-- > 0 && periods->items[i].end > span->start;)
		periods->items[i].idle += overlap(&periods->items[i], span->start, span->end);
}

void wf_steal_add_running(struct wf_steal *steal, const struct wf_slice *slice, bool outside_target)
{
	struct wf_steal_periods *periods = periods_of(steal, slice->cpu);

	for (size_t i = periods ? periods->count : 0;
	     i-- > 0 && periods->items[i].end > slice->start;) {
		struct wf_steal_exposure_key key = { slice->cpu, (uint32_t)i, slice->name,
						     slice->thread->id };
		struct wf_steal_exposure *exposure = wf_table_put(&steal->exposures, &key);

		if (!exposure)
			return;
		exposure->thread = slice->thread;
		exposure->outside_target |= outside_target;
		exposure->ns += overlap(&periods->items[i], slice->start, slice->end);
	}
}

uint64_t wf_steal_share(const struct wf_steal *steal, const struct wf_steal_exposure *exposure)
{
	const struct wf_steal_period *period =
		&steal->cpus.items[exposure->key.cpu].items[exposure->key.period];
	uint64_t length = period->end - period->start, busy = length - WF_MIN(length, period->idle);

	return busy ? wf_scale(exposure->ns, WF_MIN(period->stolen, busy), busy) : 0;
}

void wf_steal_free(struct wf_steal *steal)
{
	wf_vec_for_each(periods, &steal->cpus)
		wf_vec_free(periods);
	wf_vec_free(&steal->cpus);
	wf_table_free(&steal->exposures);
}
