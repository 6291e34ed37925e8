/* Carries a live timeline's names and stacks over into a trace's new tables. */
#include "live.h"
#include "state.h"

struct move {
	struct wf_trace *to;
	const struct wf_trace *from;
};

static void move_name(const struct move *move, wf_name *name)
{
	if (*name)
		*name = wf_trace_name(move->to, wf_trace_text(move->from, *name));
}

static void move_stack(const struct move *move, wf_stack *stack)
{
	struct wf_event carrier = { .stack = *stack };

	if (*stack)
		wf_trace_adopt_event(move->to, move->from, &carrier);
	*stack = carrier.stack;
}

static void move_waker(const struct move *move, struct wf_waker *waker)
{
	move_name(move, &waker->name);
	move_stack(move, &waker->stack);
	move_stack(move, &waker->beyond);
	move_stack(move, &waker->user_stack);
}

static void move_wait(const struct move *move, struct wf_wait *wait)
{
	move_name(move, &wait->name);
	move_stack(move, &wait->stack);
	move_stack(move, &wait->user_stack);
	move_waker(move, &wait->waker);
}

static void move_handler(const struct move *move, struct wf_handler *handler)
{
	move_name(move, &handler->name);
	move_stack(move, &handler->stack);
	move_stack(move, &handler->beyond);
}

/* What is over is cleared, not moved, so that the new tables start small. */
static void move_thread(const struct move *move, struct thread *thread)
{
	if (thread->phase != PHASE_WAITING && thread->phase != PHASE_UNSEEN)
		thread->wait = (struct wf_wait){ 0 };
	if (!thread->wait.state)
		thread->object = (struct wf_object){ 0 };
	if (!thread->first.held)
		thread->first.wait = (struct wf_wait){ 0 };
	if (!thread->softirq.open)
		thread->softirq.handler = (struct wf_handler){ 0 };
	move_name(move, &thread->public.name);
	move_name(move, &thread->public.executable);
	move_name(move, &thread->public.subject);
	move_name(move, &thread->public.arguments);
	move_name(move, &thread->public.parent_name);
	move_name(move, &thread->public.cgroup);
	move_name(move, &thread->object.name);
	move_name(move, &thread->object.local);
	move_name(move, &thread->unsure_name);
	move_name(move, &thread->judged_name);
	move_wait(move, &thread->wait);
	move_wait(move, &thread->first.wait);
	move_waker(move, &thread->early_waker);
	move_handler(move, &thread->softirq.handler);
}

void wf_timeline_renumber(struct wf_timeline *timeline, const struct wf_trace *old)
{
	const struct move move = { timeline->trace, old };

	wf_vec_free(&timeline->stacks);
	wf_table_free(&timeline->interrupt_names);
	wf_vec_for_each(thread, &timeline->threads)
		move_thread(&move, *thread);
	move_thread(&move, &timeline->spare);
	wf_vec_for_each(cpu, &timeline->cpus) {
		move_name(&move, &cpu->ended_line);
		move_name(&move, &cpu->ended_softirq);
		for (unsigned int i = 0; i < cpu->hardirq_depth; i++)
			move_handler(&move, &cpu->hardirqs[i].handler);
	}
}
