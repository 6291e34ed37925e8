#include "restrict.h"
#include "thread_set.h"

/* A thread made while we list its siblings may have escaped, so the list is made again. */
#define MAX_LISTINGS 10

static struct wf_error *trace_new_threads(const struct wf_tracer *tracer,
					  const struct wf_target *target, struct thread_set *traced)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };
	/* Each write waits for a grace period, so many tids go into one. */
	char batch[1024];
	size_t length = 0;

	wf_target_threads(target, &tids);
	wf_vec_for_each(tid, &tids) {
		if (!thread_set_add(traced, *tid))
			continue;
		length += sprintf(batch + length, "%d ", *tid);
		if (length + 16 > sizeof(batch)) {
			WF_TRY(wf_tracer_write(tracer, "set_event_pid", batch));
			length = 0;
		}
	}
	return length ? wf_tracer_write(tracer, "set_event_pid", batch) : wf_memory_check();
}

struct wf_error *wf_restrict_to_target(struct wf_tracer *tracer, const struct wf_target *target)
{
	WF_SCOPED(thread_set_free) struct thread_set traced = { 0 };
	char tid[16];

	WF_TRY(wf_tracer_restrict(tracer));
	if (target->command_tid) {
		snprintf(tid, sizeof(tid), "%d", target->command_tid);
		return wf_tracer_write(tracer, "set_event_pid", tid);
	}
	for (size_t listing = 0, known = SIZE_MAX;
	     listing < MAX_LISTINGS && known != traced.tids.count; listing++) {
		known = traced.tids.count;
		WF_TRY(trace_new_threads(tracer, target, &traced));
	}
	/* An empty list would mean every thread. */
	if (!traced.tids.count)
		return wf_fail(WF_ERR_OS, "process %d has ended", target->pid);
	return NULL;
}
