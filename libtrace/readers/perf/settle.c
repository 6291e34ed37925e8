/* Fills in the threads and CPUs that perf's records lack, and turns its notices into switches. */
#include "events.h"

struct thread {
	int32_t key;
	int32_t cpu;
	bool has_cpu, is_exiting;
	wf_stack stack, user_stack; /* of the switch that it is about to make */
};

struct settling {
	const struct perf_events *events;
	const struct wf_event_sink *sink;
	WF_VEC(int32_t) running; /* by CPU */
	WF_TABLE(struct thread) threads;
	WF_VEC(int32_t) free_cpus; /* of those that are made up */
	int32_t made_up_cpus;
};

static struct wf_error *send(struct settling *settling, const struct wf_event *event)
{
	int32_t *running = event->type == WF_EVENT_SWITCH
				   ? wf_vec_slot(&settling->running, (size_t)event->cpu)
				   : NULL;

	if (running)
		*running = event->other;
	return settling->sink->event(settling->sink->context, event);
}

static int32_t running_on(const struct settling *settling, int32_t cpu)
{
	return (size_t)cpu < settling->running.count ? settling->running.items[cpu] : 0;
}

static bool has_switches(const struct perf_events *events)
{
	return events->has_switch_records || events->has_tracepoint[WF_EVENT_SWITCH];
}

static struct wf_error *place(struct settling *settling, struct thread *thread,
			      struct wf_event *event)
{
	if (!settling->events->switches_lack_cpus) {
		thread->cpu = event->cpu == WF_NO_CPU ? thread->cpu : event->cpu;
	} else if (!thread->has_cpu) {
		thread->cpu = settling->free_cpus.count
				      ? settling->free_cpus.items[--settling->free_cpus.count]
				      : settling->made_up_cpus++;
	}
	thread->has_cpu = true;
	event->cpu = thread->cpu;
	return event->cpu < WF_MAX_CPUS ? NULL : wf_too_many_cpus();
}

static struct wf_error *send_switch(struct settling *settling, const struct wf_event *notice,
				    int32_t from, char state, int32_t to)
{
	struct thread *leaving = wf_table_get(&settling->threads, &from);
	struct wf_trace *trace = settling->events->collector.trace;
	struct wf_event event = { .type = WF_EVENT_SWITCH,
				  .time = notice->time,
				  .cpu = notice->cpu,
				  .tid = from,
				  .other = to,
				  .detail = (uint8_t)state };

	*(from == notice->tid ? &event.name : &event.other_name) = notice->name;
	if (from == PERF_NO_OTHER || to == PERF_NO_OTHER) {
		*(to == PERF_NO_OTHER ? &event.other : &event.tid) = unknown_tid_on(event.cpu);
		*(to == PERF_NO_OTHER ? &event.other_name : &event.name) =
			wf_trace_name(trace, "[not traced]");
	}
	if (leaving) {
		event.stack = leaving->stack;
		event.user_stack = leaving->user_stack;
		leaving->stack = leaving->user_stack = 0;
	}
	return send(settling, &event);
}

/* sched_switch, where there is one, tells all that a notice does, and more. */
static struct wf_error *take_notice(struct settling *settling, struct thread *thread,
				    const struct wf_event *notice)
{
	bool has_tracepoint = settling->events->has_tracepoint[WF_EVENT_SWITCH];

	switch ((enum perf_notice)notice->detail) {
	case PERF_STACK_OF_SWITCH:
		thread->stack = notice->stack;
		thread->user_stack = notice->user_stack;
		return NULL;
	case PERF_SWITCHED_IN:
		/* Of two threads on a CPU, the one that leaves has told the switch already. */
		if (running_on(settling, notice->cpu) == notice->tid || notice->other > 0)
			return NULL;
		return send_switch(settling, notice, notice->other, 'R', notice->tid);
	case PERF_PREEMPTED:
		return has_tracepoint
			       ? NULL
			       : send_switch(settling, notice, notice->tid, 'R', notice->other);
	default:
		return has_tracepoint ? NULL
				      : send_switch(settling, notice, notice->tid,
						    thread->is_exiting ? 'X' : 'S', notice->other);
	}
}

/* When perf follows threads, it lets go of each one before its last switch. */
static struct wf_error *take_exit(struct settling *settling, struct thread *thread,
				  const struct wf_event *exit)
{
	const struct perf_events *events = settling->events;

	thread->is_exiting = true;
	if (!events->has_tracepoint[WF_EVENT_EXIT])
		WF_TRY(send(settling, exit));
	if (!events->follows_threads)
		return NULL;
	if (events->switches_lack_cpus && wf_vec_push(&settling->free_cpus, thread->cpu))
		thread->has_cpu = false;
	return send_switch(settling, exit, exit->tid, 'X', PERF_NO_OTHER);
}

static struct wf_error *take_side_band(struct settling *settling, struct thread *thread,
				       const struct wf_event *event)
{
	struct thread *child = wf_table_get(&settling->threads, &event->other);

	if (event->type == WF_EVENT_OTHER)
		return take_notice(settling, thread, event);
	if (event->type == WF_EVENT_EXIT)
		return take_exit(settling, thread, event);
	if (event->type == WF_EVENT_FORK && child)
		child->is_exiting = false;
	if (event->type == WF_EVENT_EXEC && settling->events->has_tracepoint[WF_EVENT_EXEC])
		return NULL;
	return send(settling, event);
}

static struct wf_error *take_annotation(struct settling *settling, struct wf_event *event)
{
	const struct perf_events *events = settling->events;

	if (event->type == WF_EVENT_SUMMED_WAIT) {
		/* Switches give each wait by itself. */
		if (has_switches(events))
			return NULL;
		event->flags = 0;
	}
	if (events->switches_lack_cpus)
		event->cpu = WF_NO_CPU;
	return send(settling, event);
}

static struct wf_error *settle(void *context, const struct wf_event *collected)
{
	struct settling *settling = context;
	const struct perf_events *events = settling->events;
	struct wf_event event = *collected;
	int32_t running = events->switches_lack_cpus ? 0 : running_on(settling, event.cpu);
	bool is_side_band = event.flags & PERF_SIDE_BAND;

	if (events->has_real_time)
		event.time = WF_MIN(event.time, events->last_real_time);
	/* perf no longer knows the tid of a thread that is dying. */
	if (event.tid < 0)
		event.tid = running || event.type != WF_EVENT_SAMPLE ? running : UNKNOWN_TID;
	else if (!perf_ids_translate(&events->ids, &event, running))
		return NULL;
	if (!wf_event_is_record(&event))
		return take_annotation(settling, &event);
	event.flags &= ~(PERF_OWN_TID | PERF_SIDE_BAND);
	if (event.type == WF_EVENT_SAMPLE && !events->has_periods)
		event.value = 0;
	if (!is_side_band && !has_switches(events)) {
		event.cpu = WF_MAX(event.cpu, 0);
		return send(settling, &event);
	}

	struct thread *thread = wf_table_put(&settling->threads, &event.tid);

	if (!thread)
		return wf_memory_check();
	WF_TRY(place(settling, thread, &event));
	return is_side_band ? take_side_band(settling, thread, &event) : send(settling, &event);
}

static void end_settling(struct settling *settling)
{
	wf_vec_free(&settling->running);
	wf_table_free(&settling->threads);
	wf_vec_free(&settling->free_cpus);
}

struct wf_error *perf_settle_and_send(struct perf_events *events, const struct wf_event_sink *sink)
{
	WF_SCOPED(end_settling) struct settling settling = { .events = events, .sink = sink };

	return collector_send(&events->collector, &(struct wf_event_sink){ settle, &settling });
}
