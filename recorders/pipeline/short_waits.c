#include "short_waits.h"
#include "libtrace/events/merge.h"

/* Where an event is among all that have been held; counts from 1. */
typedef uint64_t place;

struct open_wait {
	int32_t key;
	place switch_out, waking;
};

struct short_waits {
	struct wf_stage stage;
	struct wf_trace *trace;
	const struct wf_clock *clock;
	uint64_t min_wait;
	struct wf_merge merge;
	WF_VEC(struct wf_event) held; /* in order of time */
	size_t next;		      /* the first of those that has not been passed on */
	place dropped;		      /* how many came before the first */
	WF_TABLE(struct open_wait) waits;
};

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	wf_merge_push(&((struct short_waits *)stage)->merge, lane, event);
}

/* NULL if it has been passed on. */
static struct wf_event *held_at(const struct short_waits *waits, place at)
{
	return at > waits->dropped + waits->next ? &waits->held.items[at - waits->dropped - 1]
						 : NULL;
}

static void drop_stacks(struct wf_event *event)
{
	event->stack = event->user_stack = 0;
	event->flags = WF_FLAG_STACK_SKIPPED;
}

static void end_wait(struct short_waits *waits, const struct wf_event *switch_in)
{
	struct open_wait *wait = wf_table_get(&waits->waits, &switch_in->other);
	struct wf_event *start = wait ? held_at(waits, wait->switch_out) : NULL;

	if (start && switch_in->time - start->time < waits->min_wait) {
		drop_stacks(start);
		if (wait->waking)
			drop_stacks(held_at(waits, wait->waking));
	}
	if (wait)
		wait->switch_out = 0;
}

static struct wf_error *hold(void *context, const struct wf_event *event)
{
	struct short_waits *waits = context;
	place at = waits->dropped + waits->held.count + 1;
	struct open_wait *wait;

	if (!wf_vec_push(&waits->held, *event))
		return wf_memory_check();
	if (event->type == WF_EVENT_SWITCH) {
		end_wait(waits, event);
		if (event->tid && (wait = wf_table_put(&waits->waits, &event->tid)))
			*wait = (struct open_wait){ event->tid, at, 0 };
	} else if (event->type == WF_EVENT_WAKING && event->context == WF_CONTEXT_TASK &&
		   (wait = wf_table_get(&waits->waits, &event->other))) {
		/* An interrupt's waking keeps its stack, which may be all that names the waker. */
		wait->waking = wait->waking ?: at;
	}
	return NULL;
}

/* Moving no more than was passed on keeps the cost linear. */
static void drop_passed(struct short_waits *waits)
{
	struct short_waits old = *waits;
	size_t left = waits->held.count - waits->next;

	if (!waits->next || left > waits->next)
		return;
	memmove(waits->held.items, waits->held.items + waits->next, left * sizeof(struct wf_event));
	waits->dropped += waits->next;
	waits->held.count = left;
	waits->next = 0;
	memset(&waits->waits, 0, sizeof(waits->waits));
	wf_vec_for_each(wait, &old.waits) {
		struct open_wait *kept = held_at(waits, wait->switch_out)
						 ? wf_table_put(&waits->waits, &wait->key)
						 : NULL;

		if (kept)
			*kept = *wait;
	}
	wf_table_free(&old.waits);
}

/* After the merge, one lane serves each CPU, and one the events of none. */
static uint32_t lane_of(const struct wf_event *event)
{
	return event->cpu == WF_NO_CPU ? WF_LANE_ANNOTATIONS : WF_LANE_FIRST_BUFFER + event->cpu;
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct short_waits *waits = (struct short_waits *)stage;
	bool is_last = waits->clock->stop && progress->horizon >= waits->clock->stop;

	WF_TRY(wf_merge_release(&waits->merge, is_last ? UINT64_MAX : progress->horizon,
				&(struct wf_event_sink){ hold, waits }));
	if (!is_last)
		progress->horizon -= WF_MIN(progress->horizon, waits->min_wait);
	for (; waits->next < waits->held.count; waits->next++) {
		const struct wf_event *event = &waits->held.items[waits->next];

		if (!is_last && event->time >= progress->horizon)
			break;
		wf_stage_pass(stage, lane_of(event), event);
	}
	drop_passed(waits);
	return NULL;
}

static void renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	struct short_waits *waits = (struct short_waits *)stage;

	wf_merge_adopt(&waits->merge, waits->trace, old);
	for (size_t i = waits->next; i < waits->held.count; i++)
		wf_trace_adopt_event(waits->trace, old, &waits->held.items[i]);
}

struct wf_stage *wf_short_waits_new(struct wf_trace *trace, const struct wf_clock *clock,
				    uint64_t min_wait)
{
	struct short_waits *waits = wf_alloc(1, sizeof(*waits));

	if (!waits)
		return NULL;
	*waits = (struct short_waits){ { .take = take, .advance = advance, .renumber = renumber },
				       trace,
				       clock,
				       .min_wait = min_wait };
	return &waits->stage;
}

void wf_short_waits_free(struct wf_stage *stage)
{
	struct short_waits *waits = (struct short_waits *)stage;

	if (!waits)
		return;
	wf_merge_free(&waits->merge);
	wf_vec_free(&waits->held);
	wf_table_free(&waits->waits);
	free(waits);
}
