/* How often the recorder looks at waits. */
#include "recorders/resources/pace.h"
#include "unit.h"

#define START (100 * WF_SECOND)

struct scene {
	struct wf_pace pace;
	struct wf_wait_history history;
	uint64_t now;
};

static struct scene begin(void)
{
	struct scene scene = { .now = START };

	wf_pace_start(&scene.pace, START, false);
	return scene;
}

/* Returns the interval after that wait. */
static uint64_t wait_for(struct scene *scene, uint64_t ms, uint32_t kind)
{
	wf_pace_note_wait(&scene->pace, &scene->history, kind, scene->now, scene->now + ms * WF_MS);
	scene->now += ms * WF_MS;
	return wf_pace_interval(&scene->pace, scene->now);
}

static void looks_come_at_least_twice_in_a_wait_that_the_drains_could_miss(void **state)
{
	for (uint64_t ms = 8; ms < 256; ms++) {
		struct scene scene = begin();

		assert_in_range(wait_for(&scene, ms, 0), ms * WF_MS / 4, ms * WF_MS / 2);
	}
}

static void very_short_and_long_waits_need_none(void **state)
{
	struct scene scene = begin();

	assert_int_equal(wait_for(&scene, 7, 0), UINT64_MAX);
	assert_int_equal(wait_for(&scene, 256, 0), UINT64_MAX);
}

static void a_short_wait_among_long_ones_matters_only_if_it_is_of_another_kind(void **state)
{
	struct scene scene = begin();

	wait_for(&scene, 2000, 1);
	assert_int_equal(wait_for(&scene, 10, 1), UINT64_MAX);
	assert_int_equal(wait_for(&scene, 10, 2), 4 * WF_MS);
}

static void looks_go_on_until_a_rare_wait_is_overdue(void **state)
{
	struct scene scene = begin();

	scene.now += 3 * WF_SECOND;
	wait_for(&scene, 10, 0);
	assert_int_equal(wf_pace_interval(&scene.pace, scene.now + 4 * WF_SECOND), 4 * WF_MS);
	assert_int_equal(wf_pace_interval(&scene.pace, scene.now + 7 * WF_SECOND), UINT64_MAX);
}

static void looks_outlast_a_lull_that_is_shorter_than_the_waiting_before_it(void **state)
{
	struct scene scene = begin();

	for (int i = 0; i < 100; i++)
		wait_for(&scene, 10, 0);
	assert_int_equal(wf_pace_interval(&scene.pace, scene.now + WF_SECOND), 4 * WF_MS);
	assert_int_equal(wf_pace_interval(&scene.pace, scene.now + 5 * WF_SECOND), UINT64_MAX);
}

static void new_threads_get_looks_but_not_all_the_time(void **state)
{
	struct scene scene = begin();
	int looked_at = 0;

	for (int i = 0; i < 1000; i++, scene.now += 100 * WF_MS) {
		wf_pace_note_new_thread(&scene.pace, scene.now);

		bool is_looked_at = wf_pace_interval(&scene.pace, scene.now) == 4 * WF_MS;

		assert_true(is_looked_at || i >= 20);
		looked_at += is_looked_at;
	}
	assert_in_range(looked_at, 50, 100);
}

static void a_new_thread_that_comes_alone_gets_them_for_longer(void **state)
{
	struct scene scene = begin();

	wf_pace_note_new_thread(&scene.pace, scene.now);
	assert_int_equal(wf_pace_interval(&scene.pace, scene.now + 400 * WF_MS), 4 * WF_MS);
	wf_pace_note_new_thread(&scene.pace, scene.now += WF_SECOND);
	assert_int_equal(wf_pace_interval(&scene.pace, scene.now + 400 * WF_MS), UINT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(looks_come_at_least_twice_in_a_wait_that_the_drains_could_miss),
		cmocka_unit_test(very_short_and_long_waits_need_none),
		cmocka_unit_test(
			a_short_wait_among_long_ones_matters_only_if_it_is_of_another_kind),
		cmocka_unit_test(new_threads_get_looks_but_not_all_the_time),
		cmocka_unit_test(a_new_thread_that_comes_alone_gets_them_for_longer),
		cmocka_unit_test(looks_go_on_until_a_rare_wait_is_overdue),
		cmocka_unit_test(looks_outlast_a_lull_that_is_shorter_than_the_waiting_before_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
