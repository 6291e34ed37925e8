#include "lookahead.h"

/* The recorder reads /proc/stat twice a second, and later if it is kept waiting. */
#define REACH (1500 * WF_MS)
#define PATIENCE (2 * REACH)
#define MOST_HELD (1 << 20)

static struct wf_error *release(struct wf_lookahead *lookahead, uint64_t until)
{
	while (lookahead->passed < lookahead->held.count) {
		const struct wf_event *event = &lookahead->held.items[lookahead->passed];

		if (event->time > until && lookahead->held.count - lookahead->passed < MOST_HELD)
			break;
		lookahead->passed++;
		lookahead->steal->settled = event->time;
		WF_TRY(lookahead->sink.event(lookahead->sink.context, event));
	}
	if (lookahead->passed && lookahead->passed >= lookahead->held.count / 2) {
		lookahead->held.count -= lookahead->passed;
		memmove(lookahead->held.items, lookahead->held.items + lookahead->passed,
			lookahead->held.count * sizeof(*lookahead->held.items));
		lookahead->passed = 0;
	}
	return NULL;
}

/* QEMU's own emulation has no steal. */
static bool may_have_steal(const struct wf_trace *trace)
{
	const char *hypervisor = wf_trace_fact(trace, "hypervisor");

	return hypervisor && strcmp(hypervisor, "none") != 0 && strcmp(hypervisor, "qemu") != 0;
}

struct wf_error *wf_lookahead_take(void *context, const struct wf_event *event)
{
	struct wf_lookahead *lookahead = context;

	if (event->type == WF_EVENT_STEAL || event->type == WF_EVENT_STEAL_CLOCK ||
	    (!lookahead->has_started && may_have_steal(lookahead->steal->trace)))
		lookahead->hold_until = event->time + PATIENCE;
	lookahead->has_started = true;
	if (lookahead->hold_until)
		wf_steal_add_event(lookahead->steal, event);
	if (event->time < lookahead->hold_until) {
		wf_vec_push(&lookahead->held, *event);
		return release(lookahead, event->time - WF_MIN(event->time, REACH));
	}
	if (lookahead->held.count)
		WF_TRY(wf_lookahead_finish(lookahead));
	lookahead->steal->settled = event->time;
	return lookahead->sink.event(lookahead->sink.context, event);
}

struct wf_error *wf_lookahead_finish(struct wf_lookahead *lookahead)
{
	return release(lookahead, UINT64_MAX);
}

void wf_lookahead_free(struct wf_lookahead *lookahead)
{
	wf_vec_free(&lookahead->held);
}
