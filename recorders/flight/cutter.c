#include "cutter.h"

#define MAX_PENDING_EVENTS 32768
#define MOST_LISTENERS 1024

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	wf_merge_push(&((struct wf_cutter *)stage)->merge, lane, event);
}

/* After the merge, one lane serves each CPU, and one the events of none. */
static void write_event(void *context, const struct wf_event *event)
{
	wf_writer_add(((struct wf_cutter *)context)->final.writer, (uint32_t)(event->cpu + 1),
		      event);
}

static void write_annotation(struct wf_cutter *cutter, uint64_t time, struct wf_event event)
{
	event.time = time;
	event.cpu = WF_NO_CPU;
	write_event(cutter, &event);
}

/* One that is left out only makes its connections go by their lower port. */
static void keep_listener(struct wf_cutter *cutter, int32_t port)
{
	wf_vec_for_each(event, &cutter->standing)
		if (event->type == WF_EVENT_LISTENER && event->other == port)
			return;
	if (cutter->standing.count < MOST_LISTENERS)
		wf_vec_push(&cutter->standing,
			    (struct wf_event){ .type = WF_EVENT_LISTENER, .other = port });
}

static void follow(struct wf_cutter *cutter, const struct wf_event *event)
{
	wf_timeline_event(cutter->timeline, event);
	if (event->type == WF_EVENT_CHANNEL || event->type == WF_EVENT_DEVICE ||
	    event->type == WF_EVENT_DOMAIN)
		wf_vec_push(&cutter->standing, *event);
	else if (event->type == WF_EVENT_LISTENER || event->type == WF_EVENT_TCP_LISTEN)
		keep_listener(cutter, event->other);
	else if (event->type == WF_EVENT_TARGET && !cutter->first_target)
		cutter->first_target = event->tid;
}

static struct wf_error *keep_event(void *context, const struct wf_event *event)
{
	struct wf_cutter *cutter = context;
	struct wf_writer *writer = cutter->final.writer;
	struct wf_event in_order = *event;

	/* A straggler must not come before the cut that it follows. */
	in_order.time = WF_MAX(event->time, cutter->now);
	follow(cutter, &in_order);
	write_event(cutter, &in_order);
	return wf_writer_pending(writer) < MAX_PENDING_EVENTS
		       ? NULL
		       : wf_writer_flush(writer, in_order.time);
}

struct wf_error *wf_cutter_write_until(struct wf_cutter *cutter, uint64_t time)
{
	WF_TRY(wf_merge_release(&cutter->merge, time,
				&(struct wf_event_sink){ keep_event, cutter }));
	cutter->now = WF_MAX(cutter->now, time);
	return NULL;
}

void wf_cutter_write_edge(struct wf_cutter *cutter, uint64_t time)
{
	write_annotation(cutter, time, (struct wf_event){ .type = WF_EVENT_EDGE });
}

/* Even if the target has ended, the views must not show everyone else instead. */
static void restate_target(struct wf_cutter *cutter)
{
	const struct wf_thread *heir = wf_timeline_thread(cutter->timeline, cutter->first_target);

	/* Another process may have got its id. No thread can have this one. */
	if (heir && !heir->target && heir->parent_name)
		cutter->first_target = INT32_MAX;
	write_annotation(cutter, cutter->now,
			 (struct wf_event){ .type = WF_EVENT_TARGET, .tid = cutter->first_target });
}

void wf_cutter_restate(struct wf_cutter *cutter)
{
	wf_timeline_prune(cutter->timeline);
	wf_cutter_write_edge(cutter, cutter->now);
	if (cutter->first_target)
		restate_target(cutter);
	wf_vec_for_each(event, &cutter->standing)
		write_annotation(cutter, cutter->now, *event);
	wf_timeline_restate(cutter->timeline, cutter->now, write_event, cutter);
}

void wf_cutter_renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	struct wf_cutter *cutter = (struct wf_cutter *)stage;

	wf_merge_adopt(&cutter->merge, cutter->trace, old);
	wf_vec_for_each(event, &cutter->standing)
		wf_trace_adopt_event(cutter->trace, old, event);
	wf_timeline_prune(cutter->timeline);
	wf_timeline_renumber(cutter->timeline, old);
}

struct wf_error *wf_cutter_open(struct wf_cutter *cutter, struct wf_trace *trace,
				const struct wf_clock *clock, const struct wf_observer *observer,
				struct wf_byte_sink out)
{
	cutter->final.stage.take = take;
	cutter->final.holds_events = true;
	cutter->trace = trace;
	cutter->clock = clock;
	cutter->timeline = wf_timeline_new_live(trace, observer);
	return cutter->timeline ? wf_writer_open(trace, out, &cutter->final.writer)
				: wf_out_of_memory();
}

void wf_cutter_free(struct wf_cutter *cutter)
{
	wf_writer_free(cutter->final.writer);
	wf_timeline_free(cutter->timeline);
	wf_vec_free(&cutter->standing);
	wf_merge_free(&cutter->merge);
}
