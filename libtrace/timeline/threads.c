/* The table of threads: which thread has a tid at present. */
#include "state.h"

struct thread *wf_thread_create(struct wf_timeline *timeline, int32_t tid)
{
	struct thread *thread = wf_alloc(1, sizeof(*thread));
	struct tid_row *row = thread && tid ? wf_table_put(&timeline->by_tid, &tid) : NULL;

	if (!thread || !wf_vec_push(&timeline->threads, thread)) {
		free(thread);
		return &timeline->spare;
	}
	if (row)
		row->thread = thread;
	thread->public = (struct wf_thread){ .id = ++timeline->last_id,
					     .tid = tid,
					     .pid = tid,
					     .leader = &thread->public,
					     .born = timeline->summary.start,
					     .idle = tid == 0 };
	thread->since = timeline->summary.start;
	thread->cpu = WF_NO_CPU;
	return thread;
}

struct thread *wf_thread_find(struct wf_timeline *timeline, int32_t tid)
{
	struct tid_row *row = wf_table_get(&timeline->by_tid, &tid);

	return row ? row->thread : NULL;
}

const struct wf_thread *wf_timeline_thread(struct wf_timeline *timeline, int32_t tid)
{
	struct thread *thread = wf_thread_find(timeline, tid);

	return thread ? &thread->public : NULL;
}

struct thread *wf_thread_get(struct wf_timeline *timeline, struct cpu *cpu, int32_t tid)
{
	if (!tid && cpu) {
		if (!cpu->idle) {
			cpu->idle = wf_thread_create(timeline, 0);
			cpu->idle->public.name = wf_trace_format_name(
				timeline->trace, "swapper/%td", cpu - timeline->cpus.items);
		}
		return cpu->idle;
	}

	struct thread *thread = wf_thread_find(timeline, tid);

	return thread ? thread : wf_thread_create(timeline, tid);
}

/* A dead thread's tid in a switch is a new thread whose fork was not recorded. */
struct thread *wf_thread_get_alive(struct wf_timeline *timeline, struct cpu *cpu, int32_t tid)
{
	struct thread *thread = wf_thread_get(timeline, cpu, tid);

	if (thread->phase != PHASE_DEAD)
		return thread;
	thread = wf_thread_create(timeline, tid);
	thread->phase = PHASE_UNKNOWN;
	thread->since = thread->public.born = timeline->now;
	return thread;
}

void wf_thread_exchange_tids(struct wf_timeline *timeline, struct thread *a, struct thread *b)
{
	struct tid_row *row_a = wf_table_get(&timeline->by_tid, &a->public.tid);
	struct tid_row *row_b = wf_table_get(&timeline->by_tid, &b->public.tid);

	if (!row_a || !row_b)
		return;
	row_a->thread = b;
	row_b->thread = a;
	a->public.tid = row_b->key;
	b->public.tid = row_a->key;
}

wf_name wf_thread_name(struct wf_timeline *timeline, const struct thread *thread)
{
	if (thread->public.name)
		return thread->public.name;
	return wf_trace_format_name(timeline->trace, "[tid %d]", thread->public.tid);
}
