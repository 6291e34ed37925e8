#include "libtrace/events/merge.h"
#include "libtrace/wft/run.h"

#include "unit.h"

struct fixture {
	char path[32];
	FILE *file;
	struct wf_trace written, read;
	struct wf_writer *writer;
	struct kept kept;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = wf_alloc(1, sizeof(*fixture));

	fixture->file = tmpfile();
	snprintf(fixture->path, sizeof(fixture->path), "/proc/self/fd/%d", fileno(fixture->file));
	assert_succeeds(wf_writer_open(
		&fixture->written, (struct wf_byte_sink){ put, fixture->file }, &fixture->writer));
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	wf_writer_free(fixture->writer);
	wf_trace_free(&fixture->written);
	wf_trace_free(&fixture->read);
	fclose(fixture->file);
	free(fixture);
	return 0;
}

static void add(struct fixture *fixture, int cpu, uint64_t time, const char *function)
{
	struct wf_trace *trace = &fixture->written;
	struct wf_location location = { time, wf_trace_name(trace, function), 0, 0,
					WF_ADDRESS_RAW };
	struct wf_event event = { .time = time,
				  .cpu = cpu,
				  .stack = wf_trace_call(trace, 0,
							 wf_trace_location(trace, &location)) };

	wf_writer_add(fixture->writer, cpu, &event);
}

/* The first letters of the events' functions, in the order in which they are read. */
static void assert_reads(struct fixture *fixture, const char *expected)
{
	struct wf_source *source;
	char order[WF_COUNT(fixture->kept.events) + 1] = "";

	fflush(fixture->file);
	assert_succeeds(wf_source_open(fixture->path, &source));
	assert_succeeds(wf_wft_read(source, &fixture->read,
				    &(struct wf_event_sink){ keep, &fixture->kept }));
	wf_source_close(source);
	for (size_t i = 0; i < fixture->kept.count; i++)
		order[i] = *wf_trace_text(
			&fixture->read,
			wf_stack_label(&fixture->read, fixture->kept.events[i].stack));
	assert_string_equal(order, expected);
}

static void events_past_the_watermark_wait_for_the_next_chunk_even_across_a_reset(void **state)
{
	struct fixture *fixture = *state;

	add(fixture, 0, 10, "a");
	add(fixture, 0, 40, "d");
	assert_succeeds(wf_writer_flush(fixture->writer, 20));
	assert_succeeds(wf_writer_reset(fixture->writer));
	wf_trace_free(&fixture->written);
	add(fixture, 1, 30, "b");
	add(fixture, 1, 30, "c");
	assert_succeeds(wf_writer_finish(fixture->writer));
	assert_reads(fixture, "abcd");
	assert_int_equal(fixture->read.warnings.count, 0);
}

static void a_straggler_is_clamped_and_counted(void **state)
{
	struct fixture *fixture = *state;

	add(fixture, 0, 50, "a");
	assert_succeeds(wf_writer_flush(fixture->writer, 60));
	add(fixture, 1, 45, "b");
	assert_succeeds(wf_writer_finish(fixture->writer));
	assert_reads(fixture, "ab");
	assert_int_equal(fixture->kept.events[1].time, 50);
	assert_int_equal(wf_trace_number(&fixture->read, "clamped"), 1);
}

static void an_unfinished_file_ends_at_its_watermark(void **state)
{
	struct fixture *fixture = *state;

	add(fixture, 0, 10, "a");
	add(fixture, 0, 40, "b");
	assert_succeeds(wf_writer_flush(fixture->writer, 20));
	assert_reads(fixture, "a");
	assert_int_equal(wf_trace_number(&fixture->read, "truncated"), 1);
}

static void a_full_file_still_ends_well(void **state)
{
	struct fixture *fixture = *state;

	add(fixture, 0, 10, "a");
	assert_succeeds(wf_writer_flush(fixture->writer, 20));

	uint64_t limit = wf_writer_stats(fixture->writer).bytes + 70;

	wf_writer_set_limit(fixture->writer, limit);
	add(fixture, 0, 30, "b");
	assert_fails(wf_writer_flush(fixture->writer, 40), WF_ERR_LIMIT);
	assert_succeeds(wf_writer_finish(fixture->writer));
	assert_reads(fixture, "a");
	assert_true((uint64_t)ftell(fixture->file) <= limit);
	assert_int_equal(wf_trace_number(&fixture->read, "truncated"), 0);
}

static struct wf_error *write_singly(void *writer, const struct wf_event *event)
{
	wf_writer_add(writer, 1, event);
	return NULL;
}

/* The times are far enough apart to need all the room that is set aside. */
static struct wf_run numbered_run(uint32_t number)
{
	struct wf_run run = { .count = 1 + number * 37 % WF_LONGEST_RUN };

	run.kind_count = WF_MIN(run.count, 1 + number);
	for (size_t i = 0; i < run.count; i++) {
		run.times[i] = (i + number) * UINT64_C(0x9e3779b97f4a7c15);
		run.kind_of[i] = (uint8_t)(i % run.kind_count);
		run.kinds[i] = (struct wf_event){ .type = WF_EVENT_SWITCH,
						  .cpu = 3,
						  .tid = (int32_t)(i * number) };
	}
	return run;
}

static void runs_give_the_same_file_as_single_events(void **state)
{
	char *bytes[2];
	size_t sizes[2];

	for (uint32_t in_runs = 0; in_runs < 2; in_runs++) {
		FILE *file = open_memstream(&bytes[in_runs], &sizes[in_runs]);
		struct wf_trace trace = { 0 };
		struct wf_writer *writer;
		uint64_t records = 0;

		assert_succeeds(
			wf_writer_open(&trace, (struct wf_byte_sink){ put, file }, &writer));
		for (uint32_t number = 0; number < 40; number++) {
			struct wf_run run = numbered_run(number);

			records += run.count;
			if (in_runs && number % 3 != 2)
				wf_writer_add_run(writer, 1, &run);
			else
				assert_succeeds(wf_run_expand(
					&run, (struct wf_event_sink){ write_singly, writer }));
		}
		assert_succeeds(wf_writer_finish(writer));
		assert_int_equal(wf_writer_stats(writer).records, records);
		wf_writer_free(writer);
		fclose(file);
	}
	assert_int_equal(sizes[0], sizes[1]);
	assert_memory_equal(bytes[0], bytes[1], sizes[0]);
	free(bytes[0]);
	free(bytes[1]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(events_past_the_watermark_wait_for_the_next_chunk_even_across_a_reset),
		TEST(a_straggler_is_clamped_and_counted),
		TEST(an_unfinished_file_ends_at_its_watermark),
		TEST(a_full_file_still_ends_well),
		cmocka_unit_test(runs_give_the_same_file_as_single_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
