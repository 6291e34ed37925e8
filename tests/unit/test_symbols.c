#include "libtrace/events/kernel_frames.h"
#include <wakeflame/kernel.h>

#include "unit.h"

static const char symbols[] = "ffffffff81000000 T first\n"
			      "ffffffff81000000 T alias\n"
			      "ffffffff810000f0 T __pfx_second\n"
			      "ffffffff81000100 T __softirqentry_text_start\n"
			      "ffffffff81000100 t second\n"
			      "ffffffff81000200 t tick_nohz_handler\n"
			      "ffffffff81000300 t tick_sched_timer\n"
			      "ffffffff81000400 T _etext\n"
			      "ffffffff82000000 D data\n"
			      "ffffffffc0000000 t in_module\t[ext4]\n";

static void addresses_get_their_function_and_never_a_far_neighbour(void **state)
{
	static const struct {
		uint64_t address;
		const char *function, *module;
	} cases[] = {
		{ 0xffffffff80ffffff, "", "" },	      { 0xffffffff81000000, "first", "" },
		{ 0xffffffff81000104, "second", "" }, { 0xffffffff81000404, "", "" },
		{ 0xffffffff82000008, "", "" },	      { 0xffffffffc0000010, "in_module", "ext4" },
		{ 0xffffffffc0100000, "", "" },
	};
	struct wf_kallsyms kallsyms = { 0 };
	struct wf_trace trace = { 0 };

	wf_kallsyms_parse(&kallsyms, symbols, strlen(symbols));
	for (size_t i = 0; i < WF_COUNT(cases); i++) {
		wf_stack stack = wf_kallsyms_stack(&kallsyms, &trace, &cases[i].address, 1, NULL);
		const struct wf_location *location = &wf_stack_top(&trace, stack)->key;

		assert_string_equal(wf_trace_text(&trace, location->function), cases[i].function);
		assert_string_equal(wf_trace_text(&trace, location->module), cases[i].module);
	}
	/* Old kernels have a tick_nohz_handler too, but it is not their hrtimer's callback. */
	assert_int_equal(wf_kallsyms_tick(&kallsyms), 0xffffffff81000300);
	assert_false(kallsyms.hidden);
	wf_kallsyms_free(&kallsyms);
	wf_trace_free(&trace);
}

static void zeroed_addresses_are_noticed(void **state)
{
	static const char zeros[] = "0000000000000000 T first\n0000000000000000 T second\n";
	struct wf_kallsyms kallsyms = { 0 };

	wf_kallsyms_parse(&kallsyms, zeros, strlen(zeros));
	assert_true(kallsyms.hidden);
	wf_kallsyms_free(&kallsyms);
}

static void rules_match_every_spelling_and_no_other_function(void **state)
{
	static const char *const spellings[] = { "irq_exit", "irq_exit.isra.0", "irq_exit.cold",
						 "__pfx_irq_exit", "irq_exit+0x1c/0x40 [mod]" };

	for (size_t i = 0; i < WF_COUNT(spellings); i++)
		assert_int_equal(wf_kernel_roles(spellings[i]), WF_ROLE_IRQ_EXIT);
	assert_int_equal(wf_kernel_roles("irq_exit_now"), 0);
	assert_int_equal(wf_kernel_roles("kthread_stop"), 0);
	assert_int_equal(wf_kernel_roles(""), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_get_their_function_and_never_a_far_neighbour),
		cmocka_unit_test(zeroed_addresses_are_noticed),
		cmocka_unit_test(rules_match_every_spelling_and_no_other_function),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
