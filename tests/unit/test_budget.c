/* Which record of the instance with stacks belongs to which event. */
#include "../../recorders/budget/budget.h"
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

static void check_joining_in_runs_of(size_t run_length)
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
	struct wf_event events[WF_COUNT(expected)];
	struct wf_capture capture = { 0 };
	struct reader stacked = { .read_until = UINT64_MAX };

	assert_succeeds(wf_budget_open(&capture));
	for (size_t i = 0; i < WF_COUNT(twins); i++)
		wf_budget_add_twin(capture.budget, &twins[i]);
	for (size_t i = 0; i < WF_COUNT(events); i++)
		events[i] =
			switch_of(expected[i].tid, expected[i].time, (char)expected[i].detail, 0);
	for (size_t i = 0; i < WF_COUNT(events); i += run_length)
		assert_succeeds(wf_budget_join(capture.budget, &stacked, events + i,
					       WF_MIN(run_length, WF_COUNT(events) - i)));
	for (size_t i = 0; i < WF_COUNT(events); i++) {
		assert_int_equal(events[i].stack, expected[i].stack);
		assert_int_equal(events[i].flags, events[i].stack ? 0 : WF_FLAG_STACK_SKIPPED);
	}
	assert_int_equal(wf_table_get(&capture.budget->walkers, &(int32_t){ 7 })->walks, 5);
	wf_budget_close(capture.budget);
	wf_trace_free(&capture.trace);
}

static void each_event_gets_its_own_twins_stack_or_none(void **state)
{
	for (size_t run_length = 1; run_length <= 7; run_length++)
		check_joining_in_runs_of(run_length);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_event_gets_its_own_twins_stack_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
