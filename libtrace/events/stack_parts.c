/*
 * Finds where, in a kernel stack, tracing ends, an interrupt ends and the interrupted code begins.
 */
#include <wakeflame/kernel.h>

static uint32_t top_roles(const struct wf_trace *trace, wf_stack stack)
{
	return stack ? wf_stack_top(trace, stack)->roles : 0;
}

/* Walking outward: the first frame that has one of `roles`, or 0. */
static wf_stack find(const struct wf_trace *trace, wf_stack stack, uint32_t roles)
{
	while (stack && !(top_roles(trace, stack) & roles))
		stack = wf_stack_caller(trace, stack);
	return stack;
}

static wf_stack skip(const struct wf_trace *trace, wf_stack stack, uint32_t roles)
{
	while (top_roles(trace, stack) & roles)
		stack = wf_stack_caller(trace, stack);
	return stack;
}

/* The roles of the frames from `stack` outward, up to but without `end`. */
static uint32_t roles_between(const struct wf_trace *trace, wf_stack stack, wf_stack end)
{
	uint32_t roles = 0;

	for (; stack != end; stack = wf_stack_caller(trace, stack))
		roles |= top_roles(trace, stack);
	return roles;
}

static void find_softirq(const struct wf_trace *trace, struct wf_stack_parts *parts)
{
	wf_stack loop =
		find(trace, parts->code, WF_ROLE_SOFTIRQ | WF_ROLE_ENTRY_STUB | WF_ROLE_HANDLER);

	parts->beyond_softirq = parts->beyond_hardirq;
	if (!(top_roles(trace, loop) & WF_ROLE_SOFTIRQ))
		return;

	bool from_task = roles_between(trace, loop, parts->stub) & WF_ROLE_BH_ENABLE;

	parts->context = WF_CONTEXT_SOFTIRQ;
	parts->loopback = from_task && (roles_between(trace, parts->code, loop) & WF_ROLE_BACKLOG);
	if (from_task || !parts->stub)
		parts->beyond_softirq = wf_stack_caller(trace, loop);
}

static wf_stack without_interrupted_tracing(const struct wf_trace *trace, wf_stack stack)
{
	wf_stack probe = find(trace, stack, WF_ROLE_PROBE | WF_ROLE_ENTRY_STUB);

	return top_roles(trace, probe) & WF_ROLE_PROBE ? skip(trace, probe, WF_ROLE_TRACING)
						       : stack;
}

struct wf_stack_parts wf_stack_dissect(const struct wf_trace *trace, wf_stack stack)
{
	struct wf_stack_parts parts = { .known = true, .context = WF_CONTEXT_TASK };

	parts.roles = roles_between(trace, stack, 0);
	parts.code = skip(trace, stack, WF_ROLE_TRACING);
	parts.stub = find(trace, parts.code, WF_ROLE_ENTRY_STUB);
	if (!parts.stub)
		parts.stub = find(trace, parts.code, WF_ROLE_HANDLER);
	/* Some kernels enter through two stubs, such as asm_common_interrupt, common_interrupt. */
	parts.beyond_hardirq =
		skip(trace, parts.stub, WF_ROLE_ENTRY_STUB | WF_ROLE_ANY_ENTRY | WF_ROLE_HANDLER);
	parts.sampled =
		parts.stub ? without_interrupted_tracing(trace, parts.beyond_hardirq) : parts.code;
	if (parts.stub && !(roles_between(trace, parts.code, parts.stub) & WF_ROLE_BACK_IN_TASK))
		parts.context = WF_CONTEXT_HARDIRQ;
	find_softirq(trace, &parts);
	return parts;
}
