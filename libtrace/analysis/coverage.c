#include <wakeflame/text.h>

#include "coverage.h"

#define SHORT_STACKS_PERCENT 10
#define CULPRITS_NAMED 5

/* A module in which stacks stop short, or 0 for those that met a limit on their depth. */
struct culprit {
	wf_name key;
	double percent;
};

/* Culprits that get the same advice. */
struct group {
	char list[512];
	size_t count;
	double percent;
};

static int by_percent(const void *left, const void *right)
{
	return WF_COMPARE(((const struct culprit *)right)->percent,
			  ((const struct culprit *)left)->percent);
}

/* Go always keeps frame pointers, and has no compiler flag to advise. */
static bool is_go(const struct wf_trace *trace, wf_name module)
{
	wf_vec_for_each(location, &trace->locations)
		if (location->key.module == module &&
		    wf_starts_with(wf_trace_text(trace, location->key.function), "runtime."))
			return true;
	return false;
}

static void add_to_group(struct group *group, const char *module, double percent)
{
	size_t used = strlen(group->list);

	group->percent += percent;
	if (group->count++ < CULPRITS_NAMED)
		snprintf(group->list + used, sizeof(group->list) - used, "%s%.64s",
			 used ? ", " : "", basename(module));
}

static void warn_of_culprits(const struct wf_trace *trace, struct wf_notes *warnings,
			     const struct culprit *culprits, size_t count)
{
	const char *method = wf_trace_fact(trace, "user_stacks");
	bool by_ftrace = method && strcmp(method, "ftrace") == 0;
	bool by_perf_record = method && strcmp(method, "perf record") == 0;
	struct group go = { 0 }, others = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (!culprits[i].key && culprits[i].percent >= SHORT_STACKS_PERCENT)
			wf_notes_add(warnings, "%.0f%% of the user stacks are cut at %s",
				     culprits[i].percent,
				     by_ftrace ? "ftrace's 8 frames; record with --user-stacks perf"
					       : "the kernel's limit; raise the sysctl "
						 "kernel.perf_event_max_stack");
		if (culprits[i].key)
			add_to_group(is_go(trace, culprits[i].key) ? &go : &others,
				     wf_trace_text(trace, culprits[i].key), culprits[i].percent);
	}
	if (others.percent >= SHORT_STACKS_PERCENT)
		wf_notes_add(warnings,
			     "%.0f%% of the user stacks stop short in code without frame pointers "
			     "(%s); build that with -fno-omit-frame-pointer, or record with %s",
			     others.percent, others.list,
			     by_ftrace	      ? "--user-stacks perf"
			     : by_perf_record ? "'--call-graph dwarf,32768'"
					      : "a larger --stack-copy");
	if (go.percent >= SHORT_STACKS_PERCENT)
		wf_notes_add(
			warnings,
			"%.0f%% of the user stacks stop short in Go programs (%s), as they can "
			"in assembly, in C code or before Go 1.18%s",
			go.percent, go.list,
			by_ftrace	 ? "; record with --user-stacks perf"
			: by_perf_record ? ", or with '--call-graph dwarf' in place of -g"
					 : "");
}

void wf_coverage_warn_of_short_stacks(const struct wf_coverage *coverage, struct wf_trace *trace,
				      struct wf_notes *warnings)
{
	const struct wf_stack_weight *weights = coverage->user_stacks.items;
	wf_name truncated = wf_trace_name(trace, WF_TRUNCATED);
	WF_TABLE(struct culprit) culprits = { 0 };
	struct wf_stack_weight all = { { 0 } };

	wf_vec_for_each(weight, &coverage->user_stacks)
		for (int kind = 0; kind < 2; kind++)
			all.of_kind[kind] += weight->of_kind[kind];

	/* Samples and waits have no common unit. A view that has both is mostly waits. */
	bool sampled = !all.of_kind[false];

	for (wf_stack stack = 1; stack < coverage->user_stacks.count; stack++) {
		wf_stack root = stack;

		while (weights[stack].of_kind[sampled] && wf_stack_caller(trace, root))
			root = wf_stack_caller(trace, root);

		const struct wf_location *outermost = &wf_stack_top(trace, root)->key;
		struct culprit *culprit =
			weights[stack].of_kind[sampled] && outermost->function == truncated
				? wf_table_put(&culprits, &outermost->module)
				: NULL;

		if (culprit)
			culprit->percent +=
				wf_percent(weights[stack].of_kind[sampled], all.of_kind[sampled]);
	}
	wf_vec_sort(&culprits, by_percent);
	warn_of_culprits(trace, warnings, culprits.items, culprits.count);
	wf_table_free(&culprits);
}
