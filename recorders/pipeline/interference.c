#include <wakeflame/text.h>

#include "interference.h"
#include "recorders/tracefs/settings.h"

#define CHECK_INTERVAL (20 * WF_MS)
#define EVENT_LIST_INTERVAL WF_SECOND
/* Past this much in one drain, a pause of a second or so could overrun the buffers. */
#define BUSY_BYTES (256 << 10)

struct wf_interference {
	const struct wf_clock *clock;
	struct wf_settings settings;
	const struct wf_setting *changed; /* at the last look */
	uint64_t last_look, last_look_at_events;
	uint64_t last_intact; /* 0 until a look has found nothing changed */
	uint64_t gap_start;   /* 0 outside a gap */
	uint64_t untraced;    /* the length of the gaps that have ended */
};

struct wf_interference *wf_interference_new(const struct wf_tracer *tracer,
					    const struct wf_clock *clock)
{
	struct wf_interference *watch = wf_alloc(1, sizeof(*watch));

	if (!watch)
		return NULL;
	watch->clock = clock;
	for (int i = 0; i < WF_INSTANCES && tracer->instances[i].handle; i++)
		wf_settings_watch(&watch->settings, &tracer->instances[i]);
	return watch;
}

void wf_interference_free(struct wf_interference *watch)
{
	if (watch)
		wf_settings_free(&watch->settings);
	free(watch);
}

static uint64_t intact_until(const struct wf_interference *watch)
{
	return WF_MAX(watch->last_intact, watch->clock->start);
}

/* With a `seen_until` of 0, the list of enabled events is read too. */
static void look(struct wf_interference *watch, uint64_t now, uint64_t seen_until)
{
	watch->last_look = now;
	if (!seen_until)
		watch->last_look_at_events = now;
	watch->changed = wf_settings_changed(&watch->settings, !seen_until);
	if (!watch->changed)
		watch->last_intact = seen_until ? seen_until : now;
}

/*
 * Reading set_event is slow, and waits for any other tracer that is setting up. The switches and
 * wakings that come show that their events are still on. So while they do, the list is read only
 * now and then; and never by a busy recorder, which cannot afford to wait.
 */
bool wf_interference_look(struct wf_interference *watch, uint64_t now, struct wf_traffic traffic)
{
	bool spares_list = traffic.bytes > BUSY_BYTES ||
			   now - watch->last_look_at_events < EVENT_LIST_INTERVAL;
	bool trusts_traffic =
		spares_list && !watch->changed && traffic.seen_until > intact_until(watch);

	if (now - watch->last_look < CHECK_INTERVAL)
		return false;
	look(watch, now, trusts_traffic ? traffic.seen_until : 0);
	return true;
}

void wf_interference_look_last(struct wf_interference *watch)
{
	look(watch, watch->clock->stop, 0);
}

bool wf_interference_edge(struct wf_interference *watch, struct wf_notes *warnings,
			  struct wf_event *edge)
{
	if ((watch->changed != NULL) == (watch->gap_start != 0))
		return false;
	*edge = (struct wf_event){ .type = watch->changed ? WF_EVENT_GAP_START : WF_EVENT_GAP_END,
				   .cpu = WF_NO_CPU,
				   .time = intact_until(watch) };
	if (!watch->changed) {
		watch->untraced += edge->time - watch->gap_start;
		watch->gap_start = 0;
		return true;
	}
	watch->gap_start = edge->time;
	wf_notes_add(warnings,
		     "%s into the recording, someone else took its tracefs instance and %s (%s); "
		     "the time while it stayed so is unknown",
		     wf_duration_text(watch->gap_start - watch->clock->start).text,
		     watch->changed->change, watch->changed->file);
	return true;
}

bool wf_interference_changed_clock(const struct wf_interference *watch)
{
	return watch->changed && watch->changed->kind == WF_SETTING_CLOCK;
}

uint64_t wf_interference_horizon(const struct wf_interference *watch)
{
	return watch->gap_start ? watch->last_look : intact_until(watch);
}

uint64_t wf_interference_untraced(const struct wf_interference *watch)
{
	return watch->untraced +
	       (watch->gap_start ? wf_clock_end(watch->clock) - watch->gap_start : 0);
}
