/* The same few stacks come again and again, so each extension of a path is worked out once. */
#include <wakeflame/kernel.h>

#include "paths.h"

enum how {
	HOW_JOIN,
	HOW_WAIT,
	HOW_HOP,
	HOW_INTERRUPT_HOP,
	HOW_SAMPLE,
	HOW_STACKS,
};

enum order {
	OUTERMOST_FIRST,
	INNERMOST_FIRST,
};

wf_path wf_paths_frame(struct wf_paths *paths, wf_path path, wf_name name, enum wf_frame_kind kind,
		       enum wf_activity activity)
{
	struct wf_path_key key = { path, name, kind, activity };
	struct wf_path_row *row = wf_tree_put(&paths->rows, path, &key);

	return wf_table_id(&paths->rows, row);
}

wf_path wf_paths_note(struct wf_paths *paths, wf_path path, const char *text,
		      enum wf_activity activity)
{
	return wf_paths_frame(paths, path, wf_trace_name(paths->trace, text), WF_FRAME_NOTE,
			      activity);
}

static void note_origin(struct wf_paths *paths, const struct wf_source_frame *frame,
			const struct wf_location *location)
{
	struct wf_name_origin *origin = wf_vec_slot(&paths->origins, frame->name);

	if (origin && !origin->seen)
		*origin = (struct wf_name_origin){ .seen = true,
						   .module = location->module,
						   .build_id = location->build_id,
						   .file = frame->file,
						   .line = frame->line };
	else if (origin && origin->module != location->module)
		*origin = (struct wf_name_origin){ .seen = true };
	else if (origin && (origin->file != frame->file || origin->line != frame->line))
		origin->line = 0;
}

/* Appends to `scratch` the names of the frames up to `beyond`, innermost first. */
static void list_frames(struct wf_paths *paths, wf_stack stack, wf_stack beyond,
			enum wf_frame_side side)
{
	for (; stack && stack != beyond; stack = wf_stack_caller(paths->trace, stack)) {
		struct wf_source_frames frames = wf_symbolize(paths->symbolizer, stack, side);
		const struct wf_location_row *top = wf_stack_top(paths->trace, stack);

		for (size_t i = 0; i < frames.count; i++) {
			wf_vec_push(&paths->scratch, frames.items[i].name);
			note_origin(paths, &frames.items[i], &top->key);
			if (i)
				wf_table_put(&paths->inlined_calls,
					     (&(struct wf_call){ frames.items[i].name,
								 frames.items[i - 1].name }));
		}
		if (side != WF_SIDE_USER)
			side = top->roles & WF_ROLES_OF_ENTRIES ? WF_SIDE_KERNEL_INTERRUPTED
								: WF_SIDE_KERNEL;
	}
}

static wf_path add_stack(struct wf_paths *paths, wf_path path, wf_stack stack, wf_stack beyond,
			 enum wf_frame_kind kind, enum wf_activity activity, enum order order)
{
	paths->scratch.count = 0;
	if (kind == WF_FRAME_USER)
		list_frames(paths, stack, beyond, WF_SIDE_USER);
	else
		list_frames(paths, stack, beyond,
			    activity == WF_ACTIVITY_RUNNING && !beyond ? WF_SIDE_KERNEL_INTERRUPTED
								       : WF_SIDE_KERNEL);
	for (size_t i = 0, count = paths->scratch.count; i < count; i++)
		path = wf_paths_frame(
			paths, path,
			paths->scratch.items[order == INNERMOST_FIRST ? i : count - 1 - i], kind,
			activity);
	return path;
}

static wf_path add_stacks(struct wf_paths *paths, wf_path path, wf_stack user_stack, wf_stack stack,
			  wf_stack beyond, enum wf_activity activity)
{
	path = add_stack(paths, path, user_stack, 0, WF_FRAME_USER, activity, OUTERMOST_FIRST);
	return add_stack(paths, path, stack, beyond, WF_FRAME_KERNEL, activity, OUTERMOST_FIRST);
}

static wf_path add_path(struct wf_paths *paths, wf_path path, wf_path tail)
{
	paths->scratch.count = 0;
	for (; tail; tail = paths->rows.items[tail - 1].key.before)
		wf_vec_push(&paths->scratch, tail);
	while (paths->scratch.count) {
		struct wf_path_key key =
			paths->rows.items[paths->scratch.items[--paths->scratch.count] - 1].key;

		path = wf_paths_frame(paths, path, key.name, key.kind, key.activity);
	}
	return path;
}

static wf_path add_wait(struct wf_paths *paths, wf_path path, wf_stack user_stack, wf_stack stack,
			bool before_trace)
{
	if (wf_stack_dissect(paths->trace, stack).roles & WF_ROLE_TRACING_COST)
		path = wf_paths_note(paths, path, "[tracing]", WF_ACTIVITY_BLOCKED);
	if (before_trace)
		path = wf_paths_note(paths, path, "[before trace]", WF_ACTIVITY_BLOCKED);
	else if (!stack && !user_stack)
		return wf_paths_note(paths, path, "[no stack]", WF_ACTIVITY_BLOCKED);
	return add_stacks(paths, path, user_stack, stack, 0, WF_ACTIVITY_BLOCKED);
}

static wf_path add_hop(struct wf_paths *paths, wf_path path, const struct wf_waker *waker,
		       enum wf_frame_kind kind)
{
	const enum wf_activity waking = WF_ACTIVITY_WAKING;

	path = wf_paths_frame(paths, path, wf_trace_name(paths->trace, "--"), WF_FRAME_HOP, waking);
	path = add_stack(paths, path, waker->stack, waker->beyond, WF_FRAME_KERNEL, waking,
			 INNERMOST_FIRST);
	path = add_stack(paths, path, waker->user_stack, 0, WF_FRAME_USER, waking, INNERMOST_FIRST);
	return wf_paths_frame(paths, path, waker->name, kind, waking);
}

static wf_path add_sample(struct wf_paths *paths, wf_path path, wf_stack user_stack, wf_stack stack,
			  bool has_stack)
{
	if (!stack && !user_stack)
		return wf_paths_note(paths, path, has_stack ? "[user]" : "[no stack]",
				     WF_ACTIVITY_RUNNING);
	return add_stacks(paths, path, user_stack, stack, 0, WF_ACTIVITY_RUNNING);
}

struct operands {
	uint32_t with[4];
};

static __attribute__((noinline)) wf_path compute(struct wf_paths *paths, wf_path path, enum how how,
						 struct operands operands)
{
	const uint32_t *with = operands.with;
	struct wf_waker waker = {
		.user_stack = with[0], .stack = with[1], .beyond = with[2], .name = with[3]
	};

	switch (how) {
	case HOW_JOIN:
		return add_path(paths, path, with[0]);
	case HOW_WAIT:
		return add_wait(paths, path, with[0], with[1], with[2]);
	case HOW_HOP:
		return add_hop(paths, path, &waker, WF_FRAME_THREAD);
	case HOW_INTERRUPT_HOP:
		return add_hop(paths, path, &waker, WF_FRAME_INTERRUPT);
	case HOW_SAMPLE:
		return add_sample(paths, path, with[0], with[1], with[2]);
	default:
		return add_stacks(paths, path, with[0], with[1], with[2], with[3]);
	}
}

static inline uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline __attribute__((always_inline)) wf_path extend(struct wf_paths *paths, wf_path path,
							    enum how how, struct operands operands)
{
	const uint32_t *with = operands.with;
	struct wf_extension_key key = { pair(how, path),
					{ pair(with[0], with[1]), pair(with[2], with[3]) } };
	struct wf_extension *known = wf_table_put(&paths->extensions, &key);

	if (known && !known->result)
		known->result = compute(paths, path, how, operands);
	return known ? known->result : 0;
}

wf_path wf_paths_join(struct wf_paths *paths, wf_path path, wf_path tail)
{
	if (!path || !tail)
		return path | tail;
	return extend(paths, path, HOW_JOIN, (struct operands){ { tail } });
}

wf_path wf_paths_stacks(struct wf_paths *paths, wf_path path, wf_stack user_stack, wf_stack stack,
			wf_stack beyond, enum wf_activity activity)
{
	struct operands operands = { { user_stack, stack, beyond, activity } };

	return extend(paths, path, HOW_STACKS, operands);
}

wf_path wf_paths_wait_stacks(struct wf_paths *paths, wf_path path, const struct wf_wait *wait)
{
	struct operands operands = { { wait->user_stack, wait->stack, wait->before_trace } };

	return extend(paths, path, HOW_WAIT, operands);
}

static wf_path add_label(struct wf_paths *paths, wf_path path, wf_name label)
{
	return label ? wf_paths_frame(paths, path, label, WF_FRAME_LABEL, WF_ACTIVITY_BLOCKED)
		     : path;
}

wf_path wf_paths_resources(struct wf_paths *paths, wf_path path, const struct wf_wait *wait)
{
	if (!paths->has_labels)
		return path;
	return add_label(paths, add_label(paths, path, wait->resource), wait->stall);
}

wf_path wf_paths_wait(struct wf_paths *paths, wf_path path, const struct wf_wait *wait)
{
	return wf_paths_resources(paths, wf_paths_wait_stacks(paths, path, wait), wait);
}

wf_path wf_paths_hop(struct wf_paths *paths, wf_path path, const struct wf_waker *waker)
{
	struct operands operands = { { waker->user_stack, waker->stack, waker->beyond,
				       waker->name } };

	return extend(paths, path, waker->thread ? HOW_HOP : HOW_INTERRUPT_HOP, operands);
}

wf_path wf_paths_sample(struct wf_paths *paths, wf_path path, const struct wf_sample *sample)
{
	struct operands operands = { { sample->user_stack, sample->stack, sample->has_stack } };

	return extend(paths, path, HOW_SAMPLE, operands);
}

void wf_paths_free(struct wf_paths *paths)
{
	wf_table_free(&paths->rows);
	wf_table_free(&paths->extensions);
	wf_vec_free(&paths->origins);
	wf_table_free(&paths->inlined_calls);
	wf_vec_free(&paths->scratch);
}

wf_path wf_paths_into_host(struct wf_paths *paths, wf_path path, const struct wf_in_host *in_host)
{
	bool is_label = *wf_trace_text(paths->trace, in_host->holder) == '[';

	path = wf_paths_frame(paths, path, wf_trace_name(paths->trace, "--"), WF_FRAME_HOP,
			      WF_ACTIVITY_WAKING);
	path = wf_paths_note(paths, path, "[host]", WF_ACTIVITY_WAKING);
	if (in_host->place)
		path = wf_paths_frame(paths, path, in_host->place, WF_FRAME_NOTE,
				      WF_ACTIVITY_WAKING);
	return wf_paths_frame(paths, path, in_host->holder,
			      is_label ? WF_FRAME_NOTE : WF_FRAME_THREAD, WF_ACTIVITY_WAKING);
}

wf_path wf_paths_steal(struct wf_paths *paths, wf_path path, const struct wf_in_host *in_host)
{
	path = wf_paths_note(paths, path, WF_STEAL_LABEL, WF_ACTIVITY_RUNNABLE);
	return in_host ? wf_paths_into_host(paths, path, in_host) : path;
}
