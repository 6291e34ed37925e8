#include <wakeflame/text.h>

#include "cutter.h"
#include "flight.h"
#include "recorders/proc/procfs.h"
#include "requests.h"
#include "segments.h"

#define SEGMENTS 8
/* Renumbering too often is costly, since every stack must then be looked up again. */
#define SHORTEST_TABLE_LIFE WF_SECOND

#define MEMORY_SHARE_DIVISOR 64
#define SMALLEST_DEFAULT_MEMORY (1 << 20)
#define LARGEST_DEFAULT_MEMORY (64 << 20)
#define DEFAULT_MOST_DUMPS 100

struct wf_flight {
	struct wf_cutter cutter;
	struct wf_flight_options options;
	uint64_t tables_since;
	struct wf_segments segments;
	struct wf_dump_requests requests;
};

/* A dump may end here. */
static struct wf_error *flush_up_to_now(struct wf_flight *flight)
{
	struct wf_cutter *cutter = &flight->cutter;

	wf_cutter_write_edge(cutter, WF_MAX(cutter->now - 1, flight->segments.newest_start));
	return wf_writer_flush(cutter->final.writer, cutter->now);
}

static struct wf_error *start_segment(struct wf_flight *flight)
{
	WF_TRY(flush_up_to_now(flight));
	wf_segments_start(&flight->segments, flight->cutter.now);
	WF_TRY(wf_writer_reset(flight->cutter.final.writer));
	wf_cutter_restate(&flight->cutter);
	return NULL;
}

/* Inside a gap nothing is known of the threads, so there only the memory's limit ends a segment. */
static bool segment_is_over(const struct wf_flight *flight)
{
	return flight->segments.newest_bytes >= flight->options.memory / SEGMENTS ||
	       (flight->cutter.now - flight->segments.newest_start >=
			flight->options.span / SEGMENTS &&
		!wf_timeline_has_open_gap(flight->cutter.timeline));
}

static void trim(struct wf_flight *flight)
{
	wf_segments_trim(&flight->segments, flight->cutter.now, flight->options.span,
			 flight->options.memory);
}

static struct wf_error *keep_until(struct wf_flight *flight, uint64_t horizon)
{
	WF_TRY(wf_cutter_write_until(&flight->cutter, horizon));
	if (flight->options.wait)
		wf_requests_check_open_waits(&flight->requests, flight->cutter.timeline,
					     flight->cutter.now);
	if (!flight->cutter.clock->stop && segment_is_over(flight))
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

	return keep_until(flight, flight->cutter.clock->stop + 1);
}

/* After a whole span, the tables hold names and stacks of events that have been dropped. */
static bool has_stale_tables(const struct wf_final_stage *stage)
{
	const struct wf_flight *flight = (const struct wf_flight *)stage;

	return flight->cutter.now - flight->tables_since >
	       WF_MAX(flight->options.span, SHORTEST_TABLE_LIFE);
}

static void renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	struct wf_flight *flight = (struct wf_flight *)stage;

	flight->tables_since = flight->cutter.now;
	wf_cutter_renumber(stage, old);
	wf_holdups_forget(&flight->requests.holdups);
}

static void destroy(struct wf_final_stage *stage)
{
	struct wf_flight *flight = (struct wf_flight *)stage;

	wf_cutter_free(&flight->cutter);
	wf_segments_free(&flight->segments);
	wf_holdups_forget(&flight->requests.holdups);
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
		.cutter.final = { .stage = { .advance = advance, .renumber = renumber },
				  .has_stale_tables = has_stale_tables,
				  .finish = finish,
				  .destroy = destroy },
		.options = with_defaults(*options),
		.requests = { .options = &flight->options, .trace = trace },
	};

	const struct wf_observer observer = { .span = options->wait ? wf_requests_note_span : NULL,
					      .event = wf_requests_note_event,
					      .context = &flight->requests };

	return wf_cutter_open(&flight->cutter, trace, clock, &observer,
			      wf_segments_sink(&flight->segments));
}

struct wf_final_stage *wf_flight_stage(struct wf_flight *flight)
{
	return &flight->cutter.final;
}

void wf_flight_begin(struct wf_flight *flight)
{
	flight->cutter.now = flight->tables_since = flight->cutter.clock->start;
	wf_segments_start(&flight->segments, flight->cutter.now);
}

void wf_flight_request_dump(struct wf_flight *flight, const char *reason)
{
	wf_requests_force(&flight->requests, wf_clock_now(flight->cutter.clock), reason);
}

bool wf_flight_dump_is_due(const struct wf_flight *flight)
{
	return flight->requests.due && flight->requests.due <= flight->cutter.now;
}

static void describe_dump(const struct wf_flight *flight, struct wf_trace *facts,
			  struct wf_dump *dump)
{
	uint64_t start = flight->cutter.clock->start;
	uint64_t from = wf_segments_oldest_start(&flight->segments),
		 length = flight->cutter.now - 1 - from;

	snprintf(dump->summary, sizeof(dump->summary),
		 "%s, from %.3f s to %.3f s of the recording, for %s",
		 wf_duration_text(length).text, (double)(from - start) / WF_SECOND,
		 (double)(flight->cutter.now - 1 - start) / WF_SECOND,
		 flight->requests.due ? flight->requests.reason : "its end");
	wf_trace_set_fact(facts, "dump", dump->summary);
	dump->cut_short = from > start && flight->cutter.now - from < flight->options.span;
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
	return wf_writer_end_copy(flight->cutter.final.writer, &facts, out);
}

void wf_flight_forget_request(struct wf_flight *flight)
{
	wf_requests_clear(&flight->requests, flight->cutter.now);
}
