/* Builds the lines of views out of interned frames. Everything here is remembered by its inputs. */
#include <wakeflame/kernel.h>

#include "host.h"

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

wf_path wf_path_frame(struct wf_host *host, wf_path path, wf_name name, enum wf_frame_kind kind,
		      enum wf_activity activity)
{
	struct path_key key = { path, name, kind, activity };
	struct path_row *row = wf_table_put(&host->paths, &key);

	return wf_table_id(&host->paths, row);
}

wf_path wf_path_note(struct wf_host *host, wf_path path, const char *text,
		     enum wf_activity activity)
{
	return wf_path_frame(host, path, wf_trace_name(host->trace, text), WF_FRAME_NOTE, activity);
}

static wf_path add_stack(struct wf_host *host, wf_path path, wf_stack stack, wf_stack beyond,
			 enum wf_frame_kind kind, enum wf_activity activity, enum order order)
{
	host->scratch.count = 0;
	if (kind == WF_FRAME_USER)
		wf_host_list_frames(host, stack, beyond, WF_SIDE_USER);
	else
		wf_host_list_frames(host, stack, beyond,
				    activity == WF_ACTIVITY_RUNNING && !beyond
					    ? WF_SIDE_KERNEL_INTERRUPTED
					    : WF_SIDE_KERNEL);
	for (size_t i = 0, count = host->scratch.count; i < count; i++)
		path = wf_path_frame(
			host, path,
			host->scratch.items[order == INNERMOST_FIRST ? i : count - 1 - i], kind,
			activity);
	return path;
}

static wf_path add_stacks(struct wf_host *host, wf_path path, wf_stack user_stack, wf_stack stack,
			  wf_stack beyond, enum wf_activity activity)
{
	path = add_stack(host, path, user_stack, 0, WF_FRAME_USER, activity, OUTERMOST_FIRST);
	return add_stack(host, path, stack, beyond, WF_FRAME_KERNEL, activity, OUTERMOST_FIRST);
}

static wf_path add_path(struct wf_host *host, wf_path path, wf_path tail)
{
	host->scratch.count = 0;
	for (; tail; tail = host->paths.items[tail - 1].key.before)
		wf_vec_push(&host->scratch, tail);
	while (host->scratch.count) {
		struct path_key key =
			host->paths.items[host->scratch.items[--host->scratch.count] - 1].key;

		path = wf_path_frame(host, path, key.name, key.kind, key.activity);
	}
	return path;
}

static wf_path add_wait(struct wf_host *host, wf_path path, wf_stack user_stack, wf_stack stack,
			bool before_trace)
{
	if (wf_stack_dissect(host->trace, stack).roles & WF_ROLE_TRACING_COST)
		path = wf_path_note(host, path, "[tracing]", WF_ACTIVITY_BLOCKED);
	if (before_trace)
		path = wf_path_note(host, path, "[before trace]", WF_ACTIVITY_BLOCKED);
	else if (!stack && !user_stack)
		return wf_path_note(host, path, "[no stack]", WF_ACTIVITY_BLOCKED);
	return add_stacks(host, path, user_stack, stack, 0, WF_ACTIVITY_BLOCKED);
}

static wf_path add_hop(struct wf_host *host, wf_path path, const struct wf_waker *waker,
		       enum wf_frame_kind kind)
{
	const enum wf_activity waking = WF_ACTIVITY_WAKING;

	path = wf_path_frame(host, path, wf_trace_name(host->trace, "--"), WF_FRAME_HOP, waking);
	path = add_stack(host, path, waker->stack, waker->beyond, WF_FRAME_KERNEL, waking,
			 INNERMOST_FIRST);
	path = add_stack(host, path, waker->user_stack, 0, WF_FRAME_USER, waking, INNERMOST_FIRST);
	return wf_path_frame(host, path, waker->name, kind, waking);
}

static wf_path add_sample(struct wf_host *host, wf_path path, wf_stack user_stack, wf_stack stack,
			  bool has_stack)
{
	if (!stack && !user_stack)
		return wf_path_note(host, path, has_stack ? "[user]" : "[no stack]",
				    WF_ACTIVITY_RUNNING);
	return add_stacks(host, path, user_stack, stack, 0, WF_ACTIVITY_RUNNING);
}

struct operands {
	uint32_t with[4];
};

static __attribute__((noinline)) wf_path compute(struct wf_host *host, wf_path path, enum how how,
						 struct operands operands)
{
	const uint32_t *with = operands.with;
	struct wf_waker waker = {
		.user_stack = with[0], .stack = with[1], .beyond = with[2], .name = with[3]
	};

	switch (how) {
	case HOW_JOIN:
		return add_path(host, path, with[0]);
	case HOW_WAIT:
		return add_wait(host, path, with[0], with[1], with[2]);
	case HOW_HOP:
		return add_hop(host, path, &waker, WF_FRAME_THREAD);
	case HOW_INTERRUPT_HOP:
		return add_hop(host, path, &waker, WF_FRAME_INTERRUPT);
	case HOW_SAMPLE:
		return add_sample(host, path, with[0], with[1], with[2]);
	default:
		return add_stacks(host, path, with[0], with[1], with[2], with[3]);
	}
}

static inline uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline __attribute__((always_inline)) wf_path extend(struct wf_host *host, wf_path path,
							    enum how how, struct operands operands)
{
	const uint32_t *with = operands.with;
	struct extension_key key = { pair(how, path),
				     { pair(with[0], with[1]), pair(with[2], with[3]) } };
	struct extension *known = wf_table_put(&host->extensions, &key);

	if (known && !known->result)
		known->result = compute(host, path, how, operands);
	return known ? known->result : 0;
}

wf_path wf_path_join(struct wf_host *host, wf_path path, wf_path tail)
{
	if (!path || !tail)
		return path | tail;
	return extend(host, path, HOW_JOIN, (struct operands){ { tail } });
}

wf_path wf_path_stacks(struct wf_host *host, wf_path path, wf_stack user_stack, wf_stack stack,
		       wf_stack beyond, enum wf_activity activity)
{
	struct operands operands = { { user_stack, stack, beyond, activity } };

	return extend(host, path, HOW_STACKS, operands);
}

wf_path wf_path_wait(struct wf_host *host, wf_path path, const struct wf_wait *wait)
{
	struct operands operands = { { wait->user_stack, wait->stack, wait->before_trace } };

	return extend(host, path, HOW_WAIT, operands);
}

wf_path wf_path_hop(struct wf_host *host, wf_path path, const struct wf_waker *waker)
{
	struct operands operands = { { waker->user_stack, waker->stack, waker->beyond,
				       waker->name } };

	return extend(host, path, waker->thread ? HOW_HOP : HOW_INTERRUPT_HOP, operands);
}

wf_path wf_path_sample(struct wf_host *host, wf_path path, const struct wf_sample *sample)
{
	struct operands operands = { { sample->user_stack, sample->stack, sample->has_stack } };

	return extend(host, path, HOW_SAMPLE, operands);
}
