#include <wakeflame/kernel.h>

#include "calls.h"
#include "libtrace/resources/traits.h"

static const char *label_at(struct wf_trace *trace, wf_stack stack)
{
	return wf_trace_text(trace, wf_stack_label(trace, stack));
}

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (wf_starts_with(name, *prefixes))
			return true;
	return false;
}

/*
 * A stack from /proc ends before io_schedule, since it lacks the scheduler's own functions. These
 * sleep in no other way, unless a function that they have called shows too.
 */
static bool sleeps_only_for_io(const char *name)
{
	static const char *const functions[] = {
		"folio_wait_bit_common",
		"folio_wait_bit",
		"folio_wait_bit_killable",
		"folio_wait_writeback",
		"__folio_lock",
		"__folio_lock_killable",
		"wait_on_page_bit_common",
		"wait_on_page_bit",
		"wait_on_page_bit_killable",
		"wait_on_page_writeback",
		"__lock_page",
		"__lock_page_killable",
		"__wait_on_buffer",
		"__lock_buffer",
		"submit_bio_wait",
		"blk_io_schedule",
		"blk_mq_get_tag",
		"rq_qos_wait",
		"wait_for_completion_io",
		"wait_for_completion_io_timeout",
	};
	size_t length = strcspn(name, ".");

	for (size_t i = 0; i < WF_COUNT(functions); i++)
		if (strlen(functions[i]) == length && wf_starts_with(name, functions[i]))
			return true;
	return false;
}

/* A wait for a bit sleeps as its caller tells it to. */
static bool ends_in_io(struct wf_trace *trace, wf_stack stack)
{
	while (stack && (wf_starts_with(label_at(trace, stack), "out_of_line_wait_on_bit") ||
			 wf_starts_with(label_at(trace, stack), "__wait_on_bit")))
		stack = wf_stack_caller(trace, stack);
	return stack && sleeps_only_for_io(label_at(trace, stack));
}

struct wf_blocking_call wf_describe_call(struct wf_trace *trace, const struct wf_wait *wait)
{
	static const char *const scheduling[] = {
		"__schedule",	    "schedule",	       "io_schedule",
		"preempt_schedule", "__cond_resched",  "__switch_to",
		"context_switch",   "__preempt_count", NULL
	};
	static const char *const sleeps[] = { "do_nanosleep", "hrtimer_nanosleep",
					      "sigsuspend",   "do_sigtimedwait",
					      "msleep",	      NULL };
	static const char *const faults[] = { "handle_mm_fault", NULL };
	struct wf_blocking_call call = { .disk = ends_in_io(trace, wait->stack),
					 .interruptible = wait->state != 'D',
					 .tracing = wf_stack_dissect(trace, wait->stack).roles &
						    WF_ROLE_TRACING_COST };
	wf_name innermost = 0;

	for (wf_stack stack = wait->stack; stack; stack = wf_stack_caller(trace, stack)) {
		const char *name = label_at(trace, stack), *system_call = wf_system_call_of(name);

		call.disk |= wf_starts_with(name, "io_schedule");
		call.child |= strcmp(name, "do_wait") == 0;
		call.sleep |= has_any_prefix(name, sleeps);
		if (!innermost && !has_any_prefix(name, scheduling))
			innermost = wf_trace_name(trace, name);
		if (system_call)
			call.name =
				wf_trace_name_bytes(trace, system_call, strcspn(system_call, "."));
		else if (has_any_prefix(name, faults))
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
