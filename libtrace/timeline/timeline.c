#include <wakeflame/text.h>

#include "libtrace/events/kinds.h"
#include "state.h"

struct wf_timeline *wf_timeline_new(struct wf_trace *trace, const struct wf_observer *observer)
{
	struct wf_timeline *timeline = wf_alloc(1, sizeof(*timeline));

	if (!timeline)
		return NULL;
	timeline->trace = trace;
	timeline->estimates.trace = trace;
	timeline->observer = *observer;
	timeline->spare.public.leader = &timeline->spare.public;
	timeline->resources = wf_resources_new(trace, &timeline->observer, &timeline->summary,
					       &timeline->last_id);
	if (timeline->resources)
		return timeline;
	free(timeline);
	return NULL;
}

void wf_timeline_free(struct wf_timeline *timeline)
{
	if (!timeline)
		return;
	wf_vec_for_each(thread, &timeline->threads) {
		wf_examples_free(&(*thread)->examples);
		free(*thread);
	}
	wf_examples_free(&timeline->spare.examples);
	wf_estimates_free(&timeline->estimates);
	wf_vec_free(&timeline->threads);
	wf_vec_free(&timeline->cpus);
	wf_vec_free(&timeline->stacks);
	wf_table_free(&timeline->by_tid);
	wf_table_free(&timeline->interrupt_names);
	wf_resources_free(timeline->resources);
	free(timeline->target_cgroup);
	free(timeline);
}

const struct wf_summary *wf_timeline_summary(const struct wf_timeline *timeline)
{
	return &timeline->summary;
}

static void sample(struct wf_timeline *timeline, struct thread *current,
		   const struct wf_event *event)
{
	timeline->summary.samples++;
	if (!timeline->observer.sample || !is_traced(timeline, current))
		return;

	struct wf_stack_parts parts = stack_parts(timeline, event->stack);
	struct wf_sample taken = {
		.time = timeline->now,
		.thread = &current->public,
		.name = wf_thread_name(timeline, current),
		.cpu = event->cpu,
		.stack = event->flags & WF_FLAG_TICK ? parts.sampled : parts.code,
		.user_stack = event->user_stack,
		.has_stack = event->stack || event->user_stack,
		.in_running_span = current->phase == PHASE_RUNNING,
		.weight = timeline->has_periods && event->value ? event->value : 1,
	};

	taken.in_interrupt = stack_parts(timeline, taken.stack).context != WF_CONTEXT_TASK;
	timeline->observer.sample(timeline->observer.context, &taken);
}

/* sched_wakeup may run on the woken thread's CPU, where the waker is not to be seen. */
static bool shows_waker(struct wf_timeline *timeline, const struct thread *current,
			const struct wf_event *event)
{
	if (event->type == WF_EVENT_WAKING)
		return true;
	if (event->stack)
		return !(stack_parts(timeline, event->stack).roles & WF_ROLE_REMOTE_WAKEUP);
	return event->context != WF_CONTEXT_HARDIRQ && !current->public.idle;
}

/* A loopback packet's waking is its sender's, whoever delivers it. */
static void explain_waker(struct wf_timeline *timeline, const struct wf_event *event,
			  struct wf_waker *waker)
{
	struct wf_packet packet = wf_resources_explain(timeline->resources, event, waker);
	struct thread *sender = packet.sender ? wf_thread_find(timeline, packet.sender) : NULL;

	if (!sender || waker->thread == &sender->public)
		return;

	struct wf_stack_parts parts = stack_parts(timeline, event->stack);

	if (parts.roles && !(parts.roles & WF_ROLE_BACKLOG))
		return;
	waker->thread = waker->origin = &sender->public;
	waker->name = wf_thread_name(timeline, sender);
	waker->handed_over = packet.sent;
	waker->beyond = parts.beyond_softirq;
	waker->user_stack = 0;
}

static void wake(struct wf_timeline *timeline, struct cpu *cpu, struct thread *current,
		 const struct wf_event *event)
{
	struct wf_waker waker = { 0 };

	if (!event->other)
		return;
	if (shows_waker(timeline, current, event))
		waker = wf_interrupts_waker(timeline, cpu, current, event);
	if (waker.name && timeline->resources)
		explain_waker(timeline, event, &waker);

	current->examples.has_woken |= waker.thread == &current->public;
	waker.stack_skipped = event->flags & WF_FLAG_STACK_SKIPPED;
	timeline->summary.wakers_unsure |=
		waker.thread && event->context == WF_CONTEXT_UNKNOWN && !event->stack;

	struct thread *woken = wf_thread_get(timeline, cpu, event->other);

	if (event->other_name)
		woken->public.name = event->other_name;
	wf_spans_wake(timeline, woken, &waker);
}

static void note_edge(struct wf_timeline *timeline, const struct wf_event *event)
{
	if (timeline->resources)
		wf_resources_note_edge(timeline->resources, event);
}

static void follow_resource(struct wf_timeline *timeline, struct cpu *cpu, struct thread *current,
			    const struct wf_event *event)
{
	struct wf_actor actor = { &current->public, wf_thread_name(timeline, current),
				  &current->conduct, &current->wait,
				  wf_interrupts_context(cpu, current, event) != WF_CONTEXT_TASK };

	if (event->type == WF_EVENT_WORK_START && !actor.in_interrupt) {
		current->public.kernel = true;
		wf_spans_split(timeline, current);
	}
	wf_resources_record(timeline->resources, event, &actor);
}

static void handle_record(struct wf_timeline *timeline, struct cpu *cpu,
			  const struct wf_event *event)
{
	struct wf_summary *summary = &timeline->summary;
	struct thread *current = wf_thread_on_cpu(timeline, cpu, event);

	if (event->name && !current->public.idle && !wf_event_kind(event->type)->own_name &&
	    (!current->public.name || cpu->current != current || event->type == WF_EVENT_SAMPLE))
		current->public.name = event->name;
	if (event->context < WF_CONTEXT_HARDIRQ && event->type != WF_EVENT_IRQ_EXIT)
		cpu->hardirq_depth = 0;
	if (wf_event_is_sample(event))
		sample(timeline, current, event);

	summary->inferred_callers += !!(event->flags & WF_FLAG_CALLERS_INFERRED);
	switch (event->type) {
	case WF_EVENT_SWITCH:
		summary->switches++;
		summary->has_scheduler = true;
		summary->switch_stacks += event->stack != 0;
		wf_interrupts_forget(cpu);
		note_edge(timeline, event);
		wf_spans_switch(timeline, cpu, current, event);
		break;
	case WF_EVENT_WAKING:
		summary->wakings++;
		wake(timeline, cpu, current, event);
		break;
	case WF_EVENT_WAKEUP:
		summary->wakeups++;
		if (!summary->wakings)
			wake(timeline, cpu, current, event);
		break;
	case WF_EVENT_IRQ_ENTRY:
		note_edge(timeline, event);
		wf_interrupts_enter(timeline, cpu, current, event);
		break;
	case WF_EVENT_IRQ_EXIT:
		note_edge(timeline, event);
		wf_interrupts_exit(timeline, cpu, current, event);
		break;
	case WF_EVENT_FORK:
		wf_thread_fork(timeline, current, event);
		break;
	case WF_EVENT_EXEC:
		if (event->tid)
			wf_thread_exec(timeline, cpu, event);
		break;
	case WF_EVENT_RENAME:
		wf_thread_rename(timeline, cpu, current, event);
		break;
	case WF_EVENT_EXIT:
		current->exiting = true;
		break;
	case WF_EVENT_CGROUP_ATTACH:
		wf_thread_move(timeline, event->other, event->other_name);
		break;
	default:
		if ((wf_event_kind(event->type)->traits & WF_KIND_OF_RESOURCE) &&
		    timeline->resources)
			follow_resource(timeline, cpu, current, event);
		break;
	}
}

static void pass_on_summed_wait(struct wf_timeline *timeline, const struct wf_event *event)
{
	if (!timeline->observer.summed_wait || !event->tid)
		return;

	struct thread *thread = wf_thread_get(timeline, NULL, event->tid);
	uint64_t start = timeline->summary.start;
	uint64_t end = start + WF_MIN(event->value, UINT64_MAX - start);
	struct wf_wait wait = { .start = start,
				.woken = end,
				.end = end,
				.name = event->name ?: wf_thread_name(timeline, thread),
				.stack = stack_parts(timeline, event->stack).code,
				.user_stack = event->user_stack,
				.state = 'S',
				.complete = true };

	timeline->summary.has_summed_waits = true;
	timeline->observer.summed_wait(timeline->observer.context,
				       &(struct wf_span){ .kind = WF_BLOCKED,
							  .thread = &thread->public,
							  .name = wait.name,
							  .cpu = WF_NO_CPU,
							  .start = start,
							  .end = end,
							  .wait = &wait,
							  .target = thread->public.target });
}

static void handle_annotation(struct wf_timeline *timeline, struct cpu *cpu,
			      const struct wf_event *event)
{
	struct wf_summary *summary = &timeline->summary;
	bool *in_gap = cpu ? &cpu->in_gap : &timeline->all_in_gap;

	switch (event->type) {
	case WF_EVENT_GAP_START:
		summary->lost_events += event->value;
		summary->uncounted_gaps += !!(event->flags & WF_FLAG_UNCOUNTED);
		wf_spans_gap(timeline, cpu);
		wf_threads_forget_arguments(timeline);
		summary->gaps++;
		timeline->open_gaps += !*in_gap;
		timeline->had_full_gap |= !cpu;
		*in_gap = true;
		break;
	case WF_EVENT_GAP_END:
		timeline->open_gaps -= *in_gap;
		*in_gap = false;
		break;
	case WF_EVENT_LOSS:
		summary->lost_events += event->value;
		summary->uncounted_gaps = 0;
		break;
	case WF_EVENT_THREAD:
		wf_thread_describe(timeline, event);
		break;
	case WF_EVENT_TARGET:
		wf_thread_mark_target(timeline, event);
		break;
	case WF_EVENT_ARGUMENTS:
		wf_thread_set_arguments(timeline, event);
		break;
	case WF_EVENT_SLEEPER:
		wf_sighting_of_stack(timeline, event);
		break;
	case WF_EVENT_RESOURCE:
		wf_sighting_of_object(timeline, event);
		break;
	case WF_EVENT_CGROUP:
		wf_thread_move(timeline, event->tid, event->other_name);
		break;
	case WF_EVENT_SUMMED_WAIT:
		pass_on_summed_wait(timeline, event);
		break;
	case WF_EVENT_STEAL:
		summary->steal_ns += event->value;
		break;
	default:
		break;
	}
	if (timeline->resources)
		wf_resources_annotation(timeline->resources, event);
}

void wf_timeline_event(struct wf_timeline *timeline, const struct wf_event *event)
{
	struct wf_summary *summary = &timeline->summary;
	struct cpu *cpu = event->cpu >= 0 ? wf_vec_slot(&timeline->cpus, (size_t)event->cpu) : NULL;

	if (!summary->started) {
		summary->started = true;
		summary->start = event->time;
		summary->target_only = wf_trace_number(timeline->trace, "target_only");
		summary->has_scheduler = wf_trace_number(timeline->trace, "sched");
		if (wf_trace_fact(timeline->trace, "target_cgroup"))
			timeline->target_cgroup =
				wf_strdup(wf_trace_fact(timeline->trace, "target_cgroup"));
		timeline->has_periods = wf_trace_fact(timeline->trace, "sample_unit");
		timeline->min_wait = wf_trace_number(timeline->trace, "min_wait_ns");
		timeline->has_budget =
			!timeline->is_live && wf_trace_number(timeline->trace, "budget");
	}
	summary->end = timeline->now = WF_MAX(timeline->now, event->time);
	summary->events += wf_event_is_record(event);
	if (timeline->observer.event)
		timeline->observer.event(timeline->observer.context, event);
	if (!wf_event_is_record(event))
		handle_annotation(timeline, cpu, event);
	else if (cpu && (summary->has_scheduler || !timeline->is_live))
		handle_record(timeline, cpu, event);
}

bool wf_timeline_any_waiting(const struct wf_timeline *timeline, uint64_t time,
			     bool (*matters)(void *context, const struct wf_thread *thread,
					     char state),
			     void *context)
{
	wf_vec_for_each(each, &timeline->threads) {
		const struct thread *thread = *each;
		bool waits = thread->phase == PHASE_WAITING || thread->phase == PHASE_NEWBORN ||
			     (thread->phase == PHASE_UNSEEN && thread->wait.state);

		if (thread->first.held && matters(context, &thread->public, 0))
			return true;
		if (waits && thread->since < time &&
		    matters(context, &thread->public,
			    thread->phase == PHASE_NEWBORN ? 'R' : thread->wait.state))
			return true;
	}
	return false;
}

static void warn_of_loss(struct wf_notes *warnings, const struct wf_summary *summary)
{
	char where[96] = "";

	if (summary->gaps)
		snprintf(where, sizeof(where), " in %s gap%s", wf_count_text(summary->gaps).text,
			 summary->gaps == 1 ? "" : "s");
	if (summary->lost_events)
		wf_notes_add(warnings, "%s%s events were lost%s; record with a larger buffer",
			     summary->uncounted_gaps ? "at least " : "",
			     wf_count_text(summary->lost_events).text, where);
	else if (summary->gaps)
		wf_notes_add(warnings, "an unknown number of events were lost%s", where);
}

void wf_timeline_finish(struct wf_timeline *timeline)
{
	struct wf_summary *summary = &timeline->summary;
	struct wf_notes *warnings = &timeline->trace->warnings;
	uint64_t declared_cpus = wf_trace_number(timeline->trace, "cpus");

	uint64_t last_arrival = summary->last_arrival;

	wf_vec_for_each(thread, &timeline->threads)
		wf_spans_end(timeline, *thread);
	summary->last_arrival = last_arrival;
	if (timeline->resources)
		wf_disks_settle(&timeline->resources->disks, timeline->now);
	summary->cpus = (uint32_t)(declared_cpus ? declared_cpus : timeline->cpus.count);
	summary->last_cpu =
		(int32_t)WF_MAX(WF_MIN(declared_cpus, WF_MAX_CPUS), timeline->cpus.count) - 1;
	summary->inversions += wf_trace_number(timeline->trace, "clamped");

	warn_of_loss(warnings, summary);
	if (wf_trace_lost_user_stacks(timeline->trace))
		wf_notes_add(warnings, WF_LOST_USER_STACKS_WARNING,
			     wf_count_text(wf_trace_lost_user_stacks(timeline->trace)).text);
	if (summary->inversions)
		wf_notes_add(warnings,
			     "%s event%s out of order, as happens when the CPUs' clocks differ",
			     wf_count_text(summary->inversions).text,
			     summary->inversions == 1 ? " was" : "s were");
	if (summary->missing_switches)
		wf_notes_add(
			warnings,
			"switches are missing in %s place%s, %s; the time around them is unknown",
			wf_count_text(summary->missing_switches).text,
			summary->missing_switches == 1 ? "" : "s",
			wf_trace_fact(timeline->trace, "recorder")
				? "as on a kernel that keeps some threads out of all traces"
				: "as in a filtered trace");
}
