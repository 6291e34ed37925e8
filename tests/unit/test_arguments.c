/* Reading an exec's arguments, choosing its subject, and giving both to the right thread. */
#include <sys/auxv.h>

#include <wakeflame/timeline.h>

#include "recorders/arguments/pairing.h"
#include "recorders/arguments/subject.h"
#include "unit.h"

#define STACK_POINTER 0x7000
#define STRINGS_AT 128
#define FIRST_LANE 100
#define BYTES(text) wf_cursor_over(text, sizeof(text))

/* The stack of `cc -c a.c`, with no environment. */
static struct wf_perf_exec new_stack(size_t word_size, size_t copied)
{
	static uint8_t stack[STRINGS_AT + 16];
	const uint32_t at = STACK_POINTER + STRINGS_AT;
	const uint32_t words[] = { 3, at, at + 3, at + 6, 0, 0, AT_UID, 0, AT_EXECFN, at + 10, 0 };

	for (size_t i = 0; i < WF_COUNT(words); i++)
		memcpy(stack + i * word_size,
		       word_size == sizeof(*words) ? (const void *)&words[i]
						   : &(uint64_t){ words[i] },
		       word_size);
	memcpy(stack + STRINGS_AT, "cc\0-c\0a.c\0/cc", sizeof("cc -c a.c /cc"));
	return (struct wf_perf_exec){ .word_size = word_size,
				      .stack_pointer = STACK_POINTER,
				      .stack = wf_cursor_over(stack, copied) };
}

static void test_the_stack_gives_whole_arguments_only(void **state)
{
	struct wf_argv argv;

	for (size_t word_size = 4; word_size <= 8; word_size += 4) {
		struct wf_perf_exec exec = new_stack(word_size, STRINGS_AT + 16);

		assert_true(wf_argv_from_stack(&exec, &argv) && !argv.is_cut && argv.size == 10);
		assert_memory_equal(argv.text, "cc\0-c\0a.c", argv.size);
		exec = new_stack(word_size, STRINGS_AT + 8);
		assert_true(wf_argv_from_stack(&exec, &argv) && argv.is_cut && argv.size == 6);
		exec = new_stack(word_size, STRINGS_AT);
		assert_false(wf_argv_from_stack(&exec, &argv));
	}
}

static void test_a_cmdline_counts_only_if_it_has_the_shape_of_the_exec(void **state)
{
	struct wf_perf_exec exec = new_stack(8, STRINGS_AT);
	struct wf_argv argv;

	assert_true(wf_argv_from_cmdline(&exec, BYTES("cc\0-c\0a.c"), &argv) && !argv.is_cut);
	assert_false(wf_argv_from_cmdline(&exec, BYTES("idle\0\0a.c"), &argv));
	assert_false(wf_argv_from_cmdline(&exec, BYTES("cc\0\0\0\0\0\0\0"), &argv));
	assert_false(wf_argv_from_cmdline(&exec, BYTES("cc\0-c\0a.cpp"), &argv));
	assert_false(wf_argv_from_cmdline(&exec, BYTES("cc\0-c\0a.c\0b.c"), &argv));
	assert_false(wf_argv_from_cmdline(&exec, wf_cursor_over(NULL, 0), &argv));
}

static bool has_extension(void *context, const char *path)
{
	return strchr(basename(path), '.') && !strstr(path, "missing");
}

static void test_the_subject_is_the_file_that_is_worked_on(void **state)
{
	static const char *const cases[][2] = {
		{ "cc1 -I inc -MMD a.d -include config.h -D X huge.c -dumpbase huge.c -o /tmp/c.s",
		  "huge.c" },
		{ "cc1 -MF a.d -include config.h -quiet huge.c -o a.s", "huge.c" },
		{ "cc1 -MF a.d -D X /home/me/src/a.c -o a.s", "a.c" },
		{ "gcc -c -o a.o a.c", "a.c" },
		{ "gcc -o a.o -c a.c", "a.c" },
		{ "gcc -include config.h -O2 ../src/a.c b.c", "src/a.c" },
		{ "gcc -o a.o missing.c", "a.o" },
		{ "ld -plugin /lib/lto.so -o prog /lib/crt1.o main.o util.o /lib/crtn.o",
		  "main.o" },
		{ "ld -plugin /usr/lib/lto.so -pie /usr/lib/crt1.o /build/main.o", "main.o" },
		{ "python3 /usr/lib/tool.py in.txt", "tool.py" },
		{ "python3 gen.py in.txt", "gen.py" },
		{ "python3 -u /home/me/gen.py in.txt", "gen.py" },
		{ "python3 ./script.py in.txt", "in.txt" },
		{ "tool.exe --config=a.conf hunter2 missing.txt", "none" },
	};

	for (size_t i = 0; i < WF_COUNT(cases); i++) {
		struct wf_argv argv = { .size = strlen(cases[i][0]) + 1 };

		for (size_t at = 0; at < argv.size; at++)
			argv.text[at] = (char)(cases[i][0][at] == ' ' ? '\0' : cases[i][0][at]);
		assert_string_equal(wf_choose_subject(&argv, "./script.py",
						      (struct wf_file_test){ has_extension, NULL })
					    ?: "none",
				    cases[i][1]);
	}
}

struct bench {
	struct wf_stage last;
	struct wf_stage *pairing;
	struct wf_trace trace;
	struct wf_clock clock;
	struct wf_sighting sightings[8];
	size_t sighted, supplied;
	char passed[128];
};

static void note_arguments(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	struct bench *bench = (struct bench *)stage;
	size_t length = strlen(bench->passed);

	if (event->type == WF_EVENT_ARGUMENTS)
		snprintf(bench->passed + length, sizeof(bench->passed) - length, "%d:%s ",
			 (int)event->time, wf_trace_text(&bench->trace, event->other_name));
}

static bool supply(void *context, bool is_last, struct wf_sighting *sighting)
{
	struct bench *bench = context;

	if (bench->supplied == bench->sighted)
		return false;
	*sighting = bench->sightings[bench->supplied++];
	return true;
}

static int set_up(void **state)
{
	struct bench *bench = *state = wf_alloc(1, sizeof(*bench));

	bench->last.take = note_arguments;
	bench->pairing =
		wf_exec_pairing_new(&bench->trace, &bench->clock,
				    (struct wf_sighting_supply){ supply, bench }, FIRST_LANE);
	bench->pairing->next = &bench->last;
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	wf_exec_pairing_free(bench->pairing);
	wf_trace_free(&bench->trace);
	free(bench);
	return 0;
}

static void sight(struct bench *bench, uint64_t time, int32_t tid, const char *arguments)
{
	bench->sightings[bench->sighted++] =
		(struct wf_sighting){ time, .tid = tid, .arguments = wf_strdup(arguments) };
}

static void give(struct bench *bench, uint64_t time, uint8_t type, int32_t tid)
{
	bench->pairing->take(bench->pairing, WF_LANE_FIRST_BUFFER,
			     &(struct wf_event){ .time = time, .type = type, .tid = tid });
}

static uint64_t advance_to(struct bench *bench, uint64_t horizon)
{
	struct wf_progress progress = { .horizon = horizon };

	assert_succeeds(bench->pairing->advance(bench->pairing, &progress));
	return progress.horizon;
}

static void test_the_recording_waits_for_late_arguments_but_not_for_ever(void **state)
{
	struct bench *bench = *state;

	give(bench, 10, WF_EVENT_EXEC, 7);
	give(bench, 20, WF_EVENT_EXEC, 8);
	assert_int_equal(advance_to(bench, 1000), 10);
	sight(bench, 9, 7, "late");
	assert_int_equal(advance_to(bench, 1000), 20);
	assert_int_equal(advance_to(bench, WF_SECOND), WF_SECOND);
	assert_string_equal(bench->passed, "10:late ");
}

static void test_no_exec_gets_the_arguments_of_another(void **state)
{
	struct bench *bench = *state;

	/* perf misses the first exec of 7, and ftrace the first of 8. Those of 9 have one time. */
	give(bench, 10, WF_EVENT_EXEC, 7);
	sight(bench, 19, 7, "second");
	give(bench, 20, WF_EVENT_EXEC, 7);
	sight(bench, 29, 8, "lost");
	give(bench, 35, WF_EVENT_GAP_END, 0);
	give(bench, 40, WF_EVENT_EXEC, 8);
	sight(bench, 50, 9, "unsure");
	give(bench, 50, WF_EVENT_EXEC, 9);
	give(bench, 50, WF_EVENT_EXEC, 9);
	advance_to(bench, WF_SECOND);
	assert_string_equal(bench->passed, "20:second ");
}

static void note_subject(void *context, const struct wf_span *span)
{
	struct bench *bench = context;
	size_t length = strlen(bench->passed);

	if (span->kind == WF_RUNNING && span->start >= 10)
		snprintf(bench->passed + length, sizeof(bench->passed) - length, "%d:%s%s ",
			 (int)span->start, wf_trace_text(&bench->trace, span->thread->subject),
			 wf_trace_text(&bench->trace, span->thread->arguments));
}

static void test_they_hold_from_the_exec_until_the_next_or_a_gap(void **state)
{
	struct bench *bench = *state;
	wf_name subject = wf_trace_name(&bench->trace, "a.c");
	wf_name all = wf_trace_name(&bench->trace, "+all");
	const struct wf_event events[] = {
		{ 1, .type = WF_EVENT_SWITCH, .other = 7, .detail = 'R' },
		{ 10, .type = WF_EVENT_EXEC, .tid = 7, .other = 7 },
		{ 10, .type = WF_EVENT_ARGUMENTS, .tid = 7, .name = subject, .other_name = all },
		{ 15, .type = WF_EVENT_FORK, .tid = 7, .other = 8 },
		{ 20, .type = WF_EVENT_SWITCH, .tid = 7, .other = 8, .detail = 'R' },
		{ 30, .type = WF_EVENT_EXEC, .tid = 8, .other = 8 },
		{ 40, .type = WF_EVENT_SWITCH, .tid = 8, .other = 7, .detail = 'R' },
		{ 50, .type = WF_EVENT_GAP_START },
		{ 60, .type = WF_EVENT_GAP_END },
		{ 70, .type = WF_EVENT_SWITCH, .tid = 8, .other = 7, .detail = 'R' },
		{ 80, .type = WF_EVENT_SWITCH, .tid = 7, .detail = 'S' },
	};
	struct wf_timeline *timeline = wf_timeline_new(
		&bench->trace, &(struct wf_observer){ .span = note_subject, .context = bench });

	for (size_t i = 0; i < WF_COUNT(events); i++)
		wf_timeline_event(timeline, &events[i]);
	wf_timeline_free(timeline);
	assert_string_equal(bench->passed, "10:a.c+all 20:a.c+all 30: 40:a.c+all 70: ");
}

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_stack_gives_whole_arguments_only),
		cmocka_unit_test(test_a_cmdline_counts_only_if_it_has_the_shape_of_the_exec),
		cmocka_unit_test(test_the_subject_is_the_file_that_is_worked_on),
		ON_BENCH(test_the_recording_waits_for_late_arguments_but_not_for_ever),
		ON_BENCH(test_no_exec_gets_the_arguments_of_another),
		ON_BENCH(test_they_hold_from_the_exec_until_the_next_or_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
