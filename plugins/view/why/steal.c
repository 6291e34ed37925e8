#include "steal.h"

static struct steal_periods *periods_of(struct steal *steal, int32_t cpu)
{
	struct steal_periods *periods =
		cpu >= 0 && cpu < WF_MAX_CPUS ? wf_vec_slot(&steal->cpus, (size_t)cpu) : NULL;

	if (periods && !periods->count)
		wf_vec_push(periods, (struct steal_period){ .end = UINT64_MAX });
	return periods && periods->count ? periods : NULL;
}

void steal_add_event(struct steal *steal, const struct wf_event *event, uint64_t trace_start)
{
	struct steal_periods *periods = periods_of(steal, event->other);

	if (!periods)
		return;

	struct steal_period *closed = &periods->items[periods->count - 1];

	closed->start = WF_MAX(closed->start, trace_start);
	closed->end = WF_MAX(closed->start, event->time);
	closed->stolen = event->value;
	wf_vec_push(periods, (struct steal_period){ .start = closed->end, .end = UINT64_MAX });
}

static uint64_t overlap(const struct steal_period *period, uint64_t start, uint64_t end)
{
	start = WF_MAX(start, period->start);
	end = WF_MIN(end, period->end);
	return end - WF_MIN(end, start);
}

void steal_add_idle(struct steal *steal, const struct wf_span *span)
{
	struct steal_periods *periods = periods_of(steal, span->cpu);

	for (size_t i = periods ? periods->count : 0;
	     i-- > 0 && periods->items[i].end > span->start;)
		periods->items[i].idle += overlap(&periods->items[i], span->start, span->end);
}

void steal_add_running(struct steal *steal, const struct wf_slice *slice, bool is_first_thread)
{
	struct steal_periods *periods = periods_of(steal, slice->cpu);

	for (size_t i = periods ? periods->count : 0;
	     i-- > 0 && periods->items[i].end > slice->start;) {
		struct steal_exposure_key key = { slice->cpu, (uint32_t)i, slice->name,
						  is_first_thread };
		struct steal_exposure *exposure = wf_table_put(&steal->exposures, &key);

		if (exposure)
			exposure->ns += overlap(&periods->items[i], slice->start, slice->end);
	}
}

uint64_t steal_share(const struct steal *steal, const struct steal_exposure *exposure)
{
	const struct steal_period *period =
		&steal->cpus.items[exposure->key.cpu].items[exposure->key.period];
	uint64_t length = period->end - period->start, busy = length - WF_MIN(length, period->idle);

	return busy ? wf_scale(exposure->ns, WF_MIN(period->stolen, busy), busy) : 0;
}

void steal_free(struct steal *steal)
{
	wf_vec_for_each(periods, &steal->cpus)
		wf_vec_free(periods);
	wf_vec_free(&steal->cpus);
	wf_table_free(&steal->exposures);
}
