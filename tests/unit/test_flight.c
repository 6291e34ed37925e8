/* Dumps around losses, whose timing no guest can be made to repeat. */
#include <wakeflame/wft.h>

#include "recorders/flight/flight.h"
#include "unit.h"

#define SPAN (8 * WF_SECOND)
#define LAST_SECOND 30

static void add_gap(struct flight *flight, int cpu, int from_second, int to_second)
{
	struct wf_event start = {
		.type = WF_EVENT_GAP_START, .cpu = cpu, .time = from_second * WF_SECOND, .value = 7
	};
	struct wf_event end = { .type = WF_EVENT_GAP_END,
				.cpu = cpu,
				.time = to_second * WF_SECOND };

	/* Each page that is lost in a row starts it again. */
	wf_flight_add(flight, cpu, &start);
	wf_flight_add(flight, cpu, &start);
	wf_flight_add(flight, cpu, &end);
}

struct told {
	bool of_gap;
	uint64_t last_time;
};

static struct wf_error *note(void *context, const struct wf_event *event)
{
	struct told *told = context;

	told->of_gap |= event->cpu == 1 && event->type == WF_EVENT_GAP_START;
	told->last_time = event->time;
	return NULL;
}

/* CPU 1 loses events from the 2nd second to this one. CPU 0 does too, but only for a second. */
static struct told dump_with_gap(uint64_t memory, int to_second)
{
	struct wf_capture capture = { .options.flight = { .span = SPAN, .memory = memory } };
	WF_SCOPED(wf_trace_free) struct wf_trace read = { 0 };
	WF_SCOPED(wf_drop_stream) FILE *file = tmpfile();
	WF_SCOPED(wf_drop_memory) char *path = wf_format("/proc/self/fd/%d", fileno(file));
	struct wf_source *source;
	struct wf_dump dump;
	struct told told = { 0 };

	assert_succeeds(wf_flight_open(&capture));
	wf_flight_begin(capture.flight, WF_SECOND);
	add_gap(capture.flight, 0, 2, 3);
	add_gap(capture.flight, 1, 2, to_second);
	for (int second = 2; second <= LAST_SECOND; second++) {
		assert_succeeds(wf_flight_advance(capture.flight, second * WF_SECOND));
		assert_succeeds(wf_writer_flush(capture.writer, second * WF_SECOND));
	}
	assert_succeeds(wf_capture_dump(&capture, (struct wf_byte_sink){ put, file }, &dump));
	fflush(file);
	assert_succeeds(wf_source_open(path, &source));
	assert_succeeds(wf_wft_read(source, &read, &(struct wf_event_sink){ note, &told }));
	wf_source_close(source);
	wf_flight_close(capture.flight);
	wf_writer_free(capture.writer);
	wf_trace_free(&capture.trace);
	return told;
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_cpus_gap_does_not_end_with_anothers),
		cmocka_unit_test(a_dump_that_memory_cuts_inside_a_gap_tells_of_it),
		cmocka_unit_test(a_gap_that_is_long_over_is_forgotten),
		cmocka_unit_test(a_dump_just_as_a_segment_starts_reaches_the_present),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
