/* The flight recorder, with timings that no guest can be made to repeat. */
#include <malloc.h>

#include <wakeflame/wft.h>

#include "recorders/flight/flight.h"
#include "unit.h"

#define SPAN (8 * WF_SECOND)
#define LAST_SECOND 30
#define SLEEPER 50
#define RUNNER 51

struct rig {
	struct wf_trace trace;
	struct wf_clock clock;
	struct wf_flight *flight;
	struct wf_final_stage *final;
};

static void begin(struct rig *rig, struct wf_flight_options options)
{
	*rig = (struct rig){ .clock.start = WF_SECOND };
	options.span = SPAN;
	wf_trace_set_number(&rig->trace, "sched", 1);
	assert_succeeds(wf_flight_open(&rig->trace, &rig->clock, &options, &rig->flight));
	rig->final = wf_flight_stage(rig->flight);
	wf_flight_begin(rig->flight);
}

static void end(struct rig *rig)
{
	rig->final->destroy(rig->final);
	wf_trace_free(&rig->trace);
}

static void give(struct rig *rig, struct wf_event event)
{
	rig->final->stage.take(&rig->final->stage, (uint32_t)(event.cpu + 1), &event);
}

/* As the pipeline does after a drain. */
static void advance(struct rig *rig, uint64_t time)
{
	WF_SCOPED(wf_trace_free) struct wf_trace old = { 0 };
	struct wf_stage *stage = &rig->final->stage;

	assert_succeeds(stage->advance(stage, &(struct wf_progress){ .horizon = time }));
	assert_succeeds(wf_writer_flush(rig->final->writer, time));
	if (!rig->final->has_stale_tables(rig->final))
		return;
	assert_succeeds(wf_writer_reset(rig->final->writer));
	wf_trace_retire_tables(&rig->trace, &old);
	/* So that an id which has not been moved names something else. */
	wf_trace_name(&rig->trace, "unrelated");
	stage->renumber(stage, &old);
}

struct told {
	const struct wf_trace *trace;
	bool of_gap;
	uint64_t last_time;
	int32_t highest_described;
	char sleeper[64]; /* its name, state and innermost function, as last described */
	struct wf_dump dump;
};

static struct wf_error *note(void *context, const struct wf_event *event)
{
	struct told *told = context;

	told->of_gap |= event->cpu == 1 && event->type == WF_EVENT_GAP_START;
	told->last_time = event->time;
	if (event->type != WF_EVENT_THREAD)
		return NULL;
	told->highest_described = WF_MAX(told->highest_described, event->tid);
	if (event->tid == SLEEPER && event->stack)
		snprintf(told->sleeper, sizeof(told->sleeper), "%s %c %s",
			 wf_trace_text(told->trace, event->name), event->detail,
			 wf_trace_text(told->trace,
				       wf_stack_top(told->trace, event->stack)->key.function));
	return NULL;
}

static struct told dump(struct rig *rig)
{
	WF_SCOPED(wf_trace_free) struct wf_trace read = { 0 };
	WF_SCOPED(wf_drop_stream) FILE *file = tmpfile();
	WF_SCOPED(wf_drop_memory) char *path = wf_format("/proc/self/fd/%d", fileno(file));
	struct wf_source *source;
	struct told told = { .trace = &read };

	assert_succeeds(
		wf_flight_dump(rig->flight, (struct wf_byte_sink){ put, file }, &told.dump));
	wf_flight_forget_request(rig->flight);
	fflush(file);
	assert_succeeds(wf_source_open(path, &source));
	assert_succeeds(wf_wft_read(source, &read, &(struct wf_event_sink){ note, &told }));
	wf_source_close(source);
	told.trace = NULL;
	return told;
}

static void add_gap(struct rig *rig, int cpu, int from_second, int to_second)
{
	struct wf_event start = {
		.type = WF_EVENT_GAP_START, .cpu = cpu, .time = from_second * WF_SECOND, .value = 7
	};

	/* Each page that is lost in a row starts it again. */
	give(rig, start);
	give(rig, start);
	give(rig, (struct wf_event){
			  .type = WF_EVENT_GAP_END, .cpu = cpu, .time = to_second * WF_SECOND });
}

/* CPU 1 loses events from the 2nd second to this one. CPU 0 does too, but only for a second. */
static struct told dump_with_gap(uint64_t memory, int to_second)
{
	WF_SCOPED(end) struct rig rig;

	begin(&rig, (struct wf_flight_options){ .memory = memory });
	add_gap(&rig, 0, 2, 3);
	add_gap(&rig, 1, 2, to_second);
	for (int second = 2; second <= LAST_SECOND; second++)
		advance(&rig, second * WF_SECOND);
	return dump(&rig);
}

static void one_cpus_gap_does_not_end_with_anothers(void **state)
{
	assert_true(dump_with_gap(1 << 20, LAST_SECOND - 2).of_gap);
}

static void a_dump_that_memory_cuts_inside_a_gap_tells_of_it(void **state)
{
	assert_true(dump_with_gap(500, LAST_SECOND + 1).of_gap);
}

static void a_gap_that_is_long_over_is_forgotten(void **state)
{
	assert_false(dump_with_gap(1 << 20, 5).of_gap);
}

static void a_dump_just_as_a_segment_starts_reaches_the_present(void **state)
{
	assert_int_equal(dump_with_gap(1 << 20, 5).last_time, LAST_SECOND * WF_SECOND - 1);
}

static void add_switch(struct rig *rig, uint64_t time, int32_t from, char state, int32_t to)
{
	struct wf_trace *trace = &rig->trace;
	struct wf_location place = { .function = wf_trace_format_name(trace, "wait_%d", from) };

	give(rig,
	     (struct wf_event){ .type = WF_EVENT_SWITCH,
				.time = time,
				.tid = from,
				.other = to,
				.name = wf_trace_format_name(trace, "t%d", from),
				.other_name = wf_trace_format_name(trace, "t%d", to),
				.stack = wf_trace_call(trace, 0, wf_trace_location(trace, &place)),
				.detail = (uint8_t)state });
}

static void add_act(struct rig *rig, uint8_t type, uint64_t time, int32_t tid, int32_t other)
{
	give(rig, (struct wf_event){ .type = type, .time = time, .tid = tid, .other = other });
}

/* Each child wakes its parent and dies, so the living keep pointing at the dead. */
static void run_children(struct rig *rig, int from_second, int to_second)
{
	const int each_second = 100;

	for (int second = from_second; second < to_second; second++) {
		for (int i = 0; i < each_second; i++) {
			uint64_t time = second * WF_SECOND + i * WF_MS;
			int32_t child = second * each_second + i;

			add_act(rig, WF_EVENT_FORK, time, RUNNER, child);
			add_switch(rig, time + 1, RUNNER, 'S', child);
			add_act(rig, WF_EVENT_WAKING, time + 2, child, RUNNER);
			add_switch(rig, time + 3, child, 'Z', RUNNER);
		}
		advance(rig, (second + 1) * WF_SECOND);
	}
}

static size_t heap_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static void the_dead_are_forgotten_and_a_sleeper_is_not(void **state)
{
	WF_SCOPED(end) struct rig rig;

	begin(&rig, (struct wf_flight_options){ 0 });
	add_switch(&rig, WF_SECOND, SLEEPER, 'D', RUNNER);
	run_children(&rig, 2, 100);

	size_t early = heap_in_use();

	/* Keeping 16 bytes for each of these 90,000 threads would show. */
	run_children(&rig, 100, 1000);
	assert_in_range(heap_in_use(), 0, early + (1 << 20));

	struct told told = dump(&rig);

	assert_string_equal(told.sleeper, "t50 D wait_50");
	assert_int_equal(told.highest_described, RUNNER);
}

/* The sleeper is blocked from 2 s to 22 s, and runs at 25 s. Gives each dump's reason. */
static void assert_dumps_for(char state, enum wf_wait_kind kind, uint64_t limit,
			     const char *expected)
{
	WF_SCOPED(end) struct rig rig;
	char reasons[256] = "";

	begin(&rig, (struct wf_flight_options){ .wait = limit, .wait_kind = kind });
	add_act(&rig, WF_EVENT_TARGET, WF_SECOND, SLEEPER, 0);
	for (uint64_t second = 2; second < 40; second++) {
		if (second == 2)
			add_switch(&rig, second * WF_SECOND, SLEEPER, state, RUNNER);
		if (second == 22)
			add_act(&rig, WF_EVENT_WAKING, second * WF_SECOND, RUNNER, SLEEPER);
		if (second == 25)
			add_switch(&rig, second * WF_SECOND, RUNNER, 'S', SLEEPER);
		advance(&rig, second * WF_SECOND + 1);
		if (!wf_flight_dump_is_due(rig.flight))
			continue;

		struct told told = dump(&rig);

		snprintf(reasons + strlen(reasons), sizeof(reasons) - strlen(reasons), "%s;",
			 strstr(told.dump.summary, "t50"));
	}
	assert_string_equal(reasons, expected);
}

static void a_long_wait_causes_one_dump_while_open_and_one_at_its_end(void **state)
{
	assert_dumps_for('D', WF_WAIT_EITHER, 10 * WF_SECOND,
			 "t50 (50) waited 11.0 s so far;t50 (50) waited 23.0 s;");
	assert_dumps_for('D', WF_WAIT_BLOCKED, 20 * WF_SECOND, "t50 (50) was blocked for 20.0 s;");
	assert_dumps_for('D', WF_WAIT_RUNNABLE, 3 * WF_SECOND,
			 "t50 (50) waited for a CPU for 3.00 s;");
	assert_dumps_for('D', WF_WAIT_RUNNABLE, 4 * WF_SECOND, "");
}

static void an_idle_threads_wait_counts_only_from_its_waking(void **state)
{
	assert_dumps_for('S', WF_WAIT_BLOCKED, WF_SECOND, "");
	assert_dumps_for('S', WF_WAIT_EITHER, 10 * WF_SECOND, "");
	assert_dumps_for('S', WF_WAIT_EITHER, 3 * WF_SECOND,
			 "t50 (50) waited for a CPU for 3.00 s;");
	assert_dumps_for('S', WF_WAIT_ANY, 23 * WF_SECOND, "t50 (50) waited 23.0 s;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_dead_are_forgotten_and_a_sleeper_is_not),
		cmocka_unit_test(a_long_wait_causes_one_dump_while_open_and_one_at_its_end),
		cmocka_unit_test(an_idle_threads_wait_counts_only_from_its_waking),
		cmocka_unit_test(one_cpus_gap_does_not_end_with_anothers),
		cmocka_unit_test(a_dump_that_memory_cuts_inside_a_gap_tells_of_it),
		cmocka_unit_test(a_gap_that_is_long_over_is_forgotten),
		cmocka_unit_test(a_dump_just_as_a_segment_starts_reaches_the_present),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
