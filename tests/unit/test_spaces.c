/* A process's mappings over time, against a table of what each page held. */
#include "libtrace/unwind/completions.h"
#include "recorders/proc/procfs.h"
#include "recorders/user/live_code.h"
#include "unit.h"

#define PAGE UINT64_C(4096)
#define PAGES 48
#define STEPS 1500
#define PROCESSES 60
#define FIRST_PID 100
#define LIVING_PID 99
#define JIT_PID_INSIDE 1

/* A provider that asks the system nothing, as one for a file of another machine would be. */
static bool find_no_file(struct wf_code_provider *provider, struct wf_mapped_file *file,
			 const struct wf_file_sighting *sighting, int32_t pid)
{
	file->is_missing = true;
	return false;
}

static bool pid_inside(struct wf_code_provider *provider, struct wf_jit_home *home)
{
	home->own_pid = JIT_PID_INSIDE;
	return true;
}

static int make_jit_map(struct wf_code_provider *provider, const struct wf_jit_home *home)
{
	WF_SCOPED(wf_drop_stream) FILE *map = tmpfile();

	fprintf(map, "1000 100 compiled_in_%d_as_%d\n", home->pid, home->own_pid);
	fflush(map);
	rewind(map);
	return dup(fileno(map));
}

static bool has_ended(struct wf_code_provider *provider, int32_t pid)
{
	return pid != LIVING_PID;
}

static uint64_t last_step(struct wf_code_provider *provider)
{
	return STEPS;
}

static struct wf_code_provider made_up = { .open_file = find_no_file,
					   .find_jit_home = pid_inside,
					   .open_jit_map = make_jit_map,
					   .has_ended = has_ended,
					   .now = last_step };

/* By step and process: the step that mapped each page, or 0. */
static uint16_t truth[STEPS][PROCESSES][PAGES];

static void map_pages(struct wf_spaces *spaces, uint16_t step, int process, unsigned int *seed)
{
	uint64_t first = rand_r(seed) % PAGES, count = 1 + rand_r(seed) % (PAGES - first) / 3;
	struct wf_mapping mapping = { .start = first * PAGE,
				      .end = (first + count) * PAGE,
				      .since = step };

	wf_spaces_map(spaces, wf_spaces_find(spaces, FIRST_PID + process, step), mapping,
		      &(struct wf_file_identity){ .path = "/file", .inode = step });
	for (uint64_t page = first; page < first + count; page++)
		truth[step][process][page] = step;
}

static void check_process(const struct wf_spaces *spaces, uint64_t step, int process)
{
	const struct wf_space *space = wf_spaces_find(spaces, FIRST_PID + process, step);

	for (uint64_t page = 0; page < PAGES; page++) {
		const struct wf_mapping *found =
			space ? wf_space_mapping(space, wf_space_view(space, step), page * PAGE + 5)
			      : NULL;

		assert_int_equal(found ? found->file->identity.inode : 0,
				 truth[step][process][page]);
	}
}

static void every_page_is_right_through_forks_and_pruning(void **state)
{
	const uint16_t lag = 20;
	struct wf_spaces spaces = { .provider = &made_up };
	unsigned int seed = 1;
	int processes = 1;

	wf_spaces_begin(&spaces, FIRST_PID, 0);
	for (uint16_t step = 1; step < STEPS; step++) {
		/* Favouring the youngest makes a line of descent that is longer than a lookup may
		 * be. */
		int process = rand_r(&seed) % 4 ? processes - 1 : rand_r(&seed) % processes;

		memcpy(truth[step], truth[step - 1], sizeof(truth[step]));
		if (processes < PROCESSES && step % 10 == 0) {
			wf_spaces_fork(&spaces, FIRST_PID + process, FIRST_PID + processes, step);
			memcpy(truth[step][processes++], truth[step][process], sizeof(truth[0][0]));
		} else {
			map_pages(&spaces, step, process, &seed);
		}
		for (int each = 0; step > lag && each < processes; each++) {
			wf_space_prune(wf_spaces_find(&spaces, FIRST_PID + each, step), step - lag);
			check_process(&spaces, step - rand_r(&seed) % (lag + 1), each);
		}
	}
	assert_in_range(wf_spaces_find(&spaces, FIRST_PID + PROCESSES - 1, STEPS)->mappings.count,
			1, 4 * PAGES);
	wf_spaces_free(&spaces);
}

static void a_child_shares_what_it_inherits_and_outlives_its_parent(void **state)
{
	struct wf_spaces spaces = { .provider = &made_up };
	struct wf_space *parent = wf_spaces_begin(&spaces, FIRST_PID, 0);

	wf_spaces_map(&spaces, parent,
		      (struct wf_mapping){ .start = PAGE, .end = 2 * PAGE, .since = 1 },
		      &(struct wf_file_identity){ .path = "/file", .inode = 7 });
	wf_spaces_fork(&spaces, FIRST_PID, LIVING_PID, 2);
	for (int i = 0; i < 3; i++)
		wf_spaces_collect(&spaces, UINT64_MAX);

	const struct wf_space *child = wf_spaces_find(&spaces, LIVING_PID, 3);

	assert_null(wf_spaces_find(&spaces, FIRST_PID, 3));
	assert_int_equal(child->mappings.count, 0);
	assert_int_equal(
		wf_space_mapping(child, wf_space_view(child, 3), PAGE)->file->identity.inode, 7);
	wf_spaces_free(&spaces);
}

/* Its one walk is its pid. */
static void learn_of(struct wf_completions *completions, const struct wf_space *space)
{
	uint64_t pid = space->pid;
	struct completion *known = wf_table_put(&completions->by_hash, &pid);
	struct placed_frame frame = { .word = pid, .space = space->serial };

	known->space = space->serial;
	known->walk = wf_pool_intern(&completions->walks, &pid, sizeof(pid));
	wf_table_put(&completions->callers.by_callee, &frame)->sightings = 2;
}

static void completions_forget_the_ended_and_keep_the_living(void **state)
{
	WF_SCOPED(wf_spaces_free) struct wf_spaces spaces = { .provider = &made_up };
	WF_SCOPED(wf_completions_free) struct wf_completions completions = { 0 };
	WF_SCOPED(wf_pool_free) struct wf_pool old = { 0 };
	const uint64_t living = LIVING_PID, ended = FIRST_PID;

	learn_of(&completions, wf_spaces_begin(&spaces, FIRST_PID, 0));
	learn_of(&completions, wf_spaces_begin(&spaces, LIVING_PID, 0));
	for (int i = 0; i < 2; i++)
		wf_spaces_collect(&spaces, UINT64_MAX);
	wf_completions_collect(&completions, &spaces, &old);

	assert_int_equal(completions.by_hash.count, 1);
	assert_int_equal(wf_table_get(&completions.by_hash, &living)->walk, 1);
	assert_int_equal(completions.walks.blobs.count, 1);
	assert_memory_equal(completions.walks.blobs.items[0].data, &living, sizeof(living));
	assert_int_equal(completions.callers.by_callee.count, 1);
	assert_int_equal(completions.callers.by_callee.items->key.word, living);
	assert_int_equal(completions.callers.by_callee.items->sightings, 2);
	/* A copy that still waits for its event keeps its walk. */
	assert_int_equal(wf_completions_adopt(&completions, &old, 1), 2);
	assert_memory_equal(completions.walks.blobs.items[1].data, &ended, sizeof(ended));
}

static void frames_are_named_from_what_the_provider_gives(void **state)
{
	WF_SCOPED(wf_trace_free) struct wf_trace trace = { 0 };
	WF_SCOPED(wf_drop_memory) struct wf_resolver *resolver = wf_alloc(1, sizeof(*resolver));
	const uint64_t chain[] = { PAGE + 8, 2 * PAGE + 0x21 };

	resolver->trace = &trace;
	resolver->spaces.provider = &made_up;

	struct wf_space *space = wf_spaces_begin(&resolver->spaces, FIRST_PID, 0);

	wf_spaces_map(&resolver->spaces, space,
		      (struct wf_mapping){ .start = PAGE, .end = 2 * PAGE },
		      &(struct wf_file_identity){ .path = "" });
	wf_spaces_map(&resolver->spaces, space,
		      (struct wf_mapping){ .start = 2 * PAGE, .end = 3 * PAGE },
		      &(struct wf_file_identity){ .path = "/elsewhere/app", .inode = 7 });

	wf_stack stack = wf_resolver_resolve(resolver, &(struct wf_raw_stack){ .pid = FIRST_PID,
									       .time = 1,
									       .chain = chain,
									       .depth = 2 })
				 .stack;

	assert_int_equal(wf_stack_depth(&trace, stack), 2);

	const struct wf_location *caller =
		&wf_stack_top(&trace, wf_stack_caller(&trace, stack))->key;

	assert_string_equal(wf_trace_text(&trace, wf_stack_top(&trace, stack)->key.function),
			    "compiled_in_100_as_1");
	assert_string_equal(wf_trace_text(&trace, caller->module), "/elsewhere/app");
	assert_int_equal(caller->address_kind, WF_ADDRESS_OFFSET);
	assert_int_equal(caller->address, 0x20);
	wf_resolver_free(resolver);
}

static void a_signed_return_address_is_found_whatever_the_kernels_address_size(void **state)
{
	static const int sizes[] = { 36, 39, 42, 47, 48, 52 };

	for (size_t i = 0; i < WF_COUNT(sizes); i++) {
		WF_SCOPED(wf_trace_free) struct wf_trace trace = { 0 };
		WF_SCOPED(wf_drop_memory)
		struct wf_resolver *resolver = wf_alloc(1, sizeof(*resolver));
		const uint64_t top = UINT64_C(1) << sizes[i], code = top - PAGE, sp = top / 2;
		/* The signature fills the bits from the address's size up to bit 54. */
		const uint64_t link[] = { 0, (code + 0x21) | ((UINT64_C(1) << 55) - top) };
		const struct wf_raw_stack raw = { FIRST_PID,
						  1,
						  &code,
						  1,
						  .is_arm64 = true,
						  .registers = { .sp = sp, .fp = sp },
						  .memory = wf_cursor_over(link, sizeof(link)) };

		resolver->trace = &trace;
		resolver->spaces.provider = &made_up;
		wf_spaces_map(&resolver->spaces, wf_spaces_begin(&resolver->spaces, FIRST_PID, 0),
			      (struct wf_mapping){ .start = code, .end = top },
			      &(struct wf_file_identity){ .path = "/app", .inode = 7 });

		wf_stack caller =
			wf_stack_caller(&trace, wf_resolver_resolve(resolver, &raw).stack);

		assert_int_equal(wf_stack_top(&trace, caller)->key.address, 0x20);
		wf_resolver_free(resolver);
	}
}

/* As configure's test programs do: each is deleted at once, and the next gets its inode. */
static void a_file_that_was_not_found_is_not_taken_for_a_later_one(void **state)
{
	const struct wf_file_identity identity = { .path = "/no/such/conftest", .inode = 7 };
	struct wf_mapped_files files = { 0 };
	struct wf_mapped_file *first = wf_files_get(&files, &identity);

	assert_ptr_equal(wf_files_get(&files, &identity), first);
	assert_false(wf_live_open_file(NULL, first, &(struct wf_file_sighting){ PAGE, 2 * PAGE, 1 },
				       getpid()));
	assert_ptr_not_equal(wf_files_get(&files, &identity), first);
	wf_files_free(&files);
}

static void a_threads_status_gives_its_name_whatever_that_holds(void **state)
{
	struct wf_proc_thread thread;

	assert_true(wf_parse_thread(
		"Name:\ta\\nb\\\\n\nState:\tD (disk sleep)\nPPid:\t2\nVmSize:\t4 kB\n", &thread));
	assert_string_equal(thread.name, "a\nb\\n");
	assert_int_equal(thread.state, 'D');
	assert_false(thread.kernel);
	assert_true(wf_parse_thread("Name:\tkworker/0:1-events\nState:\tI (idle)\nPPid:\t2\n",
				    &thread));
	assert_string_equal(thread.name, "kworker/0:1");
	assert_true(thread.kernel);
}

static void a_realtime_kernel_is_known_by_its_version(void **state)
{
	assert_true(
		wf_kernel_version_is_realtime("#1 SMP PREEMPT_RT Mon Nov 18 10:00:00 UTC 2024"));
	assert_true(wf_kernel_version_is_realtime("#1 SMP PREEMPT RT Debian 4.19.0-1"));
	assert_false(wf_kernel_version_is_realtime("#1 SMP PREEMPT_DYNAMIC Debian 6.1.0-1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_page_is_right_through_forks_and_pruning),
		cmocka_unit_test(a_child_shares_what_it_inherits_and_outlives_its_parent),
		cmocka_unit_test(completions_forget_the_ended_and_keep_the_living),
		cmocka_unit_test(frames_are_named_from_what_the_provider_gives),
		cmocka_unit_test(
			a_signed_return_address_is_found_whatever_the_kernels_address_size),
		cmocka_unit_test(a_file_that_was_not_found_is_not_taken_for_a_later_one),
		cmocka_unit_test(a_threads_status_gives_its_name_whatever_that_holds),
		cmocka_unit_test(a_realtime_kernel_is_known_by_its_version),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
