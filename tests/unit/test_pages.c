/* Ring-buffer pages that a test of whole files would not contain. They are little-endian. */
#include "libtrace/ftrace/ftrace.h"

#include "unit.h"

#define PAGE_TIME 1000
#define HEADER(type, delta) ((uint32_t)(delta) << 5 | (type))
#define PLAIN_RECORD(delta) HEADER(2, delta), 7, 42
#define LOST (1U << 31)
#define COUNTED (1U << 30)

struct fixture {
	struct wf_trace trace;
	struct wf_kallsyms kallsyms;
	struct wf_ftrace_stream stream;
	struct kept kept;
};

static int set_up(void **state)
{
	static const char header[] = "field: local_t commit;\toffset:8;\tsize:8;\n"
				     "field: char data;\toffset:16;\tsize:4080;\n";
	static const char format[] = "name: plain\nID: 7\n";
	struct fixture *fixture = *state = wf_alloc(1, sizeof(*fixture));

	fixture->stream.ftrace = wf_ftrace_new(&fixture->trace, &fixture->kallsyms, false);
	fixture->stream.pairing.sink = (struct wf_event_sink){ keep, &fixture->kept };
	assert_succeeds(wf_ftrace_set_header(fixture->stream.ftrace, header, strlen(header)));
	assert_succeeds(
		wf_ftrace_add_format(fixture->stream.ftrace, "test", format, strlen(format)));
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	wf_ftrace_free(fixture->stream.ftrace);
	wf_ftrace_stream_free(&fixture->stream);
	wf_trace_free(&fixture->trace);
	free(fixture);
	return 0;
}

static struct wf_error *decode(struct fixture *fixture, uint32_t commit, const uint32_t *words,
			       size_t size)
{
	/* The kernel's commit word is signed, so the loss flag spreads into its upper half. */
	const uint32_t header[] = { PAGE_TIME, 0, commit, commit & LOST ? UINT32_MAX : 0 };
	struct wf_buffer page = { 0 };

	for (size_t i = 0; i < WF_COUNT(header); i++)
		wf_buffer_add_le32(&page, header[i]);
	for (size_t i = 0; i < size / sizeof(*words); i++)
		wf_buffer_add_le32(&page, words[i]);

	struct wf_error *error = wf_ftrace_decode(&fixture->stream, page.items, page.count);

	wf_vec_free(&page);
	return error;
}

static void times_follow_deltas_extensions_stamps_and_discarded_records(void **state)
{
	const uint32_t words[] = {
		PLAIN_RECORD(5),
		HEADER(30, 1),
		2,
		PLAIN_RECORD(0),
		HEADER(31, 9),
		4,
		PLAIN_RECORD(0),
		HEADER(29, 100),
		8,
		0,
		PLAIN_RECORD(1),
		HEADER(29, 0),
		UINT32_MAX,
	};
	const uint64_t times[] = { 1005, 1006 + (2 << 27), 9 + (4 << 27), 110 + (4 << 27) };
	struct fixture *fixture = *state;

	assert_succeeds(decode(fixture, sizeof(words), words, sizeof(words)));
	assert_int_equal(fixture->kept.count, WF_COUNT(times));
	for (size_t i = 0; i < WF_COUNT(times); i++) {
		assert_int_equal(fixture->kept.events[i].time, times[i]);
		assert_int_equal(fixture->kept.events[i].tid, 42);
	}
}

static void a_loss_is_seen_on_a_page_that_starts_with_a_time_extension(void **state)
{
	const uint32_t words[] = { HEADER(30, 1), 0, PLAIN_RECORD(0), 55, 0 };
	struct fixture *fixture = *state;

	assert_succeeds(decode(fixture, 20 | LOST | COUNTED, words, sizeof(words)));
	assert_succeeds(wf_ftrace_finish(&fixture->stream, "entries: 0\noverrun: 60\n"));
	assert_int_equal(fixture->kept.count, 4);
	assert_int_equal(fixture->kept.events[0].type, WF_EVENT_GAP_START);
	assert_int_equal(fixture->kept.events[0].value, 55);
	assert_int_equal(fixture->kept.events[1].type, WF_EVENT_GAP_END);
	assert_int_equal(fixture->kept.events[3].type, WF_EVENT_LOSS);
	assert_int_equal(fixture->kept.events[3].value, 5);
}

static void false_lengths_start_a_gap(void **state)
{
	const uint32_t pages[][3] = {
		{ HEADER(29, 1), (uint32_t)-4, 0 },
		{ HEADER(0, 1), 0, 0 },
		{ HEADER(28, 1), 7, 42 },
		{ HEADER(1, 1), 7, 42 },
	};
	struct fixture *fixture = *state;

	assert_fails(decode(fixture, 1 << 20, pages[0], sizeof(pages[0])), WF_ERR_DAMAGED);
	for (size_t i = 0; i < WF_COUNT(pages); i++)
		assert_fails(decode(fixture, sizeof(pages[i]), pages[i], sizeof(pages[i])),
			     WF_ERR_DAMAGED);
	assert_int_equal(fixture->kept.events[0].type, WF_EVENT_GAP_START);
	assert_true(fixture->stream.in_gap);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			times_follow_deltas_extensions_stamps_and_discarded_records, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(
			a_loss_is_seen_on_a_page_that_starts_with_a_time_extension, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(false_lengths_start_a_gap, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
