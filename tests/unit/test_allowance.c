/* When the large stack copies are on. */
#include "recorders/perf/allowance.h"
#include "unit.h"

#define START (1000 * WF_SECOND)
#define PRICE (5 * WF_US)
#define PAUSE (100 * WF_MS)
/* A burst fills the ring of large copies with this many, which ends the pause. */
#define COPIES_IN_A_BURST 64

struct recording {
	struct wf_allowance allowance;
	struct wf_copy_plan plan;
	uint64_t now, copies;
	bool has_deep_stacks;
};

static struct recording start(bool has_deep_stacks)
{
	return (struct recording){ .allowance = wf_allowance_at_start(START, PRICE),
				   .plan.stays_on = true,
				   .now = START,
				   .has_deep_stacks = has_deep_stacks };
}

static void pass(struct recording *recording, uint64_t ns, uint64_t events)
{
	uint64_t on = recording->plan.stays_on ? ns : WF_MIN(recording->plan.window, ns);
	uint64_t copies = events * on / ns;

	recording->allowance.tally = (struct wf_copy_tally){
		.events = events,
		.copies = copies,
		.short_stacks = recording->has_deep_stacks ? events : 0,
	};
	recording->now += ns;
	recording->copies += copies;
	recording->plan = wf_allowance_plan(&recording->allowance, recording->now, PAUSE);
}

static void pass_steadily(struct recording *recording, uint64_t ns, uint64_t events_a_second)
{
	uint64_t gap = WF_SECOND / events_a_second;

	for (uint64_t end = recording->now + ns; recording->now < end;) {
		uint64_t pause =
			recording->plan.stays_on ? WF_MIN(COPIES_IN_A_BURST * gap, PAUSE) : PAUSE;

		pass(recording, pause, pause / gap);
	}
}

static void copies_are_on_before_any_stack_has_shown_a_need(void **state)
{
	struct recording recording = start(false);

	pass(&recording, 10 * WF_MS, 100);
	assert_true(recording.plan.stays_on);
}

static void a_short_burst_leaves_them_on(void **state)
{
	struct recording recording = start(true);

	pass_steadily(&recording, 2 * WF_SECOND, 100);
	pass(&recording, 400 * WF_US, COPIES_IN_A_BURST);
	assert_true(recording.plan.stays_on);
}

static void a_storm_gets_only_windows_until_it_ends(void **state)
{
	struct recording recording = start(true);

	pass_steadily(&recording, 10 * WF_SECOND, 200000);
	assert_false(recording.plan.stays_on);
	assert_in_range(recording.plan.window, 1, WF_MS);
	assert_in_range(recording.copies * PRICE, 1, 30 * WF_MS);
	pass(&recording, PAUSE, 10);
	assert_true(recording.plan.stays_on);
}

static void no_rate_costs_much_more_than_two_percent(void **state)
{
	for (uint64_t rate = 1000; rate < 1000000; rate *= 2) {
		struct recording recording = start(true);

		pass_steadily(&recording, 10 * WF_SECOND, rate);
		assert_in_range(recording.copies * PRICE, 1, 230 * WF_MS);
	}
}

static void busy_shallow_stacks_turn_them_off(void **state)
{
	struct recording recording = start(false);

	pass_steadily(&recording, 2 * WF_SECOND, 1000);
	assert_false(recording.plan.stays_on);
	assert_int_equal(recording.plan.window, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_are_on_before_any_stack_has_shown_a_need),
		cmocka_unit_test(a_short_burst_leaves_them_on),
		cmocka_unit_test(a_storm_gets_only_windows_until_it_ends),
		cmocka_unit_test(no_rate_costs_much_more_than_two_percent),
		cmocka_unit_test(busy_shallow_stacks_turn_them_off),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
