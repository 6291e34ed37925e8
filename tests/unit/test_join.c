/* Which of perf's stacks belongs to which event, when a coarse clock gives them all one time. */
#include "recorders/perf/perf.h"
#include "unit.h"

#define TIME 1000
#define SWITCH_ID 7
#define WAKING_ID 8
#define MAX_RECORDS 8

#define COMMON_FIELDS                                                          \
	"format:\n"                                                            \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

struct record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t time, count, chain[2];
	uint32_t size;
	uint16_t id, flags;
	int32_t common_pid, other;
	char rest[48];
};

struct fixture {
	struct wf_trace trace;
	struct wf_kallsyms kallsyms;
	struct wf_tracer tracer;
	struct wf_clock clock;
	struct wf_capture_options options;
	struct perf perf;
	struct perf_cpu cpu;
	struct record records[MAX_RECORDS];
};

static int set_up(void **state)
{
	static const char *const formats[] = {
		"name: sched_switch\nID: 7\n" COMMON_FIELDS
		"\tfield:pid_t next_pid;\toffset:8;\tsize:4;\tsigned:1;\n"
		"\tfield:pid_t prev_pid;\toffset:12;\tsize:4;\tsigned:1;\n"
		"\tfield:long prev_state;\toffset:16;\tsize:8;\tsigned:1;\n"
		"\tfield:char prev_comm[16];\toffset:24;\tsize:16;\tsigned:0;\n"
		"\tfield:char next_comm[16];\toffset:40;\tsize:16;\tsigned:0;\n",
		"name: sched_waking\nID: 8\n" COMMON_FIELDS
		"\tfield:pid_t pid;\toffset:8;\tsize:4;\tsigned:1;\n"
		"\tfield:int target_cpu;\toffset:12;\tsize:4;\tsigned:1;\n"
		"\tfield:char comm[16];\toffset:16;\tsize:16;\tsigned:0;\n",
	};
	struct fixture *fixture = *state = wf_alloc(1, sizeof(*fixture));

	fixture->tracer.decoder = wf_ftrace_new(&fixture->trace, &fixture->kallsyms,
						__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	for (size_t i = 0; i < WF_COUNT(formats); i++)
		assert_succeeds(wf_ftrace_add_format(fixture->tracer.decoder, "sched", formats[i],
						     strlen(formats[i])));
	fixture->perf = (struct perf){ .setup = { .options = &fixture->options,
						  .clock = &fixture->clock,
						  .tracer = &fixture->tracer },
				       .max_depth = 127 };
	fixture->cpu.rings[RING_STACKS] =
		(struct ring){ .data = (const uint8_t *)fixture->records, .size = 4096 };
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	wf_ftrace_free(fixture->tracer.decoder);
	wf_trace_free(&fixture->trace);
	free(fixture);
	return 0;
}

/* An address of 0 makes a record without a user stack. */
static void tell(struct fixture *fixture, uint16_t id, int32_t tid, int32_t other, uint64_t address)
{
	struct ring *ring = &fixture->cpu.rings[RING_STACKS];

	fixture->records[ring->head / sizeof(struct record)] = (struct record){
		.header = { .type = PERF_RECORD_SAMPLE, .size = sizeof(struct record) },
		.time = TIME,
		.count = 2,
		.chain = { address ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL, address },
		.size = sizeof(struct record) - offsetof(struct record, id),
		.id = id,
		.common_pid = tid,
		.other = other,
	};
	ring->head += sizeof(struct record);
}

static uint64_t address_of(struct fixture *fixture, uint8_t type, int32_t tid, int32_t other,
			   uint8_t flags)
{
	struct wf_event event = {
		.type = type, .time = TIME, .tid = tid, .other = other, .flags = flags
	};
	struct wf_perf_sample sample;

	return wf_perf_join(&fixture->perf, &fixture->cpu, &event, &sample) ? sample.user.chain[0]
									    : 0;
}

static void like_events_get_their_stacks_in_order(void **state)
{
	tell(*state, WAKING_ID, 5, 6, 0x100);
	tell(*state, WAKING_ID, 5, 6, 0x200);
	assert_int_equal(address_of(*state, WF_EVENT_WAKING, 5, 6, 0), 0x100);
	assert_int_equal(address_of(*state, WF_EVENT_WAKING, 5, 6, 0), 0x200);
}

static void an_event_without_a_record_leaves_the_next_ones(void **state)
{
	tell(*state, SWITCH_ID, 5, 0, 0x100);
	assert_int_equal(address_of(*state, WF_EVENT_SWITCH, 4, 5, WF_FLAG_STACK_SKIPPED), 0);
	assert_int_equal(address_of(*state, WF_EVENT_WAKING, 5, 6, 0), 0);
	assert_int_equal(address_of(*state, WF_EVENT_SWITCH, 5, 0, 0), 0x100);
}

static void a_skipped_events_record_is_neither_given_nor_in_the_way(void **state)
{
	tell(*state, SWITCH_ID, 0, 5, 0);
	tell(*state, WAKING_ID, 5, 6, 0x100);
	tell(*state, WAKING_ID, 5, 6, 0x200);
	assert_int_equal(address_of(*state, WF_EVENT_SWITCH, 0, 5, WF_FLAG_STACK_SKIPPED), 0);
	assert_int_equal(address_of(*state, WF_EVENT_WAKING, 5, 6, WF_FLAG_STACK_SKIPPED), 0);
	assert_int_equal(address_of(*state, WF_EVENT_WAKING, 5, 6, 0), 0x200);
}

static void a_waking_that_is_told_twice_is_not_in_the_way(void **state)
{
	tell(*state, WAKING_ID, 5, 6, 0x100);
	tell(*state, WAKING_ID, 5, 6, 0);
	tell(*state, SWITCH_ID, 5, 6, 0x200);
	assert_int_equal(address_of(*state, WF_EVENT_WAKING, 5, 6, 0), 0x100);
	assert_int_equal(address_of(*state, WF_EVENT_SWITCH, 5, 6, 0), 0x200);
}

#define JOIN_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		JOIN_TEST(like_events_get_their_stacks_in_order),
		JOIN_TEST(an_event_without_a_record_leaves_the_next_ones),
		JOIN_TEST(a_skipped_events_record_is_neither_given_nor_in_the_way),
		JOIN_TEST(a_waking_that_is_told_twice_is_not_in_the_way),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
