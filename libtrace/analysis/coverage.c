#include <wakeflame/text.h>

#include "coverage.h"

#define SHORT_STACKS_PERCENT 10
#define CULPRITS_NAMED 5

/* A module in which stacks stop short, or 0 for those that met a limit on their depth. */
struct culprit {
	wf_name key;
	double percent;
};

static int by_percent(const void *left, const void *right)
{
	return WF_COMPARE(((const struct culprit *)right)->percent,
			  ((const struct culprit *)left)->percent);
}

static void warn_of_culprits(const struct wf_trace *trace, struct wf_notes *warnings,
			     const struct culprit *culprits, size_t count)
{
	const char *method = wf_trace_fact(trace, "user_stacks");
	bool by_ftrace = method && strcmp(method, "ftrace") == 0;
	char list[512] = "";
	double percent = 0;

	for (size_t i = 0, named = 0; i < count; i++) {
		if (!culprits[i].key && culprits[i].percent >= SHORT_STACKS_PERCENT)
			wf_notes_add(warnings, "%.0f%% of the user stacks are cut at %s",
				     culprits[i].percent,
				     by_ftrace ? "ftrace's 8 frames; record with --user-stacks perf"
					       : "the kernel's limit; raise the sysctl "
						 "kernel.perf_event_max_stack");
		if (!culprits[i].key)
			continue;
		percent += culprits[i].percent;
		if (named++ < CULPRITS_NAMED)
			snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%.64s",
				 *list ? ", " : "",
				 basename(wf_trace_text(trace, culprits[i].key)));
	}
	if (percent >= SHORT_STACKS_PERCENT)
		wf_notes_add(warnings,
			     "%.0f%% of the user stacks stop short in code without frame pointers "
			     "(%s); build "
			     "that with -fno-omit-frame-pointer, or record with %s",
			     percent, list,
			     by_ftrace ? "--user-stacks perf" : "a larger --stack-copy");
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
