/* Follows who is who across fork, exec, renaming and the reuse of tids. */
#include "libtrace/resources/cgroup_path.h"
#include "state.h"

struct thread *wf_thread_on_cpu(struct wf_timeline *timeline, struct cpu *cpu,
				const struct wf_event *event)
{
	struct thread *current = cpu->current;

	if (current && current->public.tid == event->tid)
		return current;

	struct thread *named = wf_thread_get(timeline, cpu, event->tid);

	/* In exec, a thread swaps tids with its dying leader well before the event says so. */
	if (current && cpu->history_known && current->phase == PHASE_RUNNING &&
	    !current->public.idle && !named->public.idle && current->exiting != named->exiting) {
		wf_thread_exchange_tids(timeline, current, named);
		return current;
	}
	if (!current && !cpu->history_known && !timeline->had_full_gap &&
	    is_traced(timeline, named)) {
		wf_spans_running_since_start(timeline, named, event->cpu);
		if (named->phase == PHASE_RUNNING && named->cpu == event->cpu)
			cpu->current = named;
	}
	if (timeline->summary.has_scheduler)
		wf_spans_seen_running(timeline, cpu, named);
	return named;
}

/* Whether a fork of this thread's tid is about this very thread. */
static bool is_same_birth(struct wf_timeline *timeline, struct thread *thread)
{
	if (thread->exiting || thread->phase == PHASE_DEAD)
		return false;
	/* /proc showed it early, or one fork has several events. */
	if (thread->phase == PHASE_UNSEEN || thread->phase == PHASE_NEWBORN)
		return true;
	if (thread->phase == PHASE_UNKNOWN || !is_traced(timeline, thread))
		return thread->public.parent && thread->cpu == WF_NO_CPU;

	/* By the clock of its CPU it has already run. It did not wait before that. */
	timeline->summary.inversions++;
	if (thread->first.held) {
		thread->first.held = false;
		thread->public.born = thread->first.wait.end;
	}
	return true;
}

void wf_thread_fork(struct wf_timeline *timeline, struct thread *parent,
		    const struct wf_event *event)
{
	if (!event->other || event->other == parent->public.tid)
		return;

	struct thread *child = wf_thread_find(timeline, event->other);

	if (child && !is_same_birth(timeline, child)) {
		wf_spans_end(timeline, child);
		child = NULL;
	}
	if (!child)
		child = wf_thread_create(timeline, event->other);
	if (event->flags & WF_FLAG_SAME_PROCESS) {
		child->public.pid = parent->public.pid;
		child->public.leader = parent->public.leader;
		parent->names_only_itself = false;
	}
	if (child->public.parent)
		return;

	child->public.parent = &parent->public;
	child->public.parent_name = wf_thread_name(timeline, parent);
	child->public.executable = parent->public.executable;
	child->public.subject = parent->public.subject;
	child->public.arguments = parent->public.arguments;
	child->public.run = parent->public.run;
	if (!child->public.cgroup && !(event->flags & WF_FLAG_OWN_CGROUP))
		child->public.cgroup = parent->public.cgroup;
	child->public.target |= parent->public.target;
	child->public.kernel = parent->public.tid == WF_KTHREADD_TID && parent->public.kernel;
	child->names_only_itself = !parent->public.kernel;
	if (child->phase != PHASE_UNSEEN)
		return;
	child->public.name = event->other_name;
	child->since = child->public.born = timeline->now;
	child->phase = timeline->open_gaps ? PHASE_UNKNOWN : PHASE_NEWBORN;
}

/*
 * From Linux 6.14 a renaming does not say whose it is. A thread that may have named another one
 * keeps its name until its exec or its next switch, which have the right one.
 */
void wf_thread_rename(struct wf_timeline *timeline, struct cpu *cpu, struct thread *current,
		      const struct wf_event *event)
{
	if (event->other)
		wf_thread_get(timeline, cpu, event->other)->public.name = event->other_name;
	else if (current->names_only_itself)
		current->public.name = event->other_name;
	current->unsure_name = event->other ? 0 : event->other_name;
}

void wf_thread_exec(struct wf_timeline *timeline, struct cpu *cpu, const struct wf_event *event)
{
	struct thread *thread = wf_thread_get(timeline, NULL, event->tid);
	struct thread *caller = wf_thread_find(timeline, event->other);

	/* Unless its CPU has shown the swap already, the caller still has its old tid. */
	if (caller && caller != thread && !caller->exiting && caller->phase != PHASE_DEAD) {
		thread->exiting = true;
		wf_thread_exchange_tids(timeline, caller, thread);
		thread = caller;
	}
	if (thread->unsure_name)
		thread->public.name = thread->unsure_name;
	wf_spans_split(timeline, thread);
	if (thread->target_from_exec)
		wf_spans_become_target(timeline, cpu, thread);
	thread->names_only_itself = true;
	thread->public.pid = event->tid;
	thread->public.leader = &thread->public;
	thread->public.run = ++timeline->execs;
	thread->public.executable = event->other_name;
	thread->public.subject = thread->public.arguments = 0;
	thread->public.kernel = false;
	timeline->summary.target_execs += thread->public.target;
}

/* The event has its exec's time, and follows that. One of no CPU only repeats an earlier one. */
void wf_thread_set_arguments(struct wf_timeline *timeline, const struct wf_event *event)
{
	struct thread *thread = wf_thread_find(timeline, event->tid);

	if (!thread)
		return;
	thread->public.subject = event->name;
	thread->public.arguments = event->other_name;
	if (event->cpu != WF_NO_CPU) {
		timeline->summary.execs_with_arguments++;
		timeline->summary.execs_with_subject += event->name != 0;
	}
}

/* In a gap, any thread that still lives may have run another program. */
void wf_threads_forget_arguments(struct wf_timeline *timeline)
{
	wf_vec_for_each(row, &timeline->by_tid)
		if (row->thread && row->thread->phase != PHASE_DEAD)
			row->thread->public.subject = row->thread->public.arguments = 0;
}

static void set_cgroup(struct wf_timeline *timeline, struct thread *thread, wf_name cgroup)
{
	if (thread->public.cgroup == cgroup)
		return;
	wf_spans_split(timeline, thread);
	thread->public.cgroup = cgroup;
	timeline->summary.has_cgroups = true;
	if (timeline->target_cgroup && !thread->public.target &&
	    wf_cgroup_holds(timeline->target_cgroup, wf_trace_text(timeline->trace, cgroup)))
		thread->public.target = true;
}

void wf_thread_move(struct wf_timeline *timeline, int32_t tid, wf_name cgroup)
{
	struct thread *moved = tid ? wf_thread_get(timeline, NULL, tid) : NULL;

	if (!moved || moved->public.cgroup == cgroup)
		return;
	set_cgroup(timeline, moved, cgroup);
	if (moved->names_only_itself && moved->public.leader == &moved->public)
		return;
	wf_vec_for_each(row, &timeline->by_tid)
		if (row->thread && row->thread->public.leader == &moved->public)
			set_cgroup(timeline, row->thread, cgroup);
}

void wf_thread_describe(struct wf_timeline *timeline, const struct wf_event *event)
{
	if (!event->tid)
		return;

	struct thread *thread = wf_thread_get(timeline, NULL, event->tid);

	if (!thread->public.name)
		thread->public.name = event->name;
	if (event->other) {
		thread->public.pid = event->other;
		thread->public.leader = &wf_thread_get(timeline, NULL, event->other)->public;
	}
	if (!thread->public.cgroup)
		set_cgroup(timeline, thread, event->other_name);
	thread->public.kernel |= !!(event->flags & WF_FLAG_KERNEL_THREAD);
	/* A thread that has not stirred since the start has been like this since then. */
	if (thread->phase == PHASE_UNSEEN && event->detail) {
		thread->wait.state = (char)event->detail;
		thread->wait.stack = stack_parts(timeline, event->stack).code;
		thread->wait.user_stack = event->user_stack;
		thread->wait.callers_inferred = event->flags & WF_FLAG_CALLERS_INFERRED;
	}
}

void wf_thread_mark_target(struct wf_timeline *timeline, const struct wf_event *event)
{
	if (!event->tid)
		return;

	struct thread *thread = wf_thread_get(timeline, NULL, event->tid);

	if (event->flags & WF_FLAG_FROM_NEXT_RUN)
		thread->target_from_next_run = true;
	else if (event->flags & WF_FLAG_FROM_EXEC)
		thread->target_from_exec = true;
	else
		thread->public.target = true;
	if (!timeline->summary.target)
		timeline->summary.target = &thread->public;
}
