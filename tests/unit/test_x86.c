/* The rules that are read off machine code, against those that the compiler wrote for the C
 * library. */
#include <fcntl.h>

#include "libtrace/elf/x86.h"
#include "unit.h"

#define C_LIBRARY "/lib/x86_64-linux-gnu/libc.so.6"

struct score {
	size_t asked, answered, wrong;
};

static size_t functions, misread;
static struct score by_return, from_start;

static void judge(struct score *score, bool answered, const struct wf_unwind_rule *ours,
		  const struct wf_unwind_rule *truth)
{
	score->asked++;
	/* A frame can be found from either pointer, and only like answers can be compared. */
	if (!answered || ours->base != truth->base)
		return;
	score->answered++;
	score->wrong += ours->size != truth->size;
}

static void judge_function(struct wf_binary *binary, struct region function)
{
	struct x86_instruction in = { 0 };
	uint64_t at = function.address;

	for (; at < function.address + function.size; at += in.length) {
		uint8_t room[X86_LONGEST_INSTRUCTION];
		struct wf_unwind_rule truth, ours;

		if (!wf_x86_decode(wf_elf_read_address(binary, at, room, sizeof(room)), true, &in))
			break;
		if (in.opcode != 0xe8 || !wf_elf_table_rule(binary, at, &truth))
			continue;
		judge(&by_return, wf_x86_rule_by_return(binary, at + in.length, true, &ours), &ours,
		      &truth);
		judge(&from_start,
		      wf_x86_rule_from_start(binary, function, at + in.length, true, &ours), &ours,
		      &truth);
	}
	functions++;
	misread += at != function.address + function.size;
}

static int judge_library(void **state)
{
	struct wf_block_cache cache = { 0 };
	int fd = open(C_LIBRARY, O_RDONLY | O_CLOEXEC);
	struct wf_binary *binary = NULL;
	struct region function;

	wf_error_free(wf_binary_open(fd, &binary));
	if (binary)
		wf_binary_use_cache(binary, &cache, 1);
	for (uint64_t at = 0; binary && at < binary->text.size; at++) {
		if (!wf_elf_described_range(binary, binary->text.address + at, &function))
			continue;
		judge_function(binary, function);
		at += function.size - 1;
	}
	wf_binary_free(binary);
	free(cache.blocks);
	return 0;
}

static void need_library(void)
{
	if (functions)
		return;
	print_message("it needs " C_LIBRARY "\n");
	skip();
}

static void instructions_add_up_to_their_functions(void **state)
{
	need_library();
	print_message("%zu of %zu functions misread\n", misread, functions);
	assert_true(functions > 1000 && misread < functions / 200);
}

static void assert_good(struct score score)
{
	need_library();
	print_message("%zu calls, %zu answered, %zu wrongly\n", score.asked, score.answered,
		      score.wrong);
	assert_true(score.answered > score.asked * 2 / 3 && score.wrong < score.answered / 200);
}

static void the_way_to_a_return_shows_the_frame(void **state)
{
	assert_good(by_return);
}

static void the_way_from_the_start_shows_the_frame(void **state)
{
	assert_good(from_start);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_add_up_to_their_functions),
		cmocka_unit_test(the_way_to_a_return_shows_the_frame),
		cmocka_unit_test(the_way_from_the_start_shows_the_frame),
	};

	return cmocka_run_group_tests(tests, judge_library, NULL);
}
