/* Decodes the pages of all CPUs and instances, and merges their events. */
#include <inttypes.h>

#include "libtrace/events/merge.h"
#include <wakeflame/kernel.h>

#include "tracedat.h"

#define SURVEY_PAGES 512
#define SURVEY_TIMER_INTERRUPTS 16
#define NAMES_LANE 0

/* The instance that a kind of event is taken from. Several may have recorded it. */
struct owner {
	uint32_t instance;
	bool chosen, has_stack;
};

struct reading;

/* The reading of one extent, which is one lane of the merge. */
struct lane {
	struct reading *reading;
	struct dat_extent *extent;
	struct wf_ftrace_stream stream;
	uint64_t first_time; /* as the file has it; UINT64_MAX if the survey met no event */
	uint64_t horizon;    /* in nanoseconds; all its events before this are in the merge */
	bool finished;
};

struct reading {
	struct dat_file *file;
	WF_VEC(struct lane) lanes;
	struct wf_merge merge;
	struct owner owners[WF_EVENT_FIRST_ANNOTATION][WF_HANDLER_SOFTIRQ + 1];
	uint64_t start;			  /* in nanoseconds */
	uint64_t ticks, timer_interrupts; /* seen by the survey */
};

static void free_reading(struct reading *reading)
{
	wf_vec_for_each(lane, &reading->lanes)
		wf_ftrace_stream_free(&lane->stream);
	wf_vec_free(&reading->lanes);
	wf_merge_free(&reading->merge);
}

static uint64_t to_nanoseconds(const struct lane *lane, uint64_t time)
{
	return dat_nanoseconds(&lane->reading->file->conversion, lane->extent->cpu, time);
}

static struct owner *owner_of(struct reading *reading, const struct wf_event *event)
{
	bool is_handler = event->type == WF_EVENT_IRQ_ENTRY || event->type == WF_EVENT_IRQ_EXIT;

	return &reading->owners[event->type][is_handler ? event->detail : 0];
}

static struct wf_error *survey_event(void *context, const struct wf_event *event)
{
	struct lane *lane = context;
	struct reading *reading = lane->reading;

	if (event->type == WF_EVENT_GAP_START)
		return NULL;
	lane->first_time = WF_MIN(lane->first_time, event->time);
	if (!wf_event_is_record(event))
		return NULL;

	struct owner *owner = owner_of(reading, event);

	if (!owner->chosen || (event->stack && !owner->has_stack))
		*owner = (struct owner){ lane->extent->instance, true, event->stack != 0 };
	reading->ticks += event->type == WF_EVENT_SAMPLE;
	reading->timer_interrupts +=
		event->type == WF_EVENT_IRQ_ENTRY && event->stack &&
		wf_kernel_is_timer(wf_trace_text(reading->file->trace, event->other_name));
	return NULL;
}

static bool is_duplicate(struct lane *lane, const struct wf_event *event)
{
	const struct dat_file *file = lane->reading->file;

	if (file->instances.count == 1 || !wf_event_is_record(event) ||
	    event->type == WF_EVENT_OTHER || event->type == WF_EVENT_MARKER ||
	    event->type == WF_EVENT_FORK)
		return false;

	struct owner *owner = owner_of(lane->reading, event);

	if (!owner->chosen)
		*owner = (struct owner){ .instance = lane->extent->instance, .chosen = true };
	if (owner->instance == lane->extent->instance)
		return false;
	wf_notes_add(&file->trace->warnings,
		     "the instances '%s' and '%s' recorded the same kind of event; that of the "
		     "first is used",
		     file->instances.items[owner->instance].name,
		     file->instances.items[lane->extent->instance].name);
	return true;
}

static struct wf_error *merge_event(void *context, const struct wf_event *decoded)
{
	struct lane *lane = context;
	struct reading *reading = lane->reading;
	struct wf_event event = *decoded;

	if (is_duplicate(lane, &event))
		return NULL;
	/* A gap before a CPU's first event starts with the trace. */
	event.time = event.time ? to_nanoseconds(lane, event.time) : reading->start;
	wf_merge_push(&reading->merge, NAMES_LANE + 1 + (uint32_t)(lane - reading->lanes.items),
		      &event);
	return NULL;
}

static void start_lane(struct lane *lane, struct wf_error *(*sink)(void *, const struct wf_event *))
{
	wf_ftrace_stream_free(&lane->stream);
	lane->stream = (struct wf_ftrace_stream){
		.ftrace = lane->reading->file->ftrace,
		.cpu = lane->extent->cpu,
		.pairing = { .sink = { sink, lane }, .user_stacks = true },
	};
	dat_rewind(lane->extent);
	lane->finished = false;
}

static struct wf_error *decode_page(struct lane *lane)
{
	struct dat_file *file = lane->reading->file;
	const struct dat_instance *instance = &file->instances.items[lane->extent->instance];
	const uint8_t *page;
	struct wf_error *error = dat_next_page(file, lane->extent, &page);
	char place[96];

	if (error)
		return wf_error_first(wf_ftrace_skip(&lane->stream), error);
	lane->finished = !page;
	error = page ? wf_ftrace_decode(&lane->stream, page, instance->page_size) : NULL;
	if (!error)
		return NULL;
	snprintf(place, sizeof(place), "CPU %d is damaged near byte %" PRIu64, lane->extent->cpu,
		 lane->extent->page_offset);
	return wf_error_in(error, place);
}

/* Looks at the first pages, to learn when the trace starts and what was recorded where. */
static struct wf_error *survey(struct reading *reading)
{
	struct dat_file *file = reading->file;

	wf_ftrace_set_tick(file->ftrace, WF_TICK_HRTIMER, 0);
	wf_vec_for_each(lane, &reading->lanes) {
		lane->first_time = UINT64_MAX;
		start_lane(lane, survey_event);
		for (int page = 0; page < SURVEY_PAGES && !lane->finished; page++) {
			/*
			 * Damage is reported later, when the page is decoded again for its events.
			 */
			wf_error_free(decode_page(lane));
			if (lane->stream.whole_until &&
			    (reading->ticks ||
			     reading->timer_interrupts >= SURVEY_TIMER_INTERRUPTS))
				break;
		}
		WF_TRY(wf_pairing_expire(&lane->stream.pairing, UINT64_MAX));
	}
	if (!reading->ticks && reading->timer_interrupts)
		wf_ftrace_set_tick(file->ftrace, WF_TICK_INTERRUPT, 0);
	return NULL;
}

static const char *clock_of(const struct dat_file *file, uint32_t instance)
{
	const char *own = file->instances.items[instance].clock;

	return *own ? own : file->clock;
}

static struct wf_error *check_clocks(struct reading *reading)
{
	struct dat_file *file = reading->file;
	const struct owner *switches = &reading->owners[WF_EVENT_SWITCH][0];
	const char *clock = clock_of(file, switches->chosen ? switches->instance
							    : file->extents.items[0].instance);

	WF_TRY(dat_choose_clock(&file->conversion, clock));
	if (*clock)
		wf_trace_set_fact(file->trace, "clock", clock);
	wf_vec_for_each(lane, &reading->lanes) {
		uint32_t instance = lane->extent->instance;

		start_lane(lane, merge_event);
		lane->finished = strcmp(clock_of(file, instance), clock) != 0;
		if (lane->finished)
			wf_notes_add(&file->trace->warnings,
				     "the instance '%s' has another clock and is left out",
				     file->instances.items[instance].name);
		else if (lane->first_time != UINT64_MAX)
			reading->start =
				WF_MIN(reading->start, to_nanoseconds(lane, lane->first_time));
	}
	return NULL;
}

static void push_thread_names(struct reading *reading)
{
	struct dat_file *file = reading->file;
	char *rest = file->thread_names;

	for (char *line; (line = strsep(&rest, "\n"));) {
		struct wf_event event = { .type = WF_EVENT_THREAD,
					  .time = reading->start,
					  .cpu = WF_NO_CPU,
					  .tid = (int32_t)strtol(line, &line, 10) };

		if (*line != ' ' || strcmp(line, " <...>") == 0)
			continue;
		event.name = wf_trace_name(file->trace, line + 1);
		wf_merge_push(&reading->merge, NAMES_LANE, &event);
	}
}

static const char *statistics_of(const struct dat_file *file, const struct dat_extent *extent)
{
	wf_vec_for_each(statistics, &file->statistics)
		if (statistics->cpu == extent->cpu &&
		    strcmp(statistics->instance, file->instances.items[extent->instance].name) == 0)
			return statistics->text;
	return NULL;
}

static struct wf_error *advance(struct lane *lane)
{
	struct dat_file *file = lane->reading->file;
	struct wf_error *error = decode_page(lane);

	if (error && error->code != WF_ERR_DAMAGED)
		return error;
	if (error)
		wf_trace_damaged(file->trace, error, "what it held counts as lost");
	return lane->finished ? wf_ftrace_finish(&lane->stream, statistics_of(file, lane->extent))
			      : NULL;
}

static struct lane *furthest_behind(struct reading *reading)
{
	struct lane *last = NULL;

	wf_vec_for_each(lane, &reading->lanes)
		if (!lane->finished && (!last || lane->horizon < last->horizon))
			last = lane;
	return last;
}

struct wf_error *dat_send_events(struct dat_file *file, const struct wf_event_sink *sink)
{
	WF_SCOPED(free_reading) struct reading reading = { .file = file, .start = UINT64_MAX };
	bool has_events = false;

	wf_vec_for_each(extent, &file->extents)
		wf_vec_push(&reading.lanes, (struct lane){ .reading = &reading, .extent = extent });
	WF_TRY(survey(&reading));
	wf_vec_for_each(lane, &reading.lanes)
		has_events |= lane->first_time != UINT64_MAX;
	if (!has_events) {
		wf_vec_for_each(lane, &reading.lanes) {
			start_lane(lane, survey_event);
			WF_TRY(decode_page(lane));
		}
		return wf_fail(WF_ERR_NO_DATA, "it holds no events");
	}
	WF_TRY(check_clocks(&reading));
	push_thread_names(&reading);
	for (struct lane *lane; (lane = furthest_behind(&reading));) {
		WF_TRY(wf_merge_release(&reading.merge, lane->horizon, sink));
		WF_TRY(advance(lane));
		if (wf_ftrace_horizon(&lane->stream))
			lane->horizon = to_nanoseconds(lane, wf_ftrace_horizon(&lane->stream));
	}
	WF_TRY(wf_merge_release(&reading.merge, UINT64_MAX, sink));
	wf_merge_report(&reading.merge, file->trace);
	return NULL;
}
