/* Which record of the instance with stacks belongs to which event. */
#include "recorders/budget/budget.h"
#include "unit.h"

static struct wf_event switch_of(int32_t tid, uint64_t time, char state, wf_stack stack)
{
	return (struct wf_event){ .type = WF_EVENT_SWITCH,
				  .time = time,
				  .tid = tid,
				  .other = 1,
				  .detail = (uint8_t)state,
				  .stack = stack };
}

static void each_event_gets_its_own_twins_stack_or_none(void **state)
{
	const struct wf_event twins[] = { switch_of(7, 20, 'S', 1), switch_of(8, 50, 'Z', 2),
					  switch_of(9, 60, 'S', 3) };
	const struct wf_event expected[] = {
		switch_of(7, 10, 'S', 0),
		switch_of(7, 11, 'S', 0), /* before their thread's twin */
		switch_of(7, 21, 'S', 1),
		switch_of(7, 30, 'S', 0),
		switch_of(8, 51, 'X', 2), /* reaped in between */
		switch_of(7, 61, 'S', 0),
		switch_of(9, 70, 'S', 0), /* that twin's event is missing */
	};
	struct wf_capture capture = { 0 };
	struct reader stacked = { .read_until = UINT64_MAX };

	assert_succeeds(wf_budget_open(&capture));
	for (size_t i = 0; i < WF_COUNT(twins); i++)
		wf_budget_add_twin(capture.budget, &twins[i]);
	for (size_t i = 0; i < WF_COUNT(expected); i++) {
		struct wf_event event = expected[i];

		event.stack = 0;
		assert_succeeds(wf_budget_join(capture.budget, &stacked, &event));
		assert_int_equal(event.stack, expected[i].stack);
		assert_int_equal(event.flags, event.stack ? 0 : WF_FLAG_STACK_SKIPPED);
	}
	assert_int_equal(wf_table_get(&capture.budget->walkers, &(int32_t){ 7 })->walks, 5);
	wf_budget_close(capture.budget);
	wf_trace_free(&capture.trace);
}

static void a_run_is_skipped_only_if_it_ends_before_the_next_twin(void **state)
{
	struct wf_event twin = switch_of(7, 20, 'S', 1), first = switch_of(8, 5, 'S', 0);
	struct wf_run run = { 3, 1, { 10, 11, 20 }, { 0 }, { switch_of(7, 0, 'S', 0) }, { 3 } };
	struct wf_capture capture = { 0 };
	struct reader stacked = { .read_until = UINT64_MAX };

	assert_succeeds(wf_budget_open(&capture));
	wf_budget_add_twin(capture.budget, &twin);
	assert_succeeds(wf_budget_join(capture.budget, &stacked, &first));
	assert_false(wf_budget_skip_run(capture.budget, &run));
	assert_int_equal(run.kinds->flags, 0);
	run.times[2] = 19;
	assert_true(wf_budget_skip_run(capture.budget, &run));
	assert_int_equal(run.kinds->flags, WF_FLAG_STACK_SKIPPED);
	assert_int_equal(wf_table_get(&capture.budget->walkers, &(int32_t){ 7 })->walks, 3);
	wf_budget_close(capture.budget);
	wf_trace_free(&capture.trace);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_event_gets_its_own_twins_stack_or_none),
		cmocka_unit_test(a_run_is_skipped_only_if_it_ends_before_the_next_twin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
