/* Moves events from the ring buffers to the file, in bounded memory. */
#include "core.h"

/* An event has its time a little before it can be read; longer if its vCPU is descheduled. */
#define COMMIT_MARGIN (50 * WF_MS)
#define STACK_PATIENCE (250 * WF_MS)
#define FLUSH_INTERVAL (500 * WF_MS)
#define LONGEST_PAUSE (100 * WF_MS)
#define SHORTEST_PAUSE (2 * WF_MS)
/* The part of a ring buffer that should fill between two drains. */
#define TARGET_FILL_DIVISOR 8

/* The CPUs take turns, so that what waits for the slowest of them stays small. */
#define PAGES_IN_A_TURN 64
#define PAGES_BETWEEN_CHECKS 8

#define MAX_PENDING_EVENTS 65536
#define MAX_TABLE_MEMORY (4 << 20)
/* No event takes more than this, unless it brings new definitions. */
#define PENDING_EVENT_SIZE 8

void wf_drain_begin(struct wf_capture *capture)
{
	capture->horizon = capture->start_time;
	capture->pause = SHORTEST_PAUSE;
	if (capture->flight)
		wf_flight_begin(capture->flight, capture->start_time);
	wf_vec_for_each(reader, &capture->readers) {
		wf_store_connect(reader);
		reader->stream.whole_until = capture->start_time;
	}
}

static struct wf_error *reset_tables(struct wf_capture *capture)
{
	WF_SCOPED(wf_trace_free) struct wf_trace old = { 0 };

	WF_TRY(wf_writer_reset(capture->writer));
	wf_trace_retire_tables(&capture->trace, &old);
	wf_ftrace_forget_ids(capture->ftrace);
	wf_table_free(&capture->waker_names);
	wf_vec_for_each(reader, &capture->readers)
		wf_vec_for_each(event, &reader->stream.pairing.held)
			wf_trace_adopt_event(&capture->trace, &old, event);
	if (capture->user.source)
		capture->user.source->renumber(capture->user.state, &old);
	if (capture->budget)
		wf_budget_renumber(capture->budget, &old);
	if (capture->flight)
		wf_flight_renumber(capture->flight, &old);
	return wf_memory_check();
}

static struct wf_error *limit_memory(struct wf_capture *capture)
{
	struct wf_writer_stats stats = wf_writer_stats(capture->writer);
	size_t user_memory =
		capture->user.source ? capture->user.source->memory(capture->user.state) : 0;
	bool tables_full = stats.table_memory + wf_trace_memory(&capture->trace) + user_memory +
				   wf_ftrace_memory(capture->ftrace) >
			   MAX_TABLE_MEMORY;
	bool resets =
		tables_full || (capture->flight && wf_flight_tables_are_stale(capture->flight));

	if (resets || stats.pending_events >= MAX_PENDING_EVENTS)
		WF_TRY(wf_writer_flush(capture->writer, capture->has_snapshot && !capture->flight
								? capture->horizon
								: 0));
	return resets ? reset_tables(capture) : NULL;
}

/* A busy CPU may never run dry, so it is read only as far as `now`. */
static struct wf_error *take_turn(struct reader *reader, uint64_t now)
{
	struct wf_capture *capture = reader->capture;
	struct wf_ftrace_stream *stream = &reader->stream;
	bool got_page = true;

	for (int pages = 0; got_page && (capture->stopped || stream->whole_until <= now); pages++) {
		if (pages == PAGES_IN_A_TURN)
			return NULL;
		WF_TRY(wf_reader_next_page(reader, &got_page));
		if (!got_page || reader->pages++ % PAGES_BETWEEN_CHECKS == 0)
			WF_TRY(limit_memory(capture));
	}
	reader->read_until = now;
	if (!capture->stopped)
		stream->whole_until = WF_MAX(stream->whole_until, now - WF_MIN(now, COMMIT_MARGIN));
	return wf_pairing_expire(&stream->pairing, now - WF_MIN(now, STACK_PATIENCE));
}

/* Every event before the horizon has been stored. */
static struct wf_error *advance_horizon(struct wf_capture *capture, uint64_t now, bool caught_up)
{
	capture->horizon = capture->stopped ? capture->stop_time : now;
	wf_vec_for_each(reader, &capture->readers)
		if (!capture->stopped || reader->read_until < now ||
		    reader->stream.pairing.held.count)
			capture->horizon =
				WF_MIN(capture->horizon, wf_ftrace_horizon(&reader->stream));
	/* A gap may yet have to start there. */
	if (!capture->interference.gap_start)
		capture->horizon = WF_MIN(capture->horizon, capture->interference.intact_until);
	else
		capture->horizon = WF_MIN(capture->horizon, capture->interference.last_look);
	if (capture->user.source)
		capture->horizon = capture->user.source->drained(capture->user.state,
								 capture->horizon, caught_up);
	return capture->flight && capture->has_snapshot
		       ? wf_flight_advance(capture->flight, capture->horizon)
		       : NULL;
}

struct wf_error *wf_drain_buffers(struct wf_capture *capture)
{
	uint64_t now = wf_capture_now(capture);

	if (!capture->stopped)
		wf_interference_look(capture, now, false);
	wf_interference_report(capture);
	if (capture->stopped || capture->interference.last_look == now)
		wf_symbols_refresh(capture);
	wf_vec_for_each(reader, &capture->readers)
		reader->pages = reader->read_until = 0;
	for (bool caught_up = false; !caught_up;) {
		caught_up = true;
		wf_vec_for_each(reader, &capture->readers) {
			if (reader->read_until < now)
				WF_TRY(take_turn(reader, now));
			caught_up &= reader->read_until >= now;
		}
		WF_TRY(advance_horizon(capture, now, caught_up));
	}
	return NULL;
}

/* By the fullest buffer of the last drain. */
static void adapt_pause(struct wf_capture *capture)
{
	uint64_t most = 1;

	wf_vec_for_each(reader, &capture->readers)
		most = WF_MAX(most, reader->pages * wf_ftrace_page_size(capture->ftrace));

	uint64_t fitting =
		wf_scale(capture->pause, capture->buffer_size / TARGET_FILL_DIVISOR, most);

	capture->pause =
		WF_MAX(WF_MIN(fitting, WF_MIN(2 * capture->pause, LONGEST_PAUSE)), SHORTEST_PAUSE);
}

static void poll_recorders(struct wf_capture *capture)
{
	wf_vec_for_each(active, &capture->recorders)
		if (active->recorder->poll)
			active->recorder->poll(capture, active->state);
}

struct wf_error *wf_drain_flush(struct wf_capture *capture)
{
	capture->last_flush = wf_capture_now(capture);
	poll_recorders(capture);
	wf_table_free(&capture->waker_names);
	return wf_writer_flush(capture->writer, capture->horizon);
}

struct wf_error *wf_capture_drain(struct wf_capture *capture)
{
	uint64_t now = wf_capture_now(capture);

	WF_TRY(wf_drain_buffers(capture));
	adapt_pause(capture);
	if (capture->budget && !capture->stopped)
		WF_TRY(wf_budget_review(capture->budget, now));

	struct wf_writer_stats stats = wf_writer_stats(capture->writer);
	/* A chunk that does not fit is dropped whole, so chunks shrink near the limit. */
	bool nearly_full =
		capture->options.max_size &&
		stats.bytes + stats.pending_events * PENDING_EVENT_SIZE > capture->options.max_size;

	if (nearly_full || wf_capture_now(capture) - capture->last_flush >= FLUSH_INTERVAL)
		return wf_drain_flush(capture);
	return NULL;
}

static struct wf_error *finish_reader(struct reader *reader)
{
	char path[64];

	snprintf(path, sizeof(path), "per_cpu/cpu%d/stats", reader->stream.cpu);

	WF_SCOPED(wf_drop_memory)
	char *stats = tracefs_instance_file_read(reader->instance->handle, path, NULL);

	return wf_ftrace_finish(&reader->stream, stats);
}

struct wf_error *wf_capture_finish(struct wf_capture *capture)
{
	wf_capture_stop(capture);
	poll_recorders(capture);

	struct wf_error *error =
		wf_writer_stats(capture->writer).full ? NULL : wf_drain_buffers(capture);

	if (error && error->code != WF_ERR_LIMIT)
		return error;
	wf_error_free(error);
	wf_vec_for_each(reader, &capture->readers)
		WF_TRY(finish_reader(reader));
	WF_TRY(advance_horizon(capture, 0, true));
	if (capture->flight)
		return wf_flight_advance(capture->flight, capture->stop_time + 1);
	wf_capture_annotate(capture, (struct wf_event){ .type = WF_EVENT_EDGE });
	return wf_writer_finish(capture->writer);
}
