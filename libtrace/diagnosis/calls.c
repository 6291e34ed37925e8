#include <wakeflame/kernel.h>

#include "calls.h"

static const char *label_at(struct wf_trace *trace, wf_stack stack)
{
	return wf_trace_text(trace, wf_stack_label(trace, stack));
}

static bool has_any_prefix(const char *name, const char *const *prefixes, size_t *length)
{
	for (; *prefixes; prefixes++) {
		*length = strlen(*prefixes);
		if (wf_starts_with(name, *prefixes))
			return true;
	}
	return false;
}

struct wf_blocking_call wf_describe_call(struct wf_trace *trace, const struct wf_wait *wait)
{
	static const char *const system_calls[] = {
		"__x64_sys_", "__ia32_sys_", "__arm64_sys_", "__riscv_sys_", "__se_sys_",
		"__do_sys_",  "ksys_",	     "sys_",	     "SyS_",	     NULL
	};
	static const char *const scheduling[] = {
		"__schedule",	    "schedule",	       "io_schedule",
		"preempt_schedule", "__cond_resched",  "__switch_to",
		"context_switch",   "__preempt_count", NULL
	};
	static const char *const sleeps[] = { "do_nanosleep", "hrtimer_nanosleep",
					      "sigsuspend",   "do_sigtimedwait",
					      "msleep",	      NULL };
	static const char *const faults[] = { "handle_mm_fault", NULL };
	struct wf_blocking_call call = { .interruptible = wait->state != 'D',
					 .tracing = wf_stack_dissect(trace, wait->stack).roles &
						    WF_ROLE_TRACING_COST };
	wf_name innermost = 0;
	size_t length;

	for (wf_stack stack = wait->stack; stack; stack = wf_stack_caller(trace, stack)) {
		const char *name = label_at(trace, stack);

		call.disk |= wf_starts_with(name, "io_schedule");
		call.child |= strcmp(name, "do_wait") == 0;
		call.sleep |= has_any_prefix(name, sleeps, &length);
		if (!innermost && !has_any_prefix(name, scheduling, &length))
			innermost = wf_trace_name(trace, name);
		if (has_any_prefix(name, system_calls, &length))
			call.name = wf_trace_name_bytes(trace, name + length,
							strcspn(name + length, "."));
		else if (has_any_prefix(name, faults, &length))
			call.name = wf_trace_name(trace, "a page fault");
	}
	if (!call.name)
		call.name = innermost ? innermost : wf_trace_name(trace, "a call with no stack");
	if (strstr(wf_trace_text(trace, call.name), "nanosleep"))
		call.name = wf_trace_name(trace, "nanosleep");
	call.sleep |= strcmp(wf_trace_text(trace, call.name), "pause") == 0;
	return call;
}

bool wf_waker_is_timer(const struct wf_trace *trace, const struct wf_waker *waker)
{
	for (wf_stack stack = waker->stack; !waker->thread && stack != waker->beyond;
	     stack = wf_stack_caller(trace, stack)) {
		const char *name = wf_trace_text(trace, wf_stack_top(trace, stack)->key.function);

		/* process_timeout ends in a tail call, so only its caller may show. */
		if (wf_starts_with(name, "hrtimer_wakeup") ||
		    wf_starts_with(name, "timerfd_tmrproc") ||
		    wf_starts_with(name, "call_timer_fn"))
			return true;
	}
	return false;
}
