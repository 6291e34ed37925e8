#include <wakeflame/text.h>

#include "flight.h"

#define SEGMENTS 8
#define MAX_PENDING_EVENTS 32768
/* Fresh tables mean that every stack is looked up again. */
#define SHORTEST_TABLE_LIFE WF_SECOND

static struct wf_error *keep_chunk(void *context, const void *data, size_t size)
{
	struct flight *flight = context;
	struct kept_chunk chunk = { NULL, size,
				    flight->starts_segment ? flight->segment_start : 0 };

	/* The file's header. Each dump gets its own. */
	if (!flight->segment_start)
		return NULL;
	if (!(chunk.bytes = wf_alloc(size, 1)) || !wf_vec_push(&flight->chunks, chunk)) {
		free(chunk.bytes);
		return wf_memory_check();
	}
	memcpy(chunk.bytes, data, size);
	flight->starts_segment = false;
	flight->bytes += size;
	flight->segment_bytes += size;
	return NULL;
}

struct wf_error *wf_flight_open(struct wf_capture *capture)
{
	struct flight *flight = capture->flight = wf_alloc(1, sizeof(*flight));

	if (!flight)
		return wf_memory_check();
	*flight = (struct flight){ .capture = capture, .options = capture->options.flight };
	WF_TRY(wf_writer_open(&capture->trace, (struct wf_byte_sink){ keep_chunk, flight },
			      &capture->writer));
	return NULL;
}

void wf_flight_begin(struct flight *flight, uint64_t time)
{
	flight->now = flight->segment_start = flight->tables_since = time;
	flight->starts_segment = true;
}

void wf_flight_close(struct flight *flight)
{
	if (!flight)
		return;
	wf_vec_for_each(chunk, &flight->chunks)
		free(chunk->bytes);
	wf_vec_free(&flight->chunks);
	wf_vec_free(&flight->channels);
	wf_vec_free(&flight->in_gap);
	wf_table_free(&flight->threads);
	wf_merge_free(&flight->merge);
	free(flight);
}

void wf_flight_add(struct flight *flight, uint32_t lane, const struct wf_event *event)
{
	wf_merge_push(&flight->merge, lane, event);
}

static struct wf_error *write_event(void *context, const struct wf_event *event)
{
	struct flight *flight = context;
	struct wf_writer *writer = flight->capture->writer;
	struct wf_event in_order = *event;

	/* A straggler must not come before the segment that it lands in. */
	in_order.time = WF_MAX(event->time, flight->now);
	wf_flight_follow(flight, &in_order);
	wf_writer_add(writer, (uint32_t)(event->cpu + 1), &in_order);
	return wf_writer_pending(writer) < MAX_PENDING_EVENTS
		       ? NULL
		       : wf_writer_flush(writer, in_order.time);
}

static void drop_old_segments(struct flight *flight)
{
	struct kept_chunk *chunks = flight->chunks.items;
	size_t first = 0;

	for (size_t next = 1; next < flight->chunks.count; next++) {
		if (!chunks[next].segment_start)
			continue;
		if (flight->now - chunks[next].segment_start < flight->options.span &&
		    flight->bytes <= flight->options.memory)
			break;
		for (; first < next; first++) {
			flight->bytes -= chunks[first].size;
			free(chunks[first].bytes);
		}
	}
	flight->chunks.count -= first;
	if (first)
		memmove(chunks, chunks + first, flight->chunks.count * sizeof(*chunks));
}

/* A dump may end here, and would otherwise seem to end at its last event. */
static struct wf_error *flush_up_to_now(struct flight *flight)
{
	struct wf_event edge = { .type = WF_EVENT_EDGE,
				 .cpu = WF_NO_CPU,
				 .time = WF_MAX(flight->now - 1, flight->segment_start) };

	wf_writer_add(flight->capture->writer, 0, &edge);
	return wf_writer_flush(flight->capture->writer, flight->now);
}

static struct wf_error *start_segment(struct flight *flight)
{
	WF_TRY(flush_up_to_now(flight));
	flight->segment_start = flight->now;
	flight->segment_bytes = 0;
	flight->starts_segment = true;
	WF_TRY(wf_writer_reset(flight->capture->writer));
	wf_flight_describe_threads(flight);
	return NULL;
}

struct wf_error *wf_flight_advance(struct flight *flight, uint64_t horizon)
{
	WF_TRY(wf_merge_release(&flight->merge, horizon,
				&(struct wf_event_sink){ write_event, flight }));
	flight->now = WF_MAX(flight->now, horizon);

	bool is_long = flight->now - flight->segment_start >= flight->options.span / SEGMENTS;

	if (flight->options.wait)
		wf_flight_check_open_waits(flight);
	if (!flight->capture->stopped &&
	    (flight->segment_bytes >= flight->options.memory / SEGMENTS ||
	     (is_long && !flight->open_gaps)))
		WF_TRY(start_segment(flight));
	drop_old_segments(flight);
	return NULL;
}

bool wf_flight_tables_are_stale(const struct flight *flight)
{
	return flight->now - flight->tables_since >
	       WF_MAX(flight->options.span, SHORTEST_TABLE_LIFE);
}

void wf_flight_renumber(struct flight *flight, const struct wf_trace *old)
{
	struct wf_trace *trace = &flight->capture->trace;

	flight->tables_since = flight->now;
	wf_merge_adopt(&flight->merge, trace, old);
	wf_vec_for_each(channel, &flight->channels)
		wf_trace_adopt_event(trace, old, channel);
	wf_vec_for_each(thread, &flight->threads) {
		struct wf_event ids = { .name = thread->name,
					.stack = thread->stack,
					.user_stack = thread->user_stack };

		wf_trace_adopt_event(trace, old, &ids);
		thread->name = ids.name;
		thread->stack = ids.stack;
		thread->user_stack = ids.user_stack;
	}
}

static void describe_dump(const struct flight *flight, struct wf_trace *facts, struct wf_dump *dump)
{
	const struct wf_capture *capture = flight->capture;
	uint64_t from = flight->chunks.items[0].segment_start, length = flight->now - 1 - from;

	snprintf(dump->summary, sizeof(dump->summary),
		 "%s, from %.3f s to %.3f s of the recording, for %s",
		 wf_duration_text(length).text, (double)(from - capture->start_time) / WF_SECOND,
		 (double)(flight->now - 1 - capture->start_time) / WF_SECOND,
		 flight->request.due ? flight->request.reason : "its end");
	wf_trace_set_fact(facts, "dump", dump->summary);
	dump->cut_short = from > capture->start_time && flight->now - from < flight->options.span;
	if (dump->cut_short)
		wf_notes_add(&facts->warnings, WF_DUMP_CUT_SHORT_WARNING);
	dump->bytes = flight->bytes;
}

struct wf_error *wf_capture_dump(struct wf_capture *capture, struct wf_byte_sink out,
				 struct wf_dump *dump)
{
	WF_SCOPED(wf_trace_free) struct wf_trace facts = { 0 };
	struct flight *flight = capture->flight;

	WF_TRY(flush_up_to_now(flight));
	drop_old_segments(flight);
	describe_dump(flight, &facts, dump);
	WF_TRY(wf_write_header(out));
	wf_vec_for_each(chunk, &flight->chunks)
		WF_TRY(out.write(out.context, chunk->bytes, chunk->size));
	return wf_writer_end_copy(capture->writer, &facts, out);
}

void wf_capture_forget_request(struct wf_capture *capture)
{
	capture->flight->request.due = 0;
	capture->flight->quiet_until = capture->flight->now + capture->flight->options.span / 2;
}
