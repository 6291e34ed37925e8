#include <sys/auxv.h>

#include "execs.h"

#define WORD 8
#define BIG_ENDIAN_HOST (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* The tracepoint's record, which has had this layout since it came in Linux 3.4. */
static bool read_tracepoint(struct wf_cursor record, struct wf_perf_exec *exec)
{
	struct wf_cursor fields = record;

	wf_cursor_take(&fields, sizeof(uint16_t) + 2 * sizeof(uint8_t));
	exec->kernel_tid = (int32_t)wf_cursor_uint(&fields, sizeof(int32_t));
	wf_cursor_take(&record, wf_cursor_uint(&fields, sizeof(uint32_t)) & UINT16_MAX);
	exec->file = wf_cursor_string(&record);
	return !fields.overrun && !record.overrun;
}

bool wf_perf_parse_exec(const struct perf_event_header *record, struct wf_perf_exec *exec)
{
	struct wf_cursor body = wf_cursor_over(record + 1, record->size - sizeof(*record));

	body.big_endian = BIG_ENDIAN_HOST;
	exec->pid = (int32_t)wf_cursor_uint(&body, sizeof(int32_t));
	wf_cursor_take(&body, sizeof(int32_t));
	exec->time = wf_cursor_uint(&body, WORD);

	struct wf_cursor tracepoint =
		wf_cursor_slice(&body, wf_cursor_uint(&body, sizeof(uint32_t)));
	uint64_t abi = wf_cursor_uint(&body, WORD);

	if (record->type != PERF_RECORD_SAMPLE || abi == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	exec->word_size = abi == PERF_SAMPLE_REGS_ABI_32 ? sizeof(uint32_t) : sizeof(uint64_t);
	exec->stack_pointer = wf_cursor_uint(&body, WORD);

	struct wf_cursor room = wf_cursor_slice(&body, wf_cursor_uint(&body, WORD));

	exec->stack = wf_cursor_slice(&room, wf_cursor_uint(&body, WORD));
	return read_tracepoint(tracepoint, exec) && !body.overrun && !room.overrun;
}

/* 0 past the end of the copy. */
static uint64_t stack_word(const struct wf_perf_exec *exec, uint64_t index)
{
	if (index >= wf_cursor_left(&exec->stack) / exec->word_size)
		return 0;
	return wf_load(exec->stack.at + index * exec->word_size, exec->word_size, BIG_ENDIAN_HOST);
}

/* The environment's strings follow the last argument, and the file's name follows those. */
static uint64_t end_of_arguments(const struct wf_perf_exec *exec, uint64_t argc)
{
	uint64_t environment = 1 + argc + 1;

	if (stack_word(exec, environment))
		return stack_word(exec, environment);
	for (uint64_t entry = environment + 1; stack_word(exec, entry) != AT_NULL; entry += 2)
		if (stack_word(exec, entry) == AT_EXECFN)
			return stack_word(exec, entry + 1);
	return 0;
}

/* Takes from `strings` as many arguments as it holds whole. False if one has a wrong length. */
static bool take_arguments(const struct wf_perf_exec *exec, struct wf_cursor *strings,
			   struct wf_argv *argv)
{
	uint64_t argc = stack_word(exec, 0), taken = 0;

	for (argv->size = 0; taken < argc; taken++) {
		uint64_t start = stack_word(exec, 1 + taken);
		uint64_t end = taken + 1 < argc ? stack_word(exec, 2 + taken)
						: end_of_arguments(exec, argc);
		uint64_t size = end - start;

		if (end <= start ||
		    size > WF_MIN(wf_cursor_left(strings), WF_ARGV_SIZE - argv->size))
			break;

		const uint8_t *text = wf_cursor_take(strings, size);

		if (memchr(text, '\0', size) != text + size - 1)
			return false;
		memcpy(argv->text + argv->size, text, size);
		argv->size += size;
	}
	argv->is_cut = taken < argc;
	return taken;
}

bool wf_argv_from_stack(const struct wf_perf_exec *exec, struct wf_argv *argv)
{
	struct wf_cursor strings = exec->stack;

	wf_cursor_take(&strings, stack_word(exec, 1) - exec->stack_pointer);
	return take_arguments(exec, &strings, argv);
}

bool wf_argv_from_cmdline(const struct wf_perf_exec *exec, struct wf_cursor cmdline,
			  struct wf_argv *argv)
{
	return take_arguments(exec, &cmdline, argv) && (argv->is_cut || !wf_cursor_left(&cmdline));
}
