/* Remembers where frames come from, and which user stacks stop short, for the profile's sake. */
#include <wakeflame/kernel.h>

#include "host.h"

#define SHORT_STACKS_PERCENT 10
#define CULPRITS_NAMED 5

static void note_origin(struct wf_host *host, const struct wf_source_frame *frame,
			const struct wf_location *location)
{
	struct origin *origin = wf_vec_slot(&host->origins, frame->name);

	if (origin && !origin->seen)
		*origin = (struct origin){ .seen = true,
					   .module = location->module,
					   .build_id = location->build_id,
					   .file = frame->file,
					   .line = frame->line };
	else if (origin && origin->module != location->module)
		*origin = (struct origin){ .seen = true };
	else if (origin && (origin->file != frame->file || origin->line != frame->line))
		origin->line = 0;
}

void wf_host_list_frames(struct wf_host *host, wf_stack stack, wf_stack beyond,
			 enum wf_frame_side side)
{
	for (; stack && stack != beyond; stack = wf_stack_caller(host->trace, stack)) {
		struct wf_source_frames frames = wf_symbolize(host->symbolizer, stack, side);
		const struct wf_location_row *top = wf_stack_top(host->trace, stack);

		for (size_t i = 0; i < frames.count; i++) {
			wf_vec_push(&host->scratch, frames.items[i].name);
			note_origin(host, &frames.items[i], &top->key);
			if (i)
				wf_table_put(&host->inlined_calls,
					     (&(struct wf_call){ frames.items[i].name,
								 frames.items[i - 1].name }));
		}
		if (side != WF_SIDE_USER)
			side = top->roles & WF_ROLES_OF_ENTRIES ? WF_SIDE_KERNEL_INTERRUPTED
								: WF_SIDE_KERNEL;
	}
}

static uint32_t frame_named(const struct wf_host *host, wf_name name)
{
	return name < host->origins.count ? host->origins.items[name].frame : 0;
}

void wf_host_pass_origin(struct wf_host *host, const struct path_row *row)
{
	const struct wf_trace *trace = host->trace;
	struct origin *origin =
		row->key.name < host->origins.count ? &host->origins.items[row->key.name] : NULL;

	if (!origin || !origin->seen || row->key.kind > WF_FRAME_USER ||
	    origin->frame == row->frame)
		return;
	origin->frame = row->frame;
	wf_profile_set_origin(
		host->job.profile, row->frame,
		&(struct wf_origin_text){ !origin->module && row->key.kind == WF_FRAME_KERNEL
						  ? "[kernel]"
						  : wf_trace_text(trace, origin->module),
					  wf_trace_text(trace, origin->build_id),
					  wf_trace_text(trace, origin->file), origin->line });
}

void wf_host_pass_inlined_calls(struct wf_host *host)
{
	wf_vec_for_each(call, &host->inlined_calls)
		wf_profile_mark_inlined(host->job.profile, frame_named(host, call->key.caller),
					frame_named(host, call->key.callee));
}

void wf_host_weigh_user_stack(struct wf_host *host, wf_stack stack, bool sampled, uint64_t weight)
{
	struct stack_weight *sums = wf_vec_slot(&host->user_stack_weights, stack);

	if (sums)
		sums->of_kind[sampled] += weight;
}

struct culprit {
	wf_name key;
	double percent;
};

static int by_percent(const void *left, const void *right)
{
	return WF_COMPARE(((const struct culprit *)right)->percent,
			  ((const struct culprit *)left)->percent);
}

static void warn_of_culprits(struct wf_host *host, const struct culprit *culprits, size_t count)
{
	const char *method = wf_trace_fact(host->trace, "user_stacks");
	bool by_ftrace = method && strcmp(method, "ftrace") == 0;
	char list[512] = "";
	double percent = 0;

	for (size_t i = 0, named = 0; i < count; i++) {
		if (!culprits[i].key && culprits[i].percent >= SHORT_STACKS_PERCENT)
			wf_notes_add(&host->warnings, "%.0f%% of the user stacks are cut at %s",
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
				 basename(wf_trace_text(host->trace, culprits[i].key)));
	}
	if (percent >= SHORT_STACKS_PERCENT)
		wf_notes_add(&host->warnings,
			     "%.0f%% of the user stacks stop short in code without frame pointers "
			     "(%s); build "
			     "that with -fno-omit-frame-pointer, or record with %s",
			     percent, list,
			     by_ftrace ? "--user-stacks perf" : "a larger --stack-copy");
}

void wf_host_warn_of_short_stacks(struct wf_host *host)
{
	const struct stack_weight *weights = host->user_stack_weights.items;
	wf_name truncated = wf_trace_name(host->trace, WF_TRUNCATED);
	WF_TABLE(struct culprit) culprits = { 0 };
	struct stack_weight all = { { 0 } };

	wf_vec_for_each(weight, &host->user_stack_weights)
		for (int kind = 0; kind < 2; kind++)
			all.of_kind[kind] += weight->of_kind[kind];

	/* Samples and waits have no common unit. A view that has both is mostly waits. */
	bool sampled = !all.of_kind[false];

	for (wf_stack stack = 1; stack < host->user_stack_weights.count; stack++) {
		wf_stack root = stack;

		while (weights[stack].of_kind[sampled] && wf_stack_caller(host->trace, root))
			root = wf_stack_caller(host->trace, root);

		const struct wf_location *outermost = &wf_stack_top(host->trace, root)->key;
		struct culprit *culprit =
			weights[stack].of_kind[sampled] && outermost->function == truncated
				? wf_table_put(&culprits, &outermost->module)
				: NULL;

		if (culprit)
			culprit->percent +=
				wf_percent(weights[stack].of_kind[sampled], all.of_kind[sampled]);
	}
	wf_vec_sort(&culprits, by_percent);
	warn_of_culprits(host, culprits.items, culprits.count);
	wf_table_free(&culprits);
}
