/* Gives each event the stacks of its twin, which the kernel wrote just before it. */
#include "budget.h"

struct wf_error *wf_budget_open(struct wf_capture *capture)
{
	capture->budget = wf_alloc(1, sizeof(*capture->budget));
	if (capture->budget)
		capture->budget->capture = capture;
	wf_trace_set_number(&capture->trace, "budget", capture->options.budget);
	return wf_memory_check();
}

void wf_budget_close(struct budget *budget)
{
	if (!budget)
		return;
	wf_vec_for_each(twins, &budget->twins)
		wf_vec_free(&twins->queue);
	wf_vec_free(&budget->twins);
	wf_vec_free(&budget->events);
	wf_vec_free(&budget->stormy);
	wf_table_free(&budget->walkers);
	free(budget);
}

static bool has_twin(const struct wf_event *event)
{
	return event->type >= WF_EVENT_SWITCH && event->type <= WF_EVENT_IRQ_ENTRY;
}

void wf_budget_add_twin(struct budget *budget, const struct wf_event *event)
{
	struct twins *twins = wf_vec_slot(&budget->twins, (size_t)event->cpu);

	if (event->type == WF_EVENT_GAP_START)
		wf_notes_add(&budget->capture->trace.warnings,
			     "the buffer of stacks overran, so more of them are estimated; record "
			     "with a larger buffer");
	if (!twins || !has_twin(event))
		return;
	if (twins->next > twins->queue.count / 2) {
		twins->queue.count -= twins->next;
		memmove(twins->queue.items, twins->queue.items + twins->next,
			twins->queue.count * sizeof(*event));
		twins->next = 0;
	}
	wf_vec_push(&twins->queue, *event);
	twins->none_before = 0;
}

/* The plain buffer's last page can run past what was read of the other. */
static struct wf_error *catch_up(struct reader *stacked, uint64_t time)
{
	for (bool got_page = true; got_page && stacked->read_until <= time;) {
		uint64_t now = wf_capture_now(stacked->capture);

		WF_TRY(wf_reader_next_page(stacked, &got_page));
		/* On a coarse clock, more can still come with the present time. */
		stacked->read_until = got_page ? stacked->stream.whole_until : WF_MAX(now, time);
	}
	return stacked->stream.pairing.held.count
		       ? wf_pairing_expire(&stacked->stream.pairing, time)
		       : NULL;
}

/* Another CPU can wake or reap a thread between the two records, so its state may differ. */
static bool is_twin(const struct wf_event *twin, const struct wf_event *event)
{
	return twin->type == event->type && twin->tid == event->tid &&
	       twin->other == event->other &&
	       (event->type == WF_EVENT_SWITCH || twin->detail == event->detail);
}

static void take_stacks(struct twins *twins, struct wf_event *event)
{
	for (size_t i = twins->next; i < twins->queue.count; i++) {
		const struct wf_event *twin = &twins->queue.items[i];

		if (twin->time > event->time)
			return;
		if (twin->time < twins->not_before) {
			twins->next = i + 1;
		} else if (is_twin(twin, event)) {
			event->stack = twin->stack;
			event->user_stack = twin->user_stack;
			event->value = twin->value;
			twins->next = i + 1;
			return;
		}
	}
}

static uint64_t next_twins_time(const struct twins *twins, const struct reader *stacked)
{
	if (twins->next < twins->queue.count)
		return twins->queue.items[twins->next].time;
	return stacked->stream.pairing.held.count ? 0 : stacked->read_until;
}

/* Switches and wakings run with interrupts off, so no twin and its event can lie around one. */
static void pass_scheduling(struct budget *budget, struct twins *twins, struct wf_event *event,
			    uint32_t times, uint64_t last_time)
{
	twins->not_before = WF_MAX(twins->not_before, last_time);
	if (!event->stack)
		event->flags |= WF_FLAG_STACK_SKIPPED;
	wf_budget_count(budget, event, times);
}

struct wf_error *wf_budget_join(struct budget *budget, struct reader *stacked,
				struct wf_event *event)
{
	if (has_twin(event))
		WF_TRY(catch_up(stacked, event->time));

	struct twins *twins = wf_vec_slot(&budget->twins, (size_t)event->cpu);

	if (twins && event->type == WF_EVENT_GAP_END)
		twins->not_before = event->time + 1;
	if (!twins || !has_twin(event))
		return NULL;
	take_stacks(twins, event);
	twins->none_before = next_twins_time(twins, stacked);
	if (wf_event_is_scheduling(event))
		pass_scheduling(budget, twins, event, 1, event->time);
	return NULL;
}

bool wf_budget_skip_run(struct budget *budget, struct wf_run *run)
{
	struct twins *twins = wf_vec_slot(&budget->twins, (size_t)run->kinds->cpu);

	if (!twins || wf_run_end(run) >= twins->none_before)
		return false;
	for (size_t i = 0; i < run->kind_count; i++)
		pass_scheduling(budget, twins, &run->kinds[i], run->counts[i], wf_run_end(run));
	return true;
}

void wf_budget_renumber(struct budget *budget, const struct wf_trace *old)
{
	wf_vec_for_each(twins, &budget->twins)
		for (size_t i = twins->next; i < twins->queue.count; i++)
			wf_trace_adopt_event(&budget->capture->trace, old, &twins->queue.items[i]);
}
