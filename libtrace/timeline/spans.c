/* Moves threads between running, waiting and unknown, and reports each span as it ends. */
#include "state.h"

static void release_first_wait(struct wf_timeline *timeline, struct thread *thread, char state)
{
	struct held_wait *first = &thread->first;

	if (!first->held)
		return;
	first->held = false;
	first->wait.state = state;
	wf_emit_wait(timeline, thread, &first->wait, first->cpu, first->cpu, first->target);
}

/* `next_cpu` is where the thread switches in, or WF_NO_CPU if the wait is cut. */
static void end_wait(struct wf_timeline *timeline, struct thread *thread, int32_t next_cpu)
{
	struct wf_wait *wait = &thread->wait;
	bool switches_in = next_cpu != WF_NO_CPU;

	wait->end = timeline->now;
	wait->complete = switches_in && !wait->before_trace;
	if (wait->state == 'R') {
		wait->woken = wait->start;
	} else if (!thread->woken && switches_in && thread->early_waker.name) {
		wait->woken = wait->start;
		wait->waker = thread->early_waker;
	} else if (!thread->woken) {
		wait->woken = wait->end;
	}
	/* Before any estimate, since a borrowed stack is no evidence. */
	if (timeline->resources)
		wf_resources_label(timeline->resources, &thread->public, &thread->object,
				   &thread->conduct, wait);
	wait->is_short = wait->stack_skipped && wait->end - wait->start < timeline->min_wait;
	if (timeline->has_budget && !wait->before_trace && !wait->is_short) {
		wf_estimates_complete(&timeline->estimates, &thread->examples, wait);
		timeline->summary.estimated_ns += wait->estimated ? wait->end - wait->start : 0;
	}
	if (!wait->before_trace) {
		wf_emit_wait(timeline, thread, wait, thread->cpu, next_cpu, thread->public.target);
		return;
	}
	wait->name = wf_thread_name(timeline, thread);
	thread->first = (struct held_wait){ *wait, next_cpu, thread->public.target, true };
	if (wait->state)
		release_first_wait(timeline, thread, wait->state);
}

/* Reports what the thread has been doing up to now, and starts `next`. */
static void change_phase(struct wf_timeline *timeline, struct thread *thread, enum phase next,
			 int32_t switching_cpu)
{
	static const enum wf_span_kind kinds[] = {
		[PHASE_UNSEEN] = WF_UNKNOWN,
		[PHASE_NEWBORN] = WF_RUNNABLE,
		[PHASE_RUNNING] = WF_RUNNING,
		[PHASE_UNKNOWN] = WF_UNKNOWN,
	};
	enum phase phase = thread->phase;

	if (phase == PHASE_DEAD || (phase == PHASE_UNKNOWN && next == PHASE_UNKNOWN))
		return;
	if (phase == PHASE_WAITING && !thread->public.idle) {
		end_wait(timeline, thread, switching_cpu);
	} else if (phase != PHASE_WAITING && is_traced(timeline, thread)) {
		struct wf_span span = {
			.kind = kinds[phase],
			.thread = &thread->public,
			.name = wf_thread_name(timeline, thread),
			.cpu = phase == PHASE_NEWBORN ? switching_cpu : thread->cpu,
			.start = thread->since,
			.end = timeline->now,
			.target = thread->public.target,
			.switched_out = phase == PHASE_RUNNING && switching_cpu != WF_NO_CPU,
		};

		wf_emit_span(timeline, span);
	}
	if (next == PHASE_UNKNOWN)
		thread->softirq.open = false;
	if (phase == PHASE_UNSEEN)
		timeline->summary.last_arrival = timeline->now;
	thread->public.ended = next == PHASE_DEAD;
	thread->phase = next;
	thread->since = timeline->now;
}

/* A thread first seen off its CPU has waited since before the trace, unless events were lost. */
static void assume_waiting(struct wf_timeline *timeline, struct thread *thread)
{
	if (thread->phase != PHASE_UNSEEN)
		return;
	timeline->summary.last_arrival = timeline->now;
	if (timeline->summary.gaps || !is_traced(timeline, thread)) {
		thread->phase = PHASE_UNKNOWN;
		return;
	}
	thread->phase = PHASE_WAITING;
	thread->wait.start = thread->since;
	thread->wait.before_trace = true;
}

/* The same for a thread that only /proc has shown, if it was asleep. */
static void assume_asleep(struct wf_timeline *timeline, struct thread *thread)
{
	if (thread->phase != PHASE_UNSEEN || !thread->wait.state)
		return;
	if (thread->wait.state == 'R')
		thread->phase = PHASE_UNKNOWN;
	else
		assume_waiting(timeline, thread);
}

void wf_spans_running_since_start(struct wf_timeline *timeline, struct thread *thread, int32_t cpu)
{
	/* A waking, which looked like the end of a sleep, came while it ran. */
	if (thread->phase == PHASE_WAITING && thread->wait.before_trace)
		thread->early_waker = thread->wait.waker;
	else if (thread->phase != PHASE_UNSEEN)
		return;
	thread->phase = PHASE_RUNNING;
	thread->since = timeline->summary.start;
	thread->cpu = cpu;
	timeline->summary.last_arrival = timeline->now;
}

static bool has_kernel_name(const struct wf_timeline *timeline, const struct thread *thread)
{
	return wf_kernel_is_thread_name(wf_trace_text(timeline->trace, thread->public.name));
}

static void note_if_kernel_thread(struct wf_timeline *timeline, struct thread *thread,
				  const struct wf_stack_parts *parts, char state)
{
	bool names_known = parts->roles != 0;

	if (state == 'P' || (parts->roles & WF_ROLE_KTHREAD))
		thread->public.kernel = true;
	else if (!names_known && !thread->public.kernel &&
		 thread->judged_name != thread->public.name)
		thread->public.kernel = has_kernel_name(timeline, thread);
	thread->judged_name = names_known ? 0 : thread->public.name;
}

/* The switch that ended the thread's span is missing, so the time since then is unknown. */
static void lose_track(struct wf_timeline *timeline, struct thread *thread)
{
	struct wf_wait *wait = &thread->wait;

	/* Up to its waking, the wait is known all the same. */
	if (thread->phase == PHASE_WAITING && thread->woken && !wait->before_trace &&
	    !thread->public.idle) {
		thread->since = wait->end = wait->woken;
		wf_emit_wait(timeline, thread, wait, thread->cpu, WF_NO_CPU, thread->public.target);
	}
	timeline->summary.missing_switches++;
	thread->phase = PHASE_UNKNOWN;
	thread->softirq.open = false;
}

/* Starts a running span at `since`, after the unknown time before it. */
static void resume(struct wf_timeline *timeline, struct cpu *cpu, struct thread *thread,
		   uint64_t since)
{
	uint64_t now = timeline->now;

	timeline->now = WF_MAX(since, thread->since);
	change_phase(timeline, thread, PHASE_RUNNING, WF_NO_CPU);
	timeline->now = now;
	thread->cpu = (int32_t)(cpu - timeline->cpus.items);
	thread->early_waker = (struct wf_waker){ 0 };
	cpu->current = thread;
	cpu->current_moved = false;
	cpu->history_known = true;
}

void wf_spans_seen_running(struct wf_timeline *timeline, struct cpu *cpu, struct thread *thread)
{
	if ((thread->phase != PHASE_WAITING && thread->phase != PHASE_NEWBORN) ||
	    thread->public.idle || timeline->open_gaps || !is_traced(timeline, thread))
		return;
	/* It takes two events: a single one can tie with the switch-in, or trail the switch-out. */
	if (thread->seen_running <= thread->since)
		thread->seen_running = timeline->now;
	if (thread->seen_running == timeline->now)
		return;

	struct thread *displaced = cpu->current;

	if (displaced && displaced->phase == PHASE_RUNNING && !cpu->current_moved)
		displaced->phase = PHASE_UNKNOWN;
	lose_track(timeline, thread);
	resume(timeline, cpu, thread, thread->seen_running);
}

void wf_spans_become_target(struct wf_timeline *timeline, struct cpu *cpu, struct thread *thread)
{
	/* What it did before is not the target's, so that is reported first. */
	if (cpu && !timeline->open_gaps && thread->phase != PHASE_RUNNING)
		resume(timeline, cpu, thread, timeline->now);
	thread->target_from_exec = false;
	thread->public.target = true;
	thread->public.born = thread->since = timeline->now;
	if (thread->phase != PHASE_RUNNING)
		thread->phase = PHASE_UNKNOWN;
}

static void switch_out(struct wf_timeline *timeline, struct thread *thread,
		       const struct wf_event *event)
{
	char state = (char)(event->detail ? event->detail : 'R');
	struct wf_stack_parts parts = stack_parts(timeline, event->stack);
	bool last = (state == 'Z' || state == 'X') && !thread->public.idle;

	note_if_kernel_thread(timeline, thread, &parts, state);
	if (!is_traced(timeline, thread)) {
		thread->phase = last ? PHASE_DEAD : PHASE_UNKNOWN;
		thread->cpu = event->cpu;
		return;
	}
	if (thread->phase == PHASE_WAITING || thread->phase == PHASE_NEWBORN ||
	    (thread->phase == PHASE_RUNNING && thread->cpu != event->cpu))
		lose_track(timeline, thread);
	if (state != 'R')
		release_first_wait(timeline, thread, (char)(last ? 'S' : state));
	thread->softirq_paused = timeline->now;

	enum phase next =
		timeline->open_gaps && !thread->public.idle ? PHASE_UNKNOWN : PHASE_WAITING;

	change_phase(timeline, thread, last ? PHASE_DEAD : next, event->cpu);
	thread->exiting |= last;
	thread->cpu = event->cpu;
	thread->woken = false;
	thread->object =
		(struct wf_object){ event->value ? WF_RESOURCE_FUTEX : 0, .number = event->value };
	if (has_quotas(timeline))
		wf_quotas_leave_cpu(&timeline->resources->quotas, thread->public.cgroup, event->cpu,
				    timeline->now);
	thread->wait =
		(struct wf_wait){ .start = timeline->now,
				  .name = wf_thread_name(timeline, thread),
				  .stack = parts.code,
				  .user_stack = event->user_stack,
				  .stack_skipped = event->flags & WF_FLAG_STACK_SKIPPED,
				  .callers_inferred = event->flags & WF_FLAG_CALLERS_INFERRED,
				  .state = state };
}

static void note_dispatch(struct wf_timeline *timeline, const struct cpu *cpu,
			  const struct thread *thread, uint64_t idle_since)
{
	bool was_woken = thread->phase == PHASE_WAITING && thread->woken;
	bool was_runnable = thread->phase == PHASE_NEWBORN ||
			    (thread->phase == PHASE_WAITING && thread->wait.state == 'R');
	uint64_t since = was_woken	? thread->wait.woken
			 : was_runnable ? thread->since
					: timeline->now;

	wf_quotas_take_cpu(&timeline->resources->quotas,
			   &(struct wf_dispatch){ thread->public.cgroup,
						  (int32_t)(cpu - timeline->cpus.items),
						  timeline->now, since, idle_since });
}

static void switch_in(struct wf_timeline *timeline, struct cpu *cpu, struct thread *thread,
		      int32_t cpu_number)
{
	if (thread->phase == PHASE_RUNNING && thread->cpu != cpu_number)
		timeline->cpus.items[thread->cpu].current_moved = true;
	assume_waiting(timeline, thread);
	change_phase(timeline, thread, is_in_gap(timeline, cpu) ? PHASE_UNKNOWN : PHASE_RUNNING,
		     cpu_number);
	if (thread->target_from_next_run && !thread->public.target) {
		thread->public.target = true;
		thread->public.born = thread->since = timeline->now;
	}
	thread->cpu = cpu_number;
	thread->early_waker = (struct wf_waker){ 0 };
	thread->softirq.handler.own_ns += timeline->now - thread->softirq_paused;
	if (is_traced(timeline, thread))
		cpu->current = thread;
	else
		thread->phase = PHASE_UNKNOWN;
}

void wf_spans_switch(struct wf_timeline *timeline, struct cpu *cpu, struct thread *previous,
		     const struct wf_event *event)
{
	struct thread *current = cpu->current;
	uint64_t idle_since =
		current == previous && previous->public.idle ? previous->since : timeline->now;

	if (current && current != previous) {
		if (current->phase == PHASE_RUNNING && current->cpu == event->cpu)
			lose_track(timeline, current);
		else
			timeline->summary.missing_switches++;
	}
	if (current && current == previous && cpu->current_moved) {
		timeline->summary.inversions++;
	} else {
		if (previous->phase == PHASE_DEAD)
			previous = wf_thread_get_alive(timeline, cpu, event->tid);
		if (!previous->public.idle && event->name)
			previous->public.name = event->name;
		switch_out(timeline, previous, event);
	}
	cpu->current = NULL;
	cpu->current_moved = false;
	cpu->history_known = true;

	struct thread *next = wf_thread_get_alive(timeline, cpu, event->other);

	if (!next->public.idle && event->other_name)
		next->public.name = event->other_name;
	if (has_quotas(timeline))
		note_dispatch(timeline, cpu, next, idle_since);
	switch_in(timeline, cpu, next, event->cpu);
}

void wf_spans_wake(struct wf_timeline *timeline, struct thread *thread,
		   const struct wf_waker *waker)
{
	/* /proc saw it awake, so this waking has no sleep to end. */
	if (thread->phase != PHASE_UNSEEN || thread->wait.state != 'R')
		assume_waiting(timeline, thread);
	if (thread->phase != PHASE_WAITING) {
		thread->early_waker = *waker;
	} else if (!thread->woken && thread->wait.state != 'R') {
		thread->woken = true;
		thread->wait.woken = timeline->now;
		thread->wait.waker = *waker;
	}
}

void wf_spans_split(struct wf_timeline *timeline, struct thread *thread)
{
	if (thread->phase == PHASE_RUNNING && timeline->summary.has_scheduler)
		change_phase(timeline, thread, PHASE_RUNNING, WF_NO_CPU);
}

static void forget_cpu(struct wf_timeline *timeline, struct cpu *cpu)
{
	wf_interrupts_forget(cpu);
	if (cpu->current && !cpu->current_moved)
		change_phase(timeline, cpu->current, PHASE_UNKNOWN, WF_NO_CPU);
	if (cpu->idle)
		change_phase(timeline, cpu->idle, PHASE_UNKNOWN, WF_NO_CPU);
	cpu->current = NULL;
	cpu->current_moved = false;
	cpu->history_known = true;
}

/* Any waiting thread may have run on this CPU in the gap. */
void wf_spans_gap(struct wf_timeline *timeline, struct cpu *cpu)
{
	wf_vec_for_each(row, &timeline->by_tid) {
		struct thread *thread = row->thread;

		if (!thread)
			continue;
		assume_asleep(timeline, thread);
		thread->early_waker = (struct wf_waker){ 0 };
		if (thread->phase == PHASE_WAITING || thread->phase == PHASE_NEWBORN)
			change_phase(timeline, thread, PHASE_UNKNOWN, WF_NO_CPU);
		thread->conduct = (struct wf_conduct){ 0 };
	}
	wf_vec_for_each(each, &timeline->cpus)
		if (!cpu || each == cpu)
			forget_cpu(timeline, each);
	/* Its exec may be among the lost events. */
	wf_vec_for_each(row, &timeline->by_tid)
		if (row->thread && row->thread->target_from_exec) {
			wf_spans_split(timeline, row->thread);
			wf_spans_become_target(timeline, NULL, row->thread);
		}
}

void wf_spans_end(struct wf_timeline *timeline, struct thread *thread)
{
	assume_asleep(timeline, thread);
	if (thread->phase != PHASE_UNSEEN) {
		if (!timeline->summary.has_scheduler)
			thread->phase = PHASE_UNKNOWN;
		timeline->summary.threads += !thread->public.idle && is_traced(timeline, thread);
		change_phase(timeline, thread, PHASE_DEAD, WF_NO_CPU);
	}
	/* It has not slept in the trace, so no stack has shown what it is. */
	if (thread->first.held && !thread->public.kernel)
		thread->public.kernel = has_kernel_name(timeline, thread);
	release_first_wait(timeline, thread, 'S');
	thread->phase = PHASE_UNSEEN;
	thread->wait.state = 0;
}
