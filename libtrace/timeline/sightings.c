/* Gives an open wait what the recorder read from /proc while it lasted. */
#include "state.h"

/* NULL unless it has waited for all of `length`. A later wait may be another one. */
static struct thread *waiting_for(struct wf_timeline *timeline, int32_t tid, uint64_t length)
{
	struct thread *thread = wf_thread_find(timeline, tid);

	if (!thread || (thread->phase != PHASE_WAITING && thread->phase != PHASE_UNSEEN))
		return NULL;
	return thread->wait.before_trace || timeline->now - thread->wait.start >= length ? thread
											 : NULL;
}

void wf_sighting_of_stack(struct wf_timeline *timeline, const struct wf_event *event)
{
	struct thread *thread = waiting_for(timeline, event->tid, event->value);
	struct wf_wait *wait = thread ? &thread->wait : NULL;

	if (wait && event->user_stack) {
		wait->user_stack = event->user_stack;
		wait->callers_inferred = false;
	}
	if (wait && event->stack && wait->stack_skipped && !thread->woken) {
		wait->stack = event->stack;
		wait->stack_skipped = false;
	}
}

void wf_sighting_of_object(struct wf_timeline *timeline, const struct wf_event *event)
{
	struct thread *thread = waiting_for(timeline, event->tid, event->more[0]);

	/* An address adds nothing to the name of that word. */
	if (thread && (event->other_name || !thread->object.name))
		thread->object = (struct wf_object){ event->detail, event->other_name, event->name,
						     event->value };
}
