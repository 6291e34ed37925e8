#include <wakeflame/kernel.h>

#include "decoder.h"

/* A stack follows its event within microseconds; this allows for a descheduled vCPU. */
#define LONGEST_WAIT WF_SECOND

#define PROBES (WF_ROLE_SWITCH_PROBE | WF_ROLE_WAKING_PROBE | WF_ROLE_TIMER_PROBE)

/* A filtered event still fires its trigger. Such a stack gives itself away by its top frame. */
static bool is_foreign(const struct wf_event *event, uint32_t roles)
{
	switch (roles & PROBES) {
	case WF_ROLE_SWITCH_PROBE:
		return event->type != WF_EVENT_SWITCH;
	case WF_ROLE_WAKING_PROBE:
		return event->type != WF_EVENT_WAKING && event->type != WF_EVENT_WAKEUP;
	case WF_ROLE_TIMER_PROBE:
		return event->type != WF_EVENT_SAMPLE;
	default:
		return false;
	}
}

bool wf_pairing_fits(const struct wf_event *event, uint32_t roles)
{
	return !is_foreign(event, roles);
}

/* Passes on the events before the first that still waits. */
static struct wf_error *release(struct wf_pairing *pairing)
{
	size_t ready = pairing->held.count;

	for (size_t i = 0; i < WF_COUNT(pairing->waiting); i++)
		if (pairing->waiting[i])
			ready = WF_MIN(ready, pairing->waiting[i] - 1);
	if (!ready)
		return NULL;
	for (size_t i = 0; i < ready; i++)
		WF_TRY(pairing->sink.event(pairing->sink.context, &pairing->held.items[i]));
	pairing->held.count -= ready;
	if (!pairing->held.count)
		return NULL;
	memmove(pairing->held.items, pairing->held.items + ready,
		pairing->held.count * sizeof(struct wf_event));
	for (size_t i = 0; i < WF_COUNT(pairing->waiting); i++)
		if (pairing->waiting[i])
			pairing->waiting[i] -= ready;
	return NULL;
}

struct wf_error *wf_pairing_expire(struct wf_pairing *pairing, uint64_t time)
{
	for (size_t i = 0; i < WF_COUNT(pairing->waiting); i++)
		if (pairing->waiting[i] &&
		    (time == UINT64_MAX ||
		     pairing->held.items[pairing->waiting[i] - 1].time < time))
			pairing->waiting[i] = 0;
	return release(pairing);
}

struct wf_error *wf_pairing_event(struct wf_pairing *pairing, const struct wf_event *event)
{
	if (pairing->held.count) {
		/* Whatever interrupted this context has returned by now. */
		for (size_t i = event->context; i < WF_COUNT(pairing->waiting); i++)
			pairing->waiting[i] = 0;
		WF_TRY(wf_pairing_expire(pairing, event->time - WF_MIN(event->time, LONGEST_WAIT)));
	}
	if (!pairing->held.count && (pairing->no_stacks || !wf_event_has_stack(event)))
		return pairing->sink.event(pairing->sink.context, event);
	if (!wf_vec_push(&pairing->held, *event))
		return wf_memory_check();
	if (wf_event_has_stack(event))
		pairing->waiting[event->context] = pairing->held.count;
	return NULL;
}

struct wf_error *wf_pairing_stack(struct wf_pairing *pairing, const struct wf_event *record,
				  uint32_t roles)
{
	size_t *waiting = &pairing->waiting[record->context];

	if (!*waiting)
		return NULL;

	struct wf_event *event = &pairing->held.items[*waiting - 1];

	/* The order is event, kernel stack by option, user stack, kernel stack by trigger. */
	if (event->tid != record->tid || is_foreign(event, roles) ||
	    (record->stack && event->stack) || (record->user_stack && event->user_stack)) {
		*waiting = 0;
		return release(pairing);
	}
	event->stack |= record->stack;
	event->user_stack |= record->user_stack;
	/* A user stack may bring its process along, but must not replace a value of the event. */
	if (wf_event_has_room_for_process(event))
		event->value |= record->value;
	if (!event->stack || (pairing->user_stacks && !event->user_stack))
		return NULL;
	*waiting = 0;
	if (pairing->held.count > 1)
		return release(pairing);
	pairing->held.count = 0;
	return pairing->sink.event(pairing->sink.context, event);
}
