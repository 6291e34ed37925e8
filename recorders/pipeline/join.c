#include "join.h"
#include "libtrace/events/kinds.h"

/* One CPU's. */
struct twins {
	WF_VEC(struct wf_event) queue;
	size_t next;
	uint64_t not_before;  /* an earlier twin's event has gone by, or was lost */
	uint64_t none_before; /* no event before this time has a twin still to be taken */
};

struct join {
	struct wf_stage stage;
	struct wf_trace *trace;
	struct wf_twin_supply supply;
	struct wf_join_observer observer;
	struct wf_error *failure; /* of the supply; the next advance returns it */
	struct twins twins[];	  /* by buffer */
};

static void add_twin(struct join *join, struct twins *twins, const struct wf_event *event)
{
	if (event->type == WF_EVENT_GAP_START)
		wf_notes_add(&join->trace->warnings,
			     "the buffer of stacks overran, so more of them are estimated; record "
			     "with a larger buffer");
	if (!wf_event_has_stack(event))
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

/* Another CPU can wake or reap a thread between the two records, so its state may differ. */
static bool is_twin(const struct wf_event *twin, const struct wf_event *event)
{
	return twin->type == event->type && twin->tid == event->tid &&
	       twin->other == event->other &&
	       (event->type == WF_EVENT_SWITCH || twin->detail == event->detail);
}

/* False if it has no twin. One that it has may lack its stack all the same. */
static bool take_stacks(struct twins *twins, struct wf_event *event)
{
	for (size_t i = twins->next; i < twins->queue.count; i++) {
		const struct wf_event *twin = &twins->queue.items[i];

		if (twin->time > event->time)
			return false;
		if (twin->time < twins->not_before) {
			twins->next = i + 1;
		} else if (is_twin(twin, event)) {
			event->stack = twin->stack;
			event->user_stack = twin->user_stack;
			event->value = twin->value;
			twins->next = i + 1;
			return true;
		}
	}
	return false;
}

/* Switches and wakings run with interrupts off, so they never come between a twin and its event. */
static void note_scheduling(struct join *join, struct twins *twins, struct wf_event *event,
			    uint32_t times, uint64_t last_time)
{
	twins->not_before = WF_MAX(twins->not_before, last_time);
	join->observer.count(join->observer.context, event, times, last_time);
}

static void join_event(struct join *join, size_t buffer, struct wf_event *event)
{
	struct twins *twins = &join->twins[buffer];
	uint64_t complete_until = 0;

	if (event->type == WF_EVENT_GAP_END)
		twins->not_before = event->time + 1;
	if (!wf_event_has_stack(event))
		return;
	/* The page that holds this event can reach past what has been read of the twins. */
	if (!join->failure)
		join->failure = join->supply.fetch(join->supply.context, buffer, event->time,
						   &complete_until);
	if (!take_stacks(twins, event) && wf_event_is_scheduling(event))
		event->flags |= WF_FLAG_STACK_SKIPPED;
	twins->none_before = twins->next < twins->queue.count ? twins->queue.items[twins->next].time
							      : complete_until;
	if (wf_event_is_scheduling(event))
		note_scheduling(join, twins, event, 1, event->time);
	else if (event->type == WF_EVENT_IRQ_ENTRY && !wf_event_is_sample(event))
		join->observer.count(join->observer.context, event, 1, event->time);
}

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	struct join *join = (struct join *)stage;
	size_t buffer = lane - WF_LANE_FIRST_BUFFER;

	if (lane < WF_LANE_FIRST_BUFFER) {
		wf_stage_pass(stage, lane, event);
	} else if (buffer < join->supply.buffers) {
		add_twin(join, &join->twins[buffer], event);
		/* Markers are written to the main instance only. */
		if (event->type == WF_EVENT_MARKER)
			wf_stage_pass(stage, lane, event);
	} else {
		struct wf_event joined = *event;

		join_event(join, buffer - join->supply.buffers, &joined);
		wf_stage_pass(stage, lane, &joined);
	}
}

/* A run that ends before the next twin has no stacks, and stays whole. Any other is taken apart. */
static void take_run(struct wf_stage *stage, uint32_t lane, struct wf_run *run)
{
	struct join *join = (struct join *)stage;
	struct twins *twins = &join->twins[lane - WF_LANE_FIRST_BUFFER - join->supply.buffers];

	if (wf_run_end(run) < twins->none_before) {
		for (size_t i = 0; i < run->kind_count; i++) {
			run->kinds[i].flags |= WF_FLAG_STACK_SKIPPED;
			note_scheduling(join, twins, &run->kinds[i], run->counts[i],
					wf_run_end(run));
		}
		stage->next->take_run(stage->next, lane, run);
		return;
	}
	for (size_t i = 0; i < run->count; i++)
		take(stage, lane, wf_run_event(run, i));
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct join *join = (struct join *)stage;
	struct wf_error *failure = join->failure;

	join->failure = NULL;
	return failure;
}

static void renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	struct join *join = (struct join *)stage;

	for (struct twins *twins = join->twins; twins < join->twins + join->supply.buffers; twins++)
		for (size_t i = twins->next; i < twins->queue.count; i++)
			wf_trace_adopt_event(join->trace, old, &twins->queue.items[i]);
}

struct wf_stage *wf_join_new(struct wf_trace *trace, struct wf_twin_supply supply,
			     struct wf_join_observer observer)
{
	struct join *join = wf_alloc(1, sizeof(*join) + supply.buffers * sizeof(struct twins));

	if (!join)
		return NULL;
	*join = (struct join){
		.stage = { .take = take,
			   .take_run = take_run,
			   .advance = advance,
			   .renumber = renumber },
		.trace = trace,
		.supply = supply,
		.observer = observer,
	};
	return &join->stage;
}

void wf_join_free(struct wf_stage *stage)
{
	struct join *join = (struct join *)stage;

	if (!join)
		return;
	for (size_t i = 0; i < join->supply.buffers; i++)
		wf_vec_free(&join->twins[i].queue);
	wf_error_free(join->failure);
	free(join);
}
