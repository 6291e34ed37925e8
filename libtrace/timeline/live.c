/* What a live timeline says of the present. */
#include "live.h"
#include "state.h"

struct wf_timeline *wf_timeline_new_live(struct wf_trace *trace, const struct wf_observer *observer)
{
	struct wf_timeline *timeline = wf_timeline_new(trace, observer);

	if (!timeline)
		return NULL;
	timeline->is_live = true;
	wf_resources_free(timeline->resources);
	timeline->resources = NULL;
	return timeline;
}

/* A letter of ps, or 0 if it is not known. */
static char present_state(const struct thread *thread)
{
	switch (thread->phase) {
	case PHASE_UNSEEN:
		return thread->wait.state;
	case PHASE_WAITING:
		return (char)(thread->woken ? 'R' : thread->wait.state);
	case PHASE_UNKNOWN:
		return thread->early_waker.name ? 'R' : 0;
	default:
		return 'R';
	}
}

static struct wf_event description_of(const struct thread *thread, uint64_t time)
{
	bool waits = thread->phase == PHASE_WAITING || thread->phase == PHASE_UNSEEN;

	return (struct wf_event){
		.type = WF_EVENT_THREAD,
		.time = time,
		.cpu = WF_NO_CPU,
		.tid = thread->public.tid,
		.other = thread->public.pid,
		.name = thread->public.name,
		.other_name = thread->public.cgroup,
		.detail = (uint8_t)present_state(thread),
		.stack = waits ? thread->wait.stack : 0,
		.user_stack = waits ? thread->wait.user_stack : 0,
		.flags = (thread->public.kernel ? WF_FLAG_KERNEL_THREAD : 0) |
			 (waits && thread->wait.callers_inferred ? WF_FLAG_CALLERS_INFERRED : 0)
	};
}

void wf_timeline_restate(const struct wf_timeline *timeline, uint64_t time,
			 void (*take)(void *context, const struct wf_event *event), void *context)
{
	wf_vec_for_each(row, &timeline->by_tid) {
		const struct thread *thread = row->thread;

		if (!thread || thread->phase == PHASE_DEAD)
			continue;

		struct wf_event event = description_of(thread, time);

		take(context, &event);
		if (thread->object.kind && event.stack)
			take(context, &(struct wf_event){ .type = WF_EVENT_RESOURCE,
							  .time = time,
							  .cpu = WF_NO_CPU,
							  .tid = event.tid,
							  .detail = thread->object.kind,
							  .name = thread->object.local,
							  .other_name = thread->object.name,
							  .value = thread->object.number });
		if (thread->public.arguments || thread->public.subject)
			take(context, &(struct wf_event){ .type = WF_EVENT_ARGUMENTS,
							  .time = time,
							  .cpu = WF_NO_CPU,
							  .tid = event.tid,
							  .name = thread->public.subject,
							  .other_name = thread->public.arguments });
		if (is_or_will_be_target(thread))
			take(context, &(struct wf_event){ .type = WF_EVENT_TARGET,
							  .time = time,
							  .cpu = WF_NO_CPU,
							  .tid = event.tid });
	}
	/* The number of lost events was given where the gap really started. */
	for (int32_t cpu = WF_NO_CPU; cpu < (int32_t)timeline->cpus.count; cpu++)
		if (cpu == WF_NO_CPU ? timeline->all_in_gap : timeline->cpus.items[cpu].in_gap)
			take(context, &(struct wf_event){ .type = WF_EVENT_GAP_START,
							  .time = time,
							  .cpu = cpu,
							  .flags = WF_FLAG_UNCOUNTED });
}

bool wf_timeline_has_open_gap(const struct wf_timeline *timeline)
{
	return timeline->open_gaps;
}

/* `public` is the first member of a struct thread. */
const struct wf_object *wf_thread_object(const struct wf_thread *thread)
{
	return &((const struct thread *)thread)->object;
}

void wf_timeline_visit_open_waits(const struct wf_timeline *timeline,
				  void (*visit)(void *context, const struct wf_open_wait *wait),
				  void *context)
{
	wf_vec_for_each(row, &timeline->by_tid) {
		const struct thread *thread = row->thread;

		if (!thread || (thread->phase != PHASE_NEWBORN &&
				(thread->phase != PHASE_WAITING || thread->wait.before_trace)))
			continue;

		struct wf_open_wait wait = { &thread->public, thread->since, thread->since,
					     thread->phase == PHASE_WAITING ? &thread->wait
									    : NULL };

		if (thread->phase == PHASE_WAITING && thread->wait.state != 'R')
			wait.woken = thread->woken ? thread->wait.woken : UINT64_MAX;
		visit(context, &wait);
	}
}
