/* What the recorder reads as root, from processes that may write anything there. */
#include "recorder.h"

#include "libtrace/perf/records.h"
#include "recorders/arguments/subject.h"
#include "recorders/proc/call_object.h"
#include "recorders/proc/cgroups.h"
#include "recorders/proc/domains.h"
#include "recorders/proc/hidden_call.h"
#include "recorders/proc/interrupt_table.h"
#include "recorders/proc/procfs.h"
#include "recorders/user/live_code.h"

#define STACK_POINTER UINT64_C(0x7ffc00000000)
#define CODE_SPAN (1 << 20)
#define MAX_DEPTH 127

/* A word's two low bits. Few mutations would hit code or the stack without them. */
enum word_kind {
	WORD_PLAIN,
	WORD_IN_PROGRAM,
	WORD_IN_LIBC,
	WORD_ON_STACK,
};

enum {
	WORD_DEPTH,
	WORD_FP,
	WORD_LINK,
	WORD_CHAIN, /* and after it, the copy of the stack */
};

static void read_proc_tables(char *text)
{
	WF_SCOPED(wf_drop_stream) FILE *table = fmemopen(text, strlen(text) + 1, "r");
	WF_SCOPED(wf_pids_free) struct wf_pids ports = { 0 };
	struct wf_times_list timers = { 0 };

	for (int id = 0; id < 2; id++) {
		wf_parse_cgroup_mount(table, &(struct wf_hierarchy){ .id = id });
		rewind(table);
	}
	wf_parse_listeners(table, &ports);
	rewind(table);
	wf_parse_quota_timers(table, &timers);
	free(timers.items);
	wf_parse_network_cgroups(text);
	wf_parse_membership(text, &(int){ -1 }, &(struct wf_cgroup_text){ 0 });
}

void read_proc_text(const uint8_t *data, size_t size)
{
	WF_SCOPED(wf_trace_free) struct wf_trace trace = { 0 };
	char *copies[5];

	for (size_t i = 0; i < WF_COUNT(copies); i++)
		copies[i] = wf_format("%.*s", (int)size, (const char *)data);
	wf_parse_mapping(copies[0], &(struct wf_mapping){ 0 }, &(struct wf_file_identity){ 0 });
	wf_parse_any_mapping(copies[0], &(struct wf_mapping){ 0 }, &(struct wf_file_identity){ 0 });
	wf_parse_thread(copies[1], &(struct wf_proc_thread){ 0 });
	wf_parse_program(copies[1], &(struct wf_proc_program){ 0 });
	wf_parse_call(copies[1], &(struct wf_proc_call){ 0 });
	wf_parse_stack(copies[2], &trace);
	wf_parse_interrupt_row(copies[3], &(struct wf_interrupt_row){ 0 });
	read_proc_tables(copies[4]);
	wf_parse_qemu_arguments(wf_cursor_over(data, size), &(struct wf_domain){ 0 });
	for (size_t i = 0; i < WF_COUNT(copies); i++)
		free(copies[i]);
}

/* The input serves both as the kernel's memory and as a stack. */
void read_kernel_core(const char *path, const uint8_t *data, size_t size)
{
	static const char symbols[] = "1000 T caller\n1100 T callee\n1200 T caller\t[module]\n";
	WF_SCOPED(wf_kallsyms_free) struct wf_kallsyms kallsyms = { 0 };
	WF_SCOPED(wf_hidden_calls_free) struct wf_hidden_calls calls = { 0 };
	WF_SCOPED(wf_drop_memory) char *stack = wf_format("%.*s", (int)size, (const char *)data);

	wf_kallsyms_parse(&kallsyms, symbols, strlen(symbols));
	wf_hidden_callee(&calls, &kallsyms, path, "[<0>] caller+0x10/0x100");
	wf_hidden_callee(&calls, &kallsyms, path, stack);
}

static uint64_t expand(uint64_t word)
{
	uint64_t value = word >> 2;

	switch ((enum word_kind)(word & 3)) {
	case WORD_IN_PROGRAM:
		return (uintptr_t)read_proc_text + value % CODE_SPAN;
	case WORD_IN_LIBC:
		return (uintptr_t)abort + value % CODE_SPAN;
	case WORD_ON_STACK:
		return STACK_POINTER + value;
	default:
		return value;
	}
}

void read_user_stack(const uint8_t *data, size_t size)
{
	static struct wf_trace trace;
	static struct wf_resolver resolver = { .trace = &trace };
	static const struct wf_clock clock;
	static struct wf_live_code code;
	size_t count = size / sizeof(uint64_t);
	WF_SCOPED(wf_drop_memory) uint64_t *words = wf_alloc(count, sizeof(*words));

	if (count <= WORD_CHAIN)
		return;
	if (!resolver.spaces.provider) {
		wf_live_code_attach(&code, &resolver.spaces, &clock);
		wf_live_code_look(&code, getpid());
	}
	memcpy(words, data, count * sizeof(*words));
	for (size_t i = 0; i < count; i++)
		words[i] = expand(words[i]);

	size_t depth = WF_MIN(words[WORD_DEPTH] % (MAX_DEPTH + 1), count - WORD_CHAIN);
	struct wf_raw_stack raw = {
		.pid = getpid(),
		.time = wf_spaces_now(&resolver.spaces),
		.chain = words + WORD_CHAIN,
		.depth = depth,
		.cut = depth == MAX_DEPTH,
		.registers = { STACK_POINTER, words[WORD_FP], words[WORD_LINK], words[WORD_LINK] },
		.is_32_bit = words[WORD_DEPTH] % 7 == 1,
		.is_arm64 = words[WORD_DEPTH] % 7 == 3,
		.lacks = words[WORD_DEPTH] % 7 == 2 ? (uint8_t)(words[WORD_DEPTH] >> 8) : 0,
		.memory = wf_cursor_over(words + WORD_CHAIN + depth,
					 (count - WORD_CHAIN - depth) * sizeof(*words)),
	};
	wf_stack stack = wf_resolver_resolve(&resolver, &raw).stack;

	/* The second time, it may come from the recent stacks. */
	if (wf_resolver_resolve(&resolver, &raw).stack != stack)
		abort();
	wf_resolver_forget_ids(&resolver);
	wf_trace_free(&trace);
}

/* So that the sanitizer sees whether all of it lies in the record. */
static void touch(const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		(void)((const volatile uint8_t *)data)[i];
}

static bool has_odd_length(void *context, const char *path)
{
	return strlen(path) % 2;
}

static void read_arguments(const struct wf_perf_exec *exec, struct wf_cursor cmdline)
{
	struct wf_argv argv;

	if (!wf_argv_from_stack(exec, &argv) && !wf_argv_from_cmdline(exec, cmdline, &argv))
		return;

	const char *subject =
		wf_choose_subject(&argv, exec->file, (struct wf_file_test){ has_odd_length, NULL });

	if (argv.text[argv.size - 1] ||
	    (subject && (subject < argv.text || subject >= argv.text + argv.size)))
		abort();
}

void read_perf_record(const uint8_t *data, size_t size)
{
	size_t words = WF_MIN(size, UINT16_MAX) / sizeof(uint64_t);
	WF_SCOPED(wf_drop_memory)
	struct perf_event_header *record = wf_alloc(words, sizeof(uint64_t));
	struct wf_perf_sample sample;
	struct wf_perf_change change;
	struct wf_perf_exec exec;

	if (!words)
		return;
	memcpy(record, data, words * sizeof(uint64_t));
	record->size = (uint16_t)(words * sizeof(uint64_t));
	wf_perf_lost(record);
	wf_perf_exited_thread(record);
	if (wf_perf_parse_exec(record, &exec))
		read_arguments(&exec, wf_cursor_over(exec.file, strlen(exec.file) + 1));
	if (wf_perf_parse_change(record, &change) && change.kind == WF_CHANGE_MAPPING)
		touch(change.identity.path, strlen(change.identity.path));
	for (int has_tracepoint = 0; has_tracepoint < 2; has_tracepoint++) {
		if (!wf_perf_parse_sample(record, has_tracepoint, MAX_DEPTH, &sample))
			continue;
		touch(sample.kernel_chain, sample.kernel_depth * sizeof(uint64_t));
		touch(sample.user.chain, sample.user.depth * sizeof(uint64_t));
		touch(sample.user.memory.at, wf_cursor_left(&sample.user.memory));
		touch(sample.tracepoint.at, wf_cursor_left(&sample.tracepoint));
	}
}
