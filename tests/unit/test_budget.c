/* Which record of the instance with stacks belongs to which event. */
#include "recorders/pipeline/join.h"
#include "unit.h"

#define TWINS_LANE WF_LANE_FIRST_BUFFER
#define EVENTS_LANE (WF_LANE_FIRST_BUFFER + 1)
#define WATCHED_TID 7

/* Stands in for the stage after the join, for its supply of twins, and for the budget. */
struct fixture {
	struct wf_stage next;
	struct wf_trace trace;
	struct wf_stage *join;
	struct kept kept;
	size_t whole_runs;
	uint32_t watched_walks;
	bool supply_fails;
};

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	assert_succeeds(keep(&((struct fixture *)stage)->kept, event));
}

static void take_run(struct wf_stage *stage, uint32_t lane, struct wf_run *run)
{
	assert_int_equal(run->kinds->flags, WF_FLAG_STACK_SKIPPED);
	((struct fixture *)stage)->whole_runs++;
}

static struct wf_error *fetch(void *fixture, size_t buffer, uint64_t time, uint64_t *complete_until)
{
	*complete_until = UINT64_MAX;
	return ((struct fixture *)fixture)->supply_fails ? wf_fail(WF_ERR_OS, "unreadable") : NULL;
}

static void count(void *fixture, const struct wf_event *event, uint32_t times, uint64_t last_time)
{
	((struct fixture *)fixture)->watched_walks += event->tid == WATCHED_TID ? times : 0;
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = wf_alloc(1, sizeof(*fixture));

	fixture->next = (struct wf_stage){ .take = take, .take_run = take_run };
	fixture->join = wf_join_new(&fixture->trace, (struct wf_twin_supply){ 1, fetch, fixture },
				    (struct wf_join_observer){ count, fixture });
	fixture->join->next = &fixture->next;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	wf_join_free(fixture->join);
	wf_trace_free(&fixture->trace);
	free(fixture);
	return 0;
}

static void give(struct fixture *fixture, uint32_t lane, struct wf_event event)
{
	fixture->join->take(fixture->join, lane, &event);
}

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
	struct fixture *fixture = *state;

	for (size_t i = 0; i < WF_COUNT(twins); i++)
		give(fixture, TWINS_LANE, twins[i]);
	for (size_t i = 0; i < WF_COUNT(expected); i++) {
		struct wf_event event = expected[i];
		const struct wf_event *joined = &fixture->kept.events[i];

		event.stack = 0;
		give(fixture, EVENTS_LANE, event);
		assert_int_equal(fixture->kept.count, i + 1);
		assert_int_equal(joined->stack, expected[i].stack);
		assert_int_equal(joined->flags, joined->stack ? 0 : WF_FLAG_STACK_SKIPPED);
	}
	assert_int_equal(fixture->watched_walks, 5);
}

static void a_stack_that_the_kernel_failed_to_take_was_not_skipped(void **state)
{
	struct fixture *fixture = *state;

	give(fixture, TWINS_LANE, switch_of(7, 20, 'S', 0));
	give(fixture, EVENTS_LANE, switch_of(7, 21, 'S', 0));
	assert_int_equal(fixture->kept.count, 1);
	assert_int_equal(fixture->kept.events->flags, 0);
}

static void give_run_that_ends_at(struct fixture *fixture, uint64_t end)
{
	struct wf_run run = { 3, 1, { 10, 11, end }, { 0 }, { switch_of(7, 0, 'S', 0) }, { 3 } };

	give(fixture, TWINS_LANE, switch_of(7, 20, 'S', 1));
	give(fixture, EVENTS_LANE, switch_of(8, 5, 'S', 0));
	fixture->join->take_run(fixture->join, EVENTS_LANE, &run);
	assert_int_equal(fixture->watched_walks, 3);
}

static void a_run_that_ends_before_the_next_twin_stays_whole(void **state)
{
	struct fixture *fixture = *state;

	give_run_that_ends_at(fixture, 19);
	assert_int_equal(fixture->whole_runs, 1);
	assert_int_equal(fixture->kept.count, 1);
}

static void a_run_that_reaches_a_twin_is_taken_apart(void **state)
{
	struct fixture *fixture = *state;

	give_run_that_ends_at(fixture, 20);
	assert_int_equal(fixture->whole_runs, 0);
	assert_int_equal(fixture->kept.count, 4);
	assert_int_equal(fixture->kept.events[2].flags, WF_FLAG_STACK_SKIPPED);
	assert_int_equal(fixture->kept.events[3].flags, 0);
	assert_int_equal(fixture->kept.events[3].stack, 1);
}

static void a_failure_to_read_the_twins_is_not_lost(void **state)
{
	struct fixture *fixture = *state;

	fixture->supply_fails = true;
	give(fixture, EVENTS_LANE, switch_of(8, 5, 'S', 0));
	assert_fails(fixture->join->advance(fixture->join, &(struct wf_progress){ 0 }), WF_ERR_OS);
}

#define JOIN_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		JOIN_TEST(each_event_gets_its_own_twins_stack_or_none),
		JOIN_TEST(a_stack_that_the_kernel_failed_to_take_was_not_skipped),
		JOIN_TEST(a_run_that_ends_before_the_next_twin_stays_whole),
		JOIN_TEST(a_run_that_reaches_a_twin_is_taken_apart),
		JOIN_TEST(a_failure_to_read_the_twins_is_not_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
