/*
 * Consecutive switches and wakings of one CPU. In a storm they are of just a few kinds, which
 * differ in more than their time, so what is done for a kind need not be done for each event.
 */
#ifndef WAKEFLAME_RUN_H
#define WAKEFLAME_RUN_H

#include <wakeflame/wft.h>

#define WF_LONGEST_RUN 128

struct wf_run {
	size_t count, kind_count;	/* neither is 0 */
	uint64_t times[WF_LONGEST_RUN]; /* in order */
	uint8_t kind_of[WF_LONGEST_RUN];
	struct wf_event kinds[WF_LONGEST_RUN]; /* in order of their first events */
	uint32_t counts[WF_LONGEST_RUN];       /* by kind */
};

static inline bool wf_event_is_scheduling(const struct wf_event *event)
{
	return event->type == WF_EVENT_SWITCH || event->type == WF_EVENT_WAKING;
}

static inline uint64_t wf_run_end(const struct wf_run *run)
{
	return run->times[run->count - 1];
}

/* It shares its memory with the other events of its kind, so it lasts until the next call. */
static inline struct wf_event *wf_run_event(struct wf_run *run, size_t index)
{
	struct wf_event *event = &run->kinds[run->kind_of[index]];

	event->time = run->times[index];
	return event;
}

/* Passes the events on one by one. */
static inline struct wf_error *wf_run_expand(struct wf_run *run, struct wf_event_sink sink)
{
	for (size_t i = 0; i < run->count; i++)
		WF_TRY(sink.event(sink.context, wf_run_event(run, i)));
	return NULL;
}

/* The same as wf_writer_add() for each event. Their `value` and `more` must be 0. */
void wf_writer_add_run(struct wf_writer *writer, uint32_t lane, const struct wf_run *run);

#endif
