/* The latest state of each live thread. The analyzer's timeline would keep the dead ones too. */
#include "flight.h"

#define KTHREADD_TID 2

static struct flight_thread *thread_of(struct flight *flight, int32_t tid)
{
	return tid ? wf_table_put(&flight->threads, &tid) : NULL;
}

static void follow_switch(struct flight *flight, const struct wf_event *event)
{
	struct flight_thread *thread = thread_of(flight, event->tid);

	if (thread) {
		thread->name = event->name;
		thread->state = (char)event->detail;
		thread->stack = event->stack;
		thread->user_stack = event->user_stack;
		thread->since = flight->open_gaps ? 0 : event->time;
		thread->woken = thread->state == 'R' ? event->time : 0;
		thread->seen = true;
		thread->dead = thread->state == 'Z' || thread->state == 'X';
	}
	if (!(thread = thread_of(flight, event->other)))
		return;
	thread->name = event->other_name;
	if (thread->since && flight->options.wait)
		wf_flight_note_wait(flight, thread, event->time, true);
	thread->state = 'R';
	thread->since = thread->stack = thread->user_stack = 0;
	thread->seen = true;
	thread->dead = thread->reported = false;
}

static void follow_fork(struct flight *flight, const struct wf_event *event)
{
	const struct flight_thread *known = thread_of(flight, event->tid);
	struct flight_thread parent = known ? *known : (struct flight_thread){ 0 };
	struct flight_thread *child = thread_of(flight, event->other);

	if (child)
		*child = (struct flight_thread){ .key = event->other,
						 .pid = event->flags & WF_FLAG_SAME_PROCESS
								? parent.pid
								: event->other,
						 .name = event->other_name,
						 .state = 'R',
						 .since = event->time,
						 .woken = event->time,
						 .kernel = parent.key == KTHREADD_TID,
						 .target = parent.target,
						 .seen = true };
}

static void follow_description(struct flight_thread *thread, const struct wf_event *event)
{
	thread->pid = event->other;
	thread->kernel = event->flags & WF_FLAG_KERNEL_THREAD;
	if (!thread->name)
		thread->name = event->name;
	if (!thread->seen && event->detail) {
		thread->state = (char)event->detail;
		thread->stack = event->stack;
	}
}

static void set_in_gap(struct flight *flight, int32_t cpu, bool open)
{
	bool *in_gap = wf_vec_slot(&flight->in_gap, (size_t)(cpu + 1));

	if (in_gap) {
		flight->open_gaps += open - *in_gap;
		*in_gap = open;
	}
}

static void follow_gap(struct flight *flight, int32_t cpu)
{
	set_in_gap(flight, cpu, true);
	wf_vec_for_each(thread, &flight->threads) {
		thread->since = thread->stack = thread->user_stack = 0;
		thread->state = 0;
		thread->seen = true;
	}
}

void wf_flight_follow(struct flight *flight, const struct wf_event *event)
{
	struct flight_thread *thread;

	switch (event->type) {
	case WF_EVENT_SWITCH:
		follow_switch(flight, event);
		break;
	case WF_EVENT_WAKING:
		if ((thread = thread_of(flight, event->other)) && !thread->woken) {
			thread->woken = event->time;
			thread->state = 'R';
			thread->seen = true;
		}
		break;
	case WF_EVENT_FORK:
		follow_fork(flight, event);
		break;
	case WF_EVENT_EXEC:
		if (event->other != event->tid && (thread = thread_of(flight, event->other)))
			thread->dead = true;
		break;
	case WF_EVENT_RENAME:
		if ((thread = thread_of(flight, event->other)))
			thread->name = event->other_name;
		break;
	case WF_EVENT_MARKER:
		wf_flight_note_marker(flight, event);
		break;
	case WF_EVENT_THREAD:
		if ((thread = thread_of(flight, event->tid)))
			follow_description(thread, event);
		break;
	case WF_EVENT_TARGET:
		if ((thread = thread_of(flight, event->tid)))
			thread->target = true;
		if (!flight->first_target)
			flight->first_target = event->tid;
		break;
	case WF_EVENT_CHANNEL:
		wf_vec_push(&flight->channels, *event);
		break;
	case WF_EVENT_GAP_START:
		follow_gap(flight, event->cpu);
		break;
	case WF_EVENT_GAP_END:
		set_in_gap(flight, event->cpu, false);
		break;
	default:
		break;
	}
}

static void write_now(struct flight *flight, struct wf_event event)
{
	event.time = flight->now;
	event.cpu = WF_NO_CPU;
	wf_writer_add(flight->capture->writer, 0, &event);
}

/* Their counts went with their starts. */
static void restate_open_gaps(struct flight *flight)
{
	for (uint32_t lane = 0; lane < flight->in_gap.count; lane++)
		if (flight->in_gap.items[lane])
			wf_writer_add(flight->capture->writer, lane,
				      &(struct wf_event){ .type = WF_EVENT_GAP_START,
							  .time = flight->now,
							  .cpu = (int32_t)lane - 1,
							  .flags = WF_FLAG_UNCOUNTED });
}

void wf_flight_describe_threads(struct flight *flight)
{
	__typeof__(flight->threads) old = flight->threads;

	memset(&flight->threads, 0, sizeof(old));
	write_now(flight, (struct wf_event){ .type = WF_EVENT_EDGE });
	/* Even if it has ended, the views must not show everyone else instead. */
	if (flight->first_target)
		write_now(flight, (struct wf_event){ .type = WF_EVENT_TARGET,
						     .tid = flight->first_target });
	wf_vec_for_each(thread, &old) {
		struct flight_thread *kept = thread->dead ? NULL : thread_of(flight, thread->key);

		if (!kept)
			continue;
		*kept = *thread;
		write_now(flight,
			  (struct wf_event){ .type = WF_EVENT_THREAD,
					     .tid = thread->key,
					     .other = thread->pid,
					     .name = thread->name,
					     .detail = thread->state,
					     .stack = thread->stack,
					     .user_stack = thread->user_stack,
					     .flags = thread->kernel ? WF_FLAG_KERNEL_THREAD : 0 });
		if (thread->target)
			write_now(flight,
				  (struct wf_event){ .type = WF_EVENT_TARGET, .tid = thread->key });
	}
	wf_vec_for_each(channel, &flight->channels)
		write_now(flight, *channel);
	restate_open_gaps(flight);
	wf_table_free(&old);
}

void wf_flight_check_open_waits(struct flight *flight)
{
	wf_vec_for_each(thread, &flight->threads)
		if (thread->since && !thread->dead && !thread->reported)
			wf_flight_note_wait(flight, thread, flight->now, false);
}
