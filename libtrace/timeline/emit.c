/* Gives spans to the observer. One whose cause changes on the way is given in parts. */
#include "state.h"

static void emit(struct wf_timeline *timeline, const struct wf_span *span)
{
	if (span->end > span->start || span->switched_out)
		timeline->observer.span(timeline->observer.context, span);
}

static void emit_runnable(struct wf_timeline *timeline, struct wf_span span)
{
	for (uint64_t end = span.end; span.start < end; span.start = span.end) {
		struct wf_stop stop =
			wf_quotas_first_stop(&timeline->resources->quotas, span.thread->cgroup,
					     span.cpu, span.start, end);

		span.throttle = stop.start == span.start ? stop.label : 0;
		span.end = span.throttle ? stop.end : stop.start;
		emit(timeline, &span);
	}
}

void wf_emit_span(struct wf_timeline *timeline, struct wf_span span)
{
	const struct wf_worker *worker;

	if (!timeline->observer.span)
		return;
	if (span.kind == WF_RUNNING && span.thread->kernel && timeline->resources &&
	    (worker = wf_work_of(&timeline->resources->work, span.thread)))
		span.deputy = &worker->deputy;
	if (span.kind == WF_RUNNABLE && has_quotas(timeline))
		emit_runnable(timeline, span);
	else
		emit(timeline, &span);
}

void wf_emit_wait(struct wf_timeline *timeline, const struct thread *thread,
		  const struct wf_wait *wait, int32_t left_cpu, int32_t next_cpu, bool target)
{
	uint64_t handed_over = wait->waker.handed_over;
	struct wf_span span = { .kind = WF_BLOCKED,
				.thread = &thread->public,
				.name = wait->name,
				.cpu = left_cpu,
				.start = wait->start,
				.wait = wait,
				.target = target };

	if (!timeline->observer.span)
		return;
	if (wait->waker.origin && handed_over > wait->start && handed_over < wait->woken) {
		span.end = handed_over;
		emit(timeline, &span);
		span.start = handed_over;
	}
	span.end = wait->woken;
	emit(timeline, &span);
	span.kind = WF_RUNNABLE;
	span.cpu = next_cpu;
	span.start = wait->woken;
	span.end = wait->end;
	wf_emit_span(timeline, span);
}
