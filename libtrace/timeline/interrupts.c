/* Follows interrupt handlers, and decides whether a waking is a task's or an interrupt's. */
#include "state.h"

void wf_interrupts_forget(struct cpu *cpu)
{
	cpu->hardirq_depth = 0;
	cpu->ended_line = cpu->ended_softirq = 0;
}

static struct open_handler *innermost_hardirq(struct cpu *cpu)
{
	return cpu->hardirq_depth ? &cpu->hardirqs[cpu->hardirq_depth - 1] : NULL;
}

void wf_interrupts_enter(struct wf_timeline *timeline, struct cpu *cpu, struct thread *current,
			 const struct wf_event *event)
{
	struct wf_stack_parts parts = stack_parts(timeline, event->stack);
	bool soft = event->detail == WF_HANDLER_SOFTIRQ;
	struct open_handler entered = {
		.open = true,
		.handler = { .kind = event->detail,
			     .number = event->other,
			     .cpu = event->cpu,
			     .interrupted = &current->public,
			     .name = event->other_name,
			     .stack = parts.code,
			     .beyond = soft ? parts.beyond_softirq : parts.beyond_hardirq,
			     .start = timeline->now,
			     .xen_upcall = !soft && (parts.roles & WF_ROLE_XEN_UPCALL) },
	};

	if (soft) {
		cpu->hardirq_depth = 0;
		current->softirq = entered;
		return;
	}

	const struct open_handler *outer = innermost_hardirq(cpu);

	/* Nothing nests in a vector or in itself: such an outer handler's exit was not recorded. */
	if (outer &&
	    (outer->handler.kind == WF_HANDLER_VECTOR || outer->handler.number == event->other ||
	     cpu->hardirq_depth == MAX_NESTED_HANDLERS))
		cpu->hardirq_depth = 0;
	cpu->hardirqs[cpu->hardirq_depth++] = entered;
}

void wf_interrupts_exit(struct wf_timeline *timeline, struct cpu *cpu, struct thread *current,
			const struct wf_event *event)
{
	bool soft = event->detail == WF_HANDLER_SOFTIRQ;
	struct open_handler *open = soft ? &current->softirq : innermost_hardirq(cpu);

	if (!open || !open->open || open->handler.kind != event->detail ||
	    open->handler.number != event->other)
		return;

	struct wf_handler *handler = &open->handler;
	uint64_t elapsed = timeline->now - handler->start;

	open->open = false;
	handler->end = timeline->now;
	handler->own_ns = elapsed - WF_MIN(elapsed, handler->own_ns);
	if (soft) {
		cpu->ended_softirq = handler->name;
	} else {
		cpu->hardirq_depth--;
		cpu->ended_line = handler->kind == WF_HANDLER_LINE ? handler->name : 0;
		(cpu->hardirq_depth ? innermost_hardirq(cpu) : &current->softirq)->handler.own_ns +=
			elapsed;
	}
	timeline->summary.handlers++;
	if (timeline->observer.handler)
		timeline->observer.handler(timeline->observer.context, handler);
}

static wf_name make_name(struct wf_trace *trace, const struct interrupt_key *key)
{
	if (key->soft && key->handler)
		return wf_trace_format_name(trace, "[softirq %s]",
					    wf_trace_text(trace, key->handler));

	bool shared = true;
	wf_name by_stub = key->stub ? wf_kernel_stub_name(trace, key->stub, &shared) : 0;
	/* A stub that serves one vector names it; any open or recent handler was another's. */
	wf_name name = shared && key->handler ? key->handler : by_stub;

	if (name)
		return wf_trace_format_name(trace, "[irq %s]", wf_trace_text(trace, name));
	return wf_trace_name(trace, key->soft ? "[softirq]" : "[irq]");
}

static wf_name interrupt_name(struct wf_timeline *timeline, struct cpu *cpu,
			      const struct thread *current, uint8_t context, wf_stack stub)
{
	const struct open_handler *hardirq = innermost_hardirq(cpu);
	struct interrupt_key key = {
		.stub = stub ? wf_stack_top(timeline->trace, stub)->key.function : 0,
		.soft = context == WF_CONTEXT_SOFTIRQ,
	};

	if (context == WF_CONTEXT_NMI)
		return wf_trace_name(timeline->trace, "[irq nmi]");
	if (key.soft)
		key.handler =
			current->softirq.open ? current->softirq.handler.name : cpu->ended_softirq;
	else if (hardirq && (hardirq->handler.kind == WF_HANDLER_LINE || !stub))
		key.handler = hardirq->handler.name;
	else if (stub)
		key.handler = cpu->ended_line;

	struct interrupt_name *row = wf_table_put(&timeline->interrupt_names, &key);

	if (row && !row->name)
		row->name = make_name(timeline->trace, &key);
	return row ? row->name : 0;
}

/* With neither flags nor a stack, only open handlers tell. A vector's exit may not be recorded. */
static uint8_t guess_context(struct cpu *cpu, const struct thread *current)
{
	const struct open_handler *hardirq = innermost_hardirq(cpu);

	if (hardirq && hardirq->handler.kind == WF_HANDLER_LINE)
		return WF_CONTEXT_HARDIRQ;
	if (current->softirq.open)
		return WF_CONTEXT_SOFTIRQ;
	return current->public.idle ? WF_CONTEXT_HARDIRQ : WF_CONTEXT_TASK;
}

uint8_t wf_interrupts_context(struct cpu *cpu, const struct thread *current,
			      const struct wf_event *event)
{
	return event->context == WF_CONTEXT_UNKNOWN ? guess_context(cpu, current) : event->context;
}

static uint8_t waking_context(struct cpu *cpu, const struct thread *current,
			      const struct wf_event *event, const struct wf_stack_parts *parts)
{
	if (event->context == WF_CONTEXT_UNKNOWN)
		return event->stack ? parts->context : guess_context(cpu, current);
	/* Linux 4.4 also sets the softirq flag when softirqs are merely disabled. */
	if (event->context == WF_CONTEXT_SOFTIRQ && parts->context == WF_CONTEXT_TASK &&
	    (parts->roles & WF_ROLE_PROBE) && !current->softirq.open)
		return WF_CONTEXT_TASK;
	return event->context;
}

struct wf_waker wf_interrupts_waker(struct wf_timeline *timeline, struct cpu *cpu,
				    struct thread *current, const struct wf_event *event)
{
	struct wf_stack_parts parts = stack_parts(timeline, event->stack);
	uint8_t context = waking_context(cpu, current, event, &parts);
	bool in_task = context == WF_CONTEXT_TASK && !(parts.roles & WF_ROLE_IRQ_EXIT);
	bool is_loopback = parts.loopback || (event->flags & WF_FLAG_OWN_PACKET);

	if (in_task || (context <= WF_CONTEXT_SOFTIRQ && is_loopback))
		return (struct wf_waker){ .thread = &current->public,
					  .name = wf_thread_name(timeline, current),
					  .stack = parts.code,
					  .user_stack = event->user_stack };

	bool soft = context == WF_CONTEXT_SOFTIRQ;
	wf_stack beyond = soft ? parts.beyond_softirq : parts.beyond_hardirq;
	wf_stack own_stub = beyond == parts.beyond_hardirq ? parts.stub : 0;

	return (struct wf_waker){ .name = interrupt_name(timeline, cpu, current, context, own_stub),
				  .stack = parts.code,
				  .beyond = beyond };
}
