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

/* With --only, no switch tells the name of a waker that is not traced. */
static wf_name waker_name(struct wf_capture *capture, int32_t tid)
{
	struct waker_name *known = wf_table_get(&capture->waker_names, &tid);
	struct wf_proc_thread thread;

	if (!known && (known = wf_table_put(&capture->waker_names, &tid)) &&
	    wf_proc_thread(tid, tid, &thread))
		known->name = wf_trace_name(&capture->trace, thread.name);
	return known ? known->name : 0;
}

static inline void pass_on(struct wf_capture *capture, uint32_t lane, const struct wf_event *event)
{
	if (capture->flight)
		wf_flight_add(capture->flight, lane, event);
	else
		wf_writer_add(capture->writer, lane, event);
}

static __attribute__((noinline)) void pass_on_named(struct wf_capture *capture, uint32_t lane,
						    const struct wf_event *event)
{
	struct wf_event named = *event;

	if (capture->kernel_ids && event->tid && event->context < WF_CONTEXT_HARDIRQ)
		named.name = waker_name(capture, event->tid);
	pass_on(capture, lane, &named);
}

void wf_capture_store(struct wf_capture *capture, uint32_t lane, const struct wf_event *event)
{
	if (capture->options.only && event->type == WF_EVENT_WAKING)
		pass_on_named(capture, lane, event);
	else
		pass_on(capture, lane, event);
}

uint32_t wf_capture_spare_lane(const struct wf_capture *capture, int cpu)
{
	return LANE_FIRST_READER + (uint32_t)capture->readers.count + cpu;
}

static inline struct wf_error *store(void *context, const struct wf_event *event)
{
	struct reader *reader = context;
	struct wf_capture *capture = reader->capture;
	uint32_t lane = reader->lane;

	capture->stack_walks += event->stack != 0;
	if (capture->user.source)
		capture->user.source->take(capture->user.state, lane, event);
	else
		wf_capture_store(capture, lane, event);
	return NULL;
}

static struct wf_error *store_twin(void *context, const struct wf_event *event)
{
	wf_budget_add_twin(((struct reader *)context)->capture->budget, event);
	return event->type == WF_EVENT_MARKER ? store(context, event) : NULL;
}

/* The main instance's readers come first, and the plain one's follow in the same order. */
static struct wf_error *store_joined(void *context, const struct wf_event *event)
{
	struct reader *reader = context;
	struct wf_capture *capture = reader->capture;
	struct wf_event joined = *event;

	WF_TRY(wf_budget_join(capture->budget, reader - capture->readers.count / INSTANCES,
			      &joined));
	return store(reader, &joined);
}

static struct wf_event_sink sink_for(struct reader *reader)
{
	bool is_main = reader->instance == &reader->capture->instances[INSTANCE_MAIN];

	if (!reader->capture->budget)
		return (struct wf_event_sink){ store, reader };
	return (struct wf_event_sink){ is_main ? store_twin : store_joined, reader };
}

void wf_drain_begin(struct wf_capture *capture)
{
	capture->horizon = capture->start_time;
	capture->pause = SHORTEST_PAUSE;
	if (capture->flight)
		wf_flight_begin(capture->flight, capture->start_time);
	wf_vec_for_each(reader, &capture->readers) {
		wf_reader_restart(reader, sink_for(reader));
		reader->stream.whole_until = capture->start_time;
		reader->lane = LANE_FIRST_READER + (uint32_t)(reader - capture->readers.items);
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

	if (tables_full || stats.pending_events >= MAX_PENDING_EVENTS)
		WF_TRY(wf_writer_flush(capture->writer, capture->has_snapshot && !capture->flight
								? capture->horizon
								: 0));
	return tables_full ? reset_tables(capture) : NULL;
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
	if (capture->user.source)
		capture->horizon = capture->user.source->drained(capture->user.state,
								 capture->horizon, caught_up);
	return capture->flight && capture->has_snapshot
		       ? wf_flight_advance(capture->flight, capture->horizon)
		       : NULL;
}

struct wf_error *wf_drain_buffers(struct wf_capture *capture)
{
	uint64_t now = wf_capture_now(capture), most = 1;

	wf_vec_for_each(reader, &capture->readers)
		reader->pages = reader->read_until = 0;
	for (bool caught_up = false; !caught_up;) {
		caught_up = true;
		wf_vec_for_each(reader, &capture->readers) {
			if (reader->read_until < now)
				WF_TRY(take_turn(reader, now));
			caught_up &= reader->read_until >= now;
			most = WF_MAX(most, reader->pages * wf_ftrace_page_size(capture->ftrace));
		}
		WF_TRY(advance_horizon(capture, now, caught_up));
	}
	if (capture->budget && !capture->stopped)
		WF_TRY(wf_budget_review(capture->budget, now));

	uint64_t fitting =
		wf_scale(capture->pause, capture->buffer_size / TARGET_FILL_DIVISOR, most);

	capture->pause =
		WF_MAX(WF_MIN(fitting, WF_MIN(2 * capture->pause, LONGEST_PAUSE)), SHORTEST_PAUSE);
	return NULL;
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
	WF_TRY(wf_drain_buffers(capture));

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
