#include <wakeflame/text.h>

#include "flight.h"
#include "libtrace/events/merge.h"
#include "recorders/proc/procfs.h"
#include "requests.h"
#include "segments.h"

#define SEGMENTS 8
#define MAX_PENDING_EVENTS 32768
/* Renumbering too often is costly, since every stack must then be looked up again. */
#define SHORTEST_TABLE_LIFE WF_SECOND

#define MEMORY_SHARE_DIVISOR 64
#define SMALLEST_DEFAULT_MEMORY (1 << 20)
#define LARGEST_DEFAULT_MEMORY (64 << 20)
#define DEFAULT_MOST_DUMPS 100
#define MOST_LISTENERS 1024

struct wf_flight {
	struct wf_final_stage final;
	struct wf_trace *trace;
	const struct wf_clock *clock;
	struct wf_flight_options options;
	struct wf_merge merge;
	uint64_t now; /* all earlier events have been written */
	uint64_t tables_since;
	struct wf_segments segments;
	struct wf_dump_requests requests;

	/* What each segment starts by repeating. */
	struct wf_timeline *timeline;
	WF_VEC(struct wf_event) standing;
	int32_t first_target;
};

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	wf_merge_push(&((struct wf_flight *)stage)->merge, lane, event);
}

/* After the merge, one lane serves each CPU, and one the events of none. */
static void write_event(void *context, const struct wf_event *event)
{
	wf_writer_add(((struct wf_flight *)context)->final.writer, (uint32_t)(event->cpu + 1),
		      event);
}

static void write_annotation(struct wf_flight *flight, uint64_t time, struct wf_event event)
{
	event.time = time;
	event.cpu = WF_NO_CPU;
	write_event(flight, &event);
}

/* One that is left out only makes its connections go by their lower port. */
static void keep_listener(struct wf_flight *flight, int32_t port)
{
	wf_vec_for_each(event, &flight->standing)
		if (event->type == WF_EVENT_LISTENER && event->other == port)
			return;
	if (flight->standing.count < MOST_LISTENERS)
		wf_vec_push(&flight->standing,
			    (struct wf_event){ .type = WF_EVENT_LISTENER, .other = port });
}

static void follow(struct wf_flight *flight, const struct wf_event *event)
{
	wf_timeline_event(flight->timeline, event);
	if (event->type == WF_EVENT_MARKER) {
		wf_requests_note_marker(&flight->requests, event);
	} else if (event->type == WF_EVENT_CHANNEL || event->type == WF_EVENT_DEVICE ||
		   event->type == WF_EVENT_DOMAIN) {
		wf_vec_push(&flight->standing, *event);
	} else if (event->type == WF_EVENT_LISTENER || event->type == WF_EVENT_TCP_LISTEN) {
		keep_listener(flight, event->other);
	} else if (event->type == WF_EVENT_TARGET && !flight->first_target) {
		flight->first_target = event->tid;
		flight->requests.has_target = true;
	}
}

static struct wf_error *keep_event(void *context, const struct wf_event *event)
{
	struct wf_flight *flight = context;
	struct wf_writer *writer = flight->final.writer;
	struct wf_event in_order = *event;

	/* A straggler must not come before the segment that it lands in. */
	in_order.time = WF_MAX(event->time, flight->now);
	follow(flight, &in_order);
	write_event(flight, &in_order);
	return wf_writer_pending(writer) < MAX_PENDING_EVENTS
		       ? NULL
		       : wf_writer_flush(writer, in_order.time);
}

/* A dump may end here, and without the edge it would seem to end at its last event. */
static struct wf_error *flush_up_to_now(struct wf_flight *flight)
{
	write_annotation(flight, WF_MAX(flight->now - 1, flight->segments.newest_start),
			 (struct wf_event){ .type = WF_EVENT_EDGE });
	return wf_writer_flush(flight->final.writer, flight->now);
}

static struct wf_error *start_segment(struct wf_flight *flight)
{
	uint64_t now = flight->now;

	WF_TRY(flush_up_to_now(flight));
	wf_segments_start(&flight->segments, now);
	WF_TRY(wf_writer_reset(flight->final.writer));
	write_annotation(flight, now, (struct wf_event){ .type = WF_EVENT_EDGE });
	/* Even if the target has ended, the views must not show everyone else instead. */
	if (flight->first_target)
		write_annotation(
			flight, now,
			(struct wf_event){ .type = WF_EVENT_TARGET, .tid = flight->first_target });
	wf_vec_for_each(event, &flight->standing)
		write_annotation(flight, now, *event);
	wf_timeline_prune(flight->timeline);
	wf_timeline_restate(flight->timeline, now, write_event, flight);
	return NULL;
}

/* Inside a gap nothing is known of the threads, so there only the memory's limit ends a segment. */
static bool segment_is_over(const struct wf_flight *flight)
{
	return flight->segments.newest_bytes >= flight->options.memory / SEGMENTS ||
	       (flight->now - flight->segments.newest_start >= flight->options.span / SEGMENTS &&
		!wf_timeline_has_open_gap(flight->timeline));
}

static void trim(struct wf_flight *flight)
{
	wf_segments_trim(&flight->segments, flight->now, flight->options.span,
			 flight->options.memory);
}

static struct wf_error *keep_until(struct wf_flight *flight, uint64_t horizon)
{
	WF_TRY(wf_merge_release(&flight->merge, horizon,
				&(struct wf_event_sink){ keep_event, flight }));
	flight->now = WF_MAX(flight->now, horizon);
	if (flight->options.wait)
		wf_requests_check_open_waits(&flight->requests, flight->timeline, flight->now);
	if (!flight->clock->stop && segment_is_over(flight))
		WF_TRY(start_segment(flight));
	trim(flight);
	return NULL;
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	return progress->in_snapshot ? NULL
				     : keep_until((struct wf_flight *)stage, progress->horizon);
}

static struct wf_error *finish(struct wf_final_stage *stage)
{
	struct wf_flight *flight = (struct wf_flight *)stage;

	return keep_until(flight, flight->clock->stop + 1);
}

/* After a whole span, the tables hold names and stacks of events that have been dropped. */
static bool has_stale_tables(const struct wf_final_stage *stage)
{
	const struct wf_flight *flight = (const struct wf_flight *)stage;

	return flight->now - flight->tables_since >
	       WF_MAX(flight->options.span, SHORTEST_TABLE_LIFE);
}

static void renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	struct wf_flight *flight = (struct wf_flight *)stage;

	flight->tables_since = flight->now;
	wf_merge_adopt(&flight->merge, flight->trace, old);
	wf_vec_for_each(event, &flight->standing)
		wf_trace_adopt_event(flight->trace, old, event);
	wf_timeline_prune(flight->timeline);
	wf_timeline_renumber(flight->timeline, old);
}

static void destroy(struct wf_final_stage *stage)
{
	struct wf_flight *flight = (struct wf_flight *)stage;

	wf_writer_free(stage->writer);
	wf_segments_free(&flight->segments);
	wf_timeline_free(flight->timeline);
	wf_vec_free(&flight->standing);
	wf_merge_free(&flight->merge);
	free(flight);
}

static struct wf_flight_options with_defaults(struct wf_flight_options options)
{
	uint64_t share = wf_machine_memory() / MEMORY_SHARE_DIVISOR;

	if (!options.memory)
		options.memory =
			WF_MAX(WF_MIN(share, LARGEST_DEFAULT_MEMORY), SMALLEST_DEFAULT_MEMORY);
	if (!options.most_dumps)
		options.most_dumps = DEFAULT_MOST_DUMPS;
	return options;
}

struct wf_error *wf_flight_open(struct wf_trace *trace, const struct wf_clock *clock,
				const struct wf_flight_options *options, struct wf_flight **result)
{
	struct wf_flight *flight = *result = wf_alloc(1, sizeof(*flight));

	if (!flight)
		return wf_out_of_memory();
	*flight = (struct wf_flight){
		.final = { .stage = { .take = take, .advance = advance, .renumber = renumber },
			   .holds_events = true,
			   .has_stale_tables = has_stale_tables,
			   .finish = finish,
			   .destroy = destroy },
		.trace = trace,
		.clock = clock,
		.options = with_defaults(*options),
		.requests = { .options = &flight->options, .trace = trace },
	};
	flight->timeline = wf_timeline_new_live(
		trace, &(struct wf_observer){ .span = options->wait ? wf_requests_note_span : NULL,
					      .context = &flight->requests });
	if (!flight->timeline)
		return wf_out_of_memory();
	return wf_writer_open(trace, wf_segments_sink(&flight->segments), &flight->final.writer);
}

struct wf_final_stage *wf_flight_stage(struct wf_flight *flight)
{
	return &flight->final;
}

void wf_flight_begin(struct wf_flight *flight)
{
	flight->now = flight->tables_since = flight->clock->start;
	wf_segments_start(&flight->segments, flight->now);
}

void wf_flight_request_dump(struct wf_flight *flight, const char *reason)
{
	wf_requests_force(&flight->requests, wf_clock_now(flight->clock), reason);
}

bool wf_flight_dump_is_due(const struct wf_flight *flight)
{
	return flight->requests.due && flight->requests.due <= flight->now;
}

static void describe_dump(const struct wf_flight *flight, struct wf_trace *facts,
			  struct wf_dump *dump)
{
	uint64_t start = flight->clock->start;
	uint64_t from = wf_segments_oldest_start(&flight->segments),
		 length = flight->now - 1 - from;

	snprintf(dump->summary, sizeof(dump->summary),
		 "%s, from %.3f s to %.3f s of the recording, for %s",
		 wf_duration_text(length).text, (double)(from - start) / WF_SECOND,
		 (double)(flight->now - 1 - start) / WF_SECOND,
		 flight->requests.due ? flight->requests.reason : "its end");
	wf_trace_set_fact(facts, "dump", dump->summary);
	dump->cut_short = from > start && flight->now - from < flight->options.span;
	if (dump->cut_short)
		wf_notes_add(&facts->warnings, WF_DUMP_CUT_SHORT_WARNING);
	dump->bytes = flight->segments.bytes;
}

struct wf_error *wf_flight_dump(struct wf_flight *flight, struct wf_byte_sink out,
				struct wf_dump *dump)
{
	WF_SCOPED(wf_trace_free) struct wf_trace facts = { 0 };

	WF_TRY(flush_up_to_now(flight));
	trim(flight);
	describe_dump(flight, &facts, dump);
	WF_TRY(wf_write_header(out));
	WF_TRY(wf_segments_write(&flight->segments, out));
	return wf_writer_end_copy(flight->final.writer, &facts, out);
}

void wf_flight_forget_request(struct wf_flight *flight)
{
	wf_requests_clear(&flight->requests, flight->now);
}
