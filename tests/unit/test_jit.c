/* The names of JIT code while its perf map grows, is rewritten or comes late. */
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "libtrace/events/late_names.h"
#include "libtrace/unwind/resolver.h"
#include "unit.h"

#define PARENT 100
#define CHILD 101
#define CODE 0x1000
#define CODE_END 0x9000
#define ENOUGH_STACKS 100

/* A machine whose clock stands still between looks, and on which only PARENT writes a map. */
struct machine {
	struct wf_code_provider provider;
	uint64_t now;
	bool all_have_ended;
	FILE *map;
	struct wf_trace trace;
	struct wf_resolver resolver;
};

static bool find_no_file(struct wf_code_provider *provider, struct wf_mapped_file *file,
			 const struct wf_file_sighting *sighting, int32_t pid)
{
	return false;
}

static bool has_ended(struct wf_code_provider *provider, int32_t pid)
{
	return ((struct machine *)provider)->all_have_ended;
}

static bool find_home(struct wf_code_provider *provider, struct wf_jit_home *home)
{
	home->is_target = true;
	return !has_ended(provider, home->pid);
}

static int open_map(struct wf_code_provider *provider, const struct wf_jit_home *home)
{
	FILE *map = ((struct machine *)provider)->map;

	return map && home->pid == PARENT ? dup(fileno(map)) : -1;
}

static uint64_t now(struct wf_code_provider *provider)
{
	return ((struct machine *)provider)->now;
}

static void map_at(struct machine *machine, uint64_t start, uint64_t end, const char *path)
{
	struct wf_spaces *spaces = &machine->resolver.spaces;

	wf_spaces_map(spaces, wf_spaces_find(spaces, PARENT, 0),
		      (struct wf_mapping){ .start = start, .end = end },
		      &(struct wf_file_identity){ .path = path });
}

static int set_up(void **state)
{
	struct machine *machine = *state = wf_alloc(1, sizeof(*machine));

	machine->provider = (struct wf_code_provider){ .open_file = find_no_file,
						       .find_jit_home = find_home,
						       .open_jit_map = open_map,
						       .has_ended = has_ended,
						       .now = now };
	machine->resolver.trace = &machine->trace;
	machine->resolver.spaces.provider = &machine->provider;
	wf_spaces_begin(&machine->resolver.spaces, PARENT, 0);
	map_at(machine, CODE, CODE_END, "");
	return 0;
}

static int tear_down(void **state)
{
	struct machine *machine = *state;

	wf_resolver_free(&machine->resolver);
	wf_trace_free(&machine->trace);
	wf_drop_stream(&machine->map);
	free(machine);
	return 0;
}

/* A file time in whole seconds tells nothing, so the real clock has no part in these tests. */
static void append(struct machine *machine, const char *lines)
{
	static time_t writes;
	const struct timespec time = { .tv_sec = ++writes };

	if (!machine->map)
		machine->map = tmpfile();
	fputs(lines, machine->map);
	fflush(machine->map);
	futimens(fileno(machine->map), (struct timespec[]){ time, time });
}

static void rewrite(struct machine *machine, const char *lines)
{
	assert_int_equal(ftruncate(fileno(machine->map), 0), 0);
	rewind(machine->map);
	append(machine, lines);
}

/* The recorder reads, at second `read`, a stack that was taken at second `taken`. */
static struct wf_location sample_of(struct machine *machine, int32_t pid, uint64_t address,
				    uint64_t taken, uint64_t read)
{
	struct wf_raw_stack raw = {
		.pid = pid, .time = taken * WF_SECOND, .chain = &address, .depth = 1
	};

	machine->now = read * WF_SECOND;
	return wf_stack_top(&machine->trace, wf_resolver_resolve(&machine->resolver, &raw).stack)
		->key;
}

static struct wf_location sample(struct machine *machine, uint64_t address, uint64_t taken,
				 uint64_t read)
{
	return sample_of(machine, PARENT, address, taken, read);
}

/* What a reader of the finished recording calls the location. */
static const char *final_name(struct machine *machine, struct wf_location location)
{
	struct wf_trace *trace = &machine->trace;
	struct wf_late_names late = { 0 };

	wf_jits_finish(&machine->resolver.spaces.jits, &trace->warnings);
	wf_late_names_read(&late, trace,
			   wf_cursor_over(trace->late_names.items, trace->late_names.count));
	wf_late_names_apply(&late, trace, &location);
	wf_table_free(&late.rows);
	return wf_trace_text(trace, location.function);
}

static void replaced_code_has_no_name_while_it_may_be_either(void **state)
{
	struct machine *machine = *state;

	append(machine, "1000 100 old\n2000 100 kept\n");

	struct wf_location before = sample(machine, 0x1010, 1, 2);

	append(machine, "1008 20 new\n");
	assert_string_equal(final_name(machine, sample(machine, 0x1010, 3, 4)), "");
	assert_string_equal(final_name(machine, sample(machine, 0x2010, 3, 4)), "kept");
	assert_string_equal(final_name(machine, sample(machine, 0x1010, 1, 4)), "old");
	assert_string_equal(final_name(machine, sample(machine, 0x1010, 5, 6)), "new");
	assert_string_equal(final_name(machine, before), "old");
}

static void the_files_time_dates_a_line_that_came_alone(void **state)
{
	const char *const additions[][2] = { { "1000 100 new\n", "old" },
					     { "1000 100 new\n2000 100 last\n", "" } };

	for (size_t i = 0; i < WF_COUNT(additions); i++, tear_down(state), set_up(state)) {
		struct machine *machine = *state;
		const struct timespec written = { time(NULL) - 500, 1 };

		append(machine, "1000 100 old\n");
		sample(machine, 0x1010, 1, 2);
		append(machine, additions[i][0]);
		futimens(fileno(machine->map), (struct timespec[]){ written, written });
		assert_string_equal(final_name(machine, sample(machine, 0x1010, 100, 1000)),
				    additions[i][1]);
		assert_string_equal(final_name(machine, sample(machine, 0x1010, 900, 1000)), "new");
	}
}

static void code_replaced_before_the_first_look_is_named_only_after_it(void **state)
{
	struct machine *machine = *state;

	append(machine, "1000 100 first\n1000 100 second\n2000 10 same\n2000 20 same\n");
	assert_string_equal(final_name(machine, sample(machine, 0x1010, 1, 2)), "");
	assert_string_equal(final_name(machine, sample(machine, 0x2008, 1, 2)), "same");
	assert_string_equal(final_name(machine, sample(machine, 0x1010, 3, 4)), "second");
}

static void a_rewritten_map_keeps_only_the_names_that_it_confirms(void **state)
{
	/* As long as the first, shorter, and longer. */
	const char *const editions[] = { "2000 100 kept\n1000 100 new\n",
					 "2000 99 kept\n1000 99 new\n",
					 "3000 100 added\n2000 100 kept\n1000 100 new\n" };

	for (size_t i = 0; i < WF_COUNT(editions); i++, tear_down(state), set_up(state)) {
		struct machine *machine = *state;

		append(machine, "1000 100 old\n2000 100 kept\n");

		struct wf_location replaced = sample(machine, 0x1010, 1, 2);
		struct wf_location kept = sample(machine, 0x2010, 1, 2);

		rewrite(machine, editions[i]);
		assert_string_equal(final_name(machine, sample(machine, 0x1010, 3, 4)), "");
		assert_string_equal(final_name(machine, sample(machine, 0x1010, 5, 6)), "new");
		assert_string_equal(final_name(machine, replaced), "");
		assert_string_equal(final_name(machine, kept), "kept");
	}
}

static void a_map_that_another_file_replaces_is_rewritten_too(void **state)
{
	struct machine *machine = *state;

	append(machine, "1000 100 old\n");

	struct wf_location replaced = sample(machine, 0x1010, 1, 2);

	fclose(machine->map);
	machine->map = NULL;
	append(machine, "1000 100 new\n");
	assert_string_equal(final_name(machine, sample(machine, 0x1010, 3, 4)), "");
	assert_string_equal(final_name(machine, sample(machine, 0x1010, 5, 6)), "new");
	assert_string_equal(final_name(machine, replaced), "");
}

static void a_line_that_is_overwritten_between_two_looks_names_nothing(void **state)
{
	struct machine *machine = *state;

	append(machine, "1000 100 one\n2000 100 two\n");
	sample(machine, 0x1010, 1, 3);
	rewrite(machine, "2000 100 two\n1000 100 one\n");
	assert_int_equal(sample(machine, 0x2010, 2, 3).function, 0);
}

static void names_outlast_a_renumbering_of_the_trace(void **state)
{
	struct machine *machine = *state;
	WF_SCOPED(wf_trace_free) struct wf_trace old = { 0 };

	append(machine, "1000 100 one\n2000 100 two\n");
	sample(machine, 0x1010, 1, 2);
	sample(machine, 0x2010, 1, 2);
	wf_trace_retire_tables(&machine->trace, &old);
	wf_resolver_forget_ids(&machine->resolver);
	assert_string_equal(final_name(machine, sample(machine, 0x2010, 3, 4)), "two");
	assert_string_equal(final_name(machine, sample(machine, 0x1010, 3, 4)), "one");
}

static void a_map_that_appears_at_the_exit_names_earlier_stacks(void **state)
{
	struct machine *machine = *state;
	struct wf_location early = sample(machine, 0x1010, 1, 2);

	assert_int_equal(early.function, 0);
	append(machine, "0x0000000000001000 0x0000000000000100 void Shop.sell(int)\n");
	machine->all_have_ended = true;
	for (int i = 0; i < 3; i++)
		wf_spaces_collect(&machine->resolver.spaces, UINT64_MAX);
	assert_int_equal(machine->resolver.spaces.jits.followed.count, 0);
	assert_string_equal(final_name(machine, early), "void Shop.sell(int)");
}

static void a_child_has_the_names_that_its_parent_had_at_the_fork(void **state)
{
	struct machine *machine = *state;

	append(machine, "1000 100 inherited\n");
	sample(machine, 0x1010, 1, 2);
	wf_spaces_fork(&machine->resolver.spaces, PARENT, CHILD, 3 * WF_SECOND);
	sample(machine, 0x1010, 3, 4);
	append(machine, "1000 100 later\n");
	sample(machine, 0x1010, 5, 6);
	assert_string_equal(final_name(machine, sample_of(machine, CHILD, 0x1010, 7, 8)),
			    "inherited");
	assert_string_equal(final_name(machine, sample(machine, 0x1010, 7, 8)), "later");
}

static void each_runtime_without_names_gets_its_own_remedy(void **state)
{
	const struct {
		const char *file, *map, *remedy;
		uint64_t address;
	} cases[] = {
		{ "/usr/bin/node", NULL, "--perf-basic-prof", CODE },
		{ "/jdk/lib/server/libjvm.so", NULL, "Compiler.perfmap", CODE },
		{ "/dotnet/libcoreclr.so", NULL, "DOTNET_PerfMapEnabled=1", CODE },
		{ "/usr/bin/python3.13", NULL, "-X perf", CODE_END },
		{ "/usr/bin/python3.11", NULL, NULL, CODE_END },
		{ "/usr/bin/node", "1000 100 named\n", NULL, CODE },
		{ "/usr/bin/nodeup", NULL, NULL, CODE },
	};

	for (size_t i = 0; i < WF_COUNT(cases); i++, tear_down(state), set_up(state)) {
		struct machine *machine = *state;
		struct wf_notes *warnings = &machine->trace.warnings;

		map_at(machine, CODE_END, 2 * CODE_END, cases[i].file);
		if (cases[i].map)
			append(machine, cases[i].map);
		for (int stacks = 0; stacks < ENOUGH_STACKS; stacks++)
			sample(machine, cases[i].address, 1, 2);
		wf_jits_finish(&machine->resolver.spaces.jits, warnings);
		assert_int_equal(warnings->count, cases[i].remedy != NULL);
		if (cases[i].remedy)
			assert_non_null(strstr(warnings->items[0], cases[i].remedy));
	}
}

#define ON_A_MACHINE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_A_MACHINE(replaced_code_has_no_name_while_it_may_be_either),
		ON_A_MACHINE(the_files_time_dates_a_line_that_came_alone),
		ON_A_MACHINE(code_replaced_before_the_first_look_is_named_only_after_it),
		ON_A_MACHINE(a_rewritten_map_keeps_only_the_names_that_it_confirms),
		ON_A_MACHINE(a_map_that_another_file_replaces_is_rewritten_too),
		ON_A_MACHINE(a_line_that_is_overwritten_between_two_looks_names_nothing),
		ON_A_MACHINE(names_outlast_a_renumbering_of_the_trace),
		ON_A_MACHINE(a_map_that_appears_at_the_exit_names_earlier_stacks),
		ON_A_MACHINE(a_child_has_the_names_that_its_parent_had_at_the_fork),
		ON_A_MACHINE(each_runtime_without_names_gets_its_own_remedy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
