/* Whose stacks a budget spares. */
#include "recorders/budget/storms.h"
#include "unit.h"

#define REVIEWS_A_SECOND 10

static const struct wf_budget_limits of_many_cpus = { 640000, 10000, 2500, true };
static const struct wf_budget_limits given = { 5000, 5000, 5000, false };

/* Each of these threads, for one review. */
static void cause(struct wf_storms *storms, uint8_t type, struct wf_range tids, int32_t step,
		  uint32_t rate)
{
	for (int32_t tid = tids.first; tid <= tids.last; tid += step)
		wf_storms_count(storms, &(struct wf_event){ .type = type, .tid = tid },
				rate / REVIEWS_A_SECOND, 1);
}

static void switch_at(struct wf_storms *storms, int32_t tid, uint32_t rate)
{
	cause(storms, WF_EVENT_SWITCH, (struct wf_range){ tid, tid }, 1, rate);
}

static struct wf_storm_review review(struct wf_storms *storms)
{
	return wf_storms_review(storms, WF_SECOND / REVIEWS_A_SECOND);
}

static void one_saturated_thread_is_spared_however_large_the_machine(void **state)
{
	WF_SCOPED(wf_storms_free) struct wf_storms storms = { .limits = of_many_cpus };

	switch_at(&storms, 7, 9000);
	switch_at(&storms, 20, 4000);
	assert_false(review(&storms).has_changed);
	switch_at(&storms, 7, 30000);
	switch_at(&storms, 20, 4000);
	assert_true(review(&storms).has_changed);
	assert_true(wf_is_spared(&storms.spared, 7));
	assert_false(wf_is_spared(&storms.spared, 20));
}

static void the_handlers_that_land_on_a_thread_count_against_it(void **state)
{
	WF_SCOPED(wf_storms_free) struct wf_storms storms = { .limits = of_many_cpus };

	cause(&storms, WF_EVENT_IRQ_ENTRY, (struct wf_range){ 7, 7 }, 1, 50000);
	review(&storms);
	assert_true(wf_is_spared(&storms.spared, 7));
}

static void a_large_pool_is_spared_but_not_a_quiet_thread_in_its_midst(void **state)
{
	WF_SCOPED(wf_storms_free) struct wf_storms storms = { .limits = given };

	cause(&storms, WF_EVENT_SWITCH, (struct wf_range){ 1000, 1249 }, 1, 200);
	switch_at(&storms, 1250, 20);
	cause(&storms, WF_EVENT_SWITCH, (struct wf_range){ 1251, 1500 }, 1, 200);
	assert_false(review(&storms).is_overrun);
	assert_int_equal(storms.stormy.count, 500);
	assert_int_equal(storms.spared.count, 2);
	assert_false(wf_is_spared(&storms.spared, 1250));
}

static void a_pool_is_spared_in_whatever_order_its_threads_are_busy(void **state)
{
	WF_SCOPED(wf_storms_free) struct wf_storms storms = { .limits = given };

	for (int32_t tid = 1000; tid < 1500; tid++)
		switch_at(&storms, tid, 300 + tid * 7919 % 20 * 10);
	assert_false(review(&storms).is_overrun);
	assert_int_equal(storms.stormy.count, 500);
}

static void too_many_scattered_threads_overrun_the_budget(void **state)
{
	WF_SCOPED(wf_storms_free) struct wf_storms storms = { .limits = given };

	cause(&storms, WF_EVENT_SWITCH, (struct wf_range){ 1000, 2000 }, 2, 200);
	assert_true(review(&storms).is_overrun);
	assert_int_equal(storms.spared.count, WF_MOST_SPARED_RANGES);
}

static void a_thread_is_released_after_three_calm_reviews(void **state)
{
	WF_SCOPED(wf_storms_free) struct wf_storms storms = { .limits = of_many_cpus };

	switch_at(&storms, 7, 30000);
	review(&storms);
	for (int calm = 1; calm <= 3; calm++) {
		switch_at(&storms, 7, 1000);
		assert_int_equal(review(&storms).has_changed, calm == 3);
	}
	assert_int_equal(storms.spared.count, 0);
}

static void switch_by_name(struct wf_storms *storms, struct wf_trace *trace, int32_t tid,
			   const char *name, uint32_t rate)
{
	struct wf_event event = { .type = WF_EVENT_SWITCH,
				  .tid = tid,
				  .name = wf_trace_name(trace, name) };

	wf_storms_count(storms, &event, rate / REVIEWS_A_SECOND, 1);
}

static void the_recorder_and_the_threads_that_it_keeps_busy_give_way_first(void **state)
{
	WF_SCOPED(wf_trace_free) struct wf_trace trace = { 0 };
	WF_SCOPED(wf_storms_free) struct wf_storms storms = { &trace, .limits = given };

	switch_by_name(&storms, &trace, 10, "rcuc/0", 1000);
	switch_by_name(&storms, &trace, 20, "irq_work/0", 1000);
	switch_by_name(&storms, &trace, 30, "wakeflame", 1500);
	switch_by_name(&storms, &trace, 40, "server", 2000);
	review(&storms);
	assert_int_equal(storms.stormy.count, 3);
	assert_false(wf_is_spared(&storms.spared, 40));
}

static void a_debt_outlasts_a_change_of_the_storm(void **state)
{
	WF_SCOPED(wf_storms_free) struct wf_storms storms = { .limits = given };
	const struct wf_event sampled = { .type = WF_EVENT_SWITCH, .tid = 7, .stack = 1 };

	wf_storms_count(&storms, &sampled, 3000, 1);
	assert_true(review(&storms).has_changed && storms.credit == 0);
	wf_storms_count(&storms, &sampled, 3000, 1);
	assert_true(!review(&storms).has_changed && storms.credit == 500 - 3000);
	switch_at(&storms, 7, 30000);
	switch_at(&storms, 9, 30000);
	assert_true(review(&storms).has_changed && storms.credit == 2 * 500 - 3000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_saturated_thread_is_spared_however_large_the_machine),
		cmocka_unit_test(the_handlers_that_land_on_a_thread_count_against_it),
		cmocka_unit_test(a_large_pool_is_spared_but_not_a_quiet_thread_in_its_midst),
		cmocka_unit_test(a_pool_is_spared_in_whatever_order_its_threads_are_busy),
		cmocka_unit_test(too_many_scattered_threads_overrun_the_budget),
		cmocka_unit_test(a_thread_is_released_after_three_calm_reviews),
		cmocka_unit_test(the_recorder_and_the_threads_that_it_keeps_busy_give_way_first),
		cmocka_unit_test(a_debt_outlasts_a_change_of_the_storm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
