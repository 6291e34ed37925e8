/* Takes decoded events through the budget and the user stacks to the file or the flight recorder.
 */
#include "core.h"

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

static inline void note_arrival(struct wf_capture *capture, uint8_t type, uint64_t time)
{
	if (type == WF_EVENT_SWITCH)
		capture->interference.last_switch = time;
	else if (type == WF_EVENT_WAKING)
		capture->interference.last_waking = time;
}

static inline struct wf_error *store(void *context, const struct wf_event *event)
{
	struct reader *reader = context;
	struct wf_capture *capture = reader->capture;

	capture->stack_walks += event->stack != 0;
	note_arrival(capture, event->type, event->time);
	if (capture->user.source)
		capture->user.source->take(capture->user.state, reader->lane, event);
	else
		wf_capture_store(capture, reader->lane, event);
	return NULL;
}

/* Whether nothing after the user stacks looks at each event. */
static bool writes_runs(const struct wf_capture *capture)
{
	return !capture->options.only && !capture->flight;
}

static struct wf_error *store_run(void *context, struct wf_run *run)
{
	struct reader *reader = context;

	for (size_t i = 0; i < run->kind_count; i++) {
		reader->capture->stack_walks += run->kinds[i].stack ? run->counts[i] : 0;
		note_arrival(reader->capture, run->kinds[i].type, run->times[0]);
	}
	wf_writer_add_run(reader->capture->writer, reader->lane, run);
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

static struct wf_error *store_plain_run(void *context, struct wf_run *run)
{
	struct reader *reader = context;
	struct wf_capture *capture = reader->capture;

	if (!wf_budget_skip_run(capture->budget, run))
		return wf_run_expand(run, reader->stream.pairing.sink);
	if (capture->user.source)
		capture->user.source->pass_over(capture->user.state, run);
	return store_run(reader, run);
}

void wf_store_connect(struct reader *reader)
{
	struct wf_capture *capture = reader->capture;
	const struct wf_user_source *source = capture->user.source;

	if (!capture->budget) {
		wf_reader_restart(reader, (struct wf_event_sink){ store, reader });
		if (writes_runs(capture) && !source)
			reader->stream.take_run = store_run;
	} else if (reader->instance == &capture->instances[INSTANCE_MAIN]) {
		wf_reader_restart(reader, (struct wf_event_sink){ store_twin, reader });
	} else {
		wf_reader_restart(reader, (struct wf_event_sink){ store_joined, reader });
		if (writes_runs(capture) && (!source || source->pass_over))
			reader->stream.take_run = store_plain_run;
	}
	reader->lane = LANE_FIRST_READER + (uint32_t)(reader - capture->readers.items);
}
