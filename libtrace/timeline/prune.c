/* Frees the threads that a live timeline no longer needs. */
#include "live.h"
#include "state.h"

/* With --only, the end of an outside thread is not recorded, so it would stay for ever. */
static bool is_needed(struct wf_timeline *timeline, const struct thread *thread)
{
	return thread->public.idle ||
	       (thread->phase != PHASE_DEAD &&
		wf_thread_find(timeline, thread->public.tid) == thread &&
		(!timeline->summary.target_only || is_or_will_be_target(thread)));
}

/* `public` is the first member of a struct thread. */
static void unlink_if_pruned(const struct wf_thread **link)
{
	if (*link && ((const struct thread *)*link)->is_pruned)
		*link = NULL;
}

static void unlink_from_thread(struct thread *thread)
{
	unlink_if_pruned(&thread->public.parent);
	unlink_if_pruned(&thread->public.leader);
	if (!thread->public.leader)
		thread->public.leader = &thread->public;
	unlink_if_pruned(&thread->wait.waker.thread);
	unlink_if_pruned(&thread->first.wait.waker.thread);
	unlink_if_pruned(&thread->early_waker.thread);
}

static void unlink_from_cpu(struct cpu *cpu)
{
	if (cpu->current && cpu->current->is_pruned)
		cpu->current = NULL;
	for (unsigned int i = 0; i < cpu->hardirq_depth; i++)
		if (((const struct thread *)cpu->hardirqs[i].handler.interrupted)->is_pruned)
			cpu->hardirq_depth = 0;
}

void wf_timeline_prune(struct wf_timeline *timeline)
{
	size_t kept = 0;

	wf_vec_for_each(thread, &timeline->threads)
		(*thread)->is_pruned = !is_needed(timeline, *thread);
	wf_vec_for_each(thread, &timeline->threads)
		unlink_from_thread(*thread);
	unlink_from_thread(&timeline->spare);
	wf_vec_for_each(cpu, &timeline->cpus)
		unlink_from_cpu(cpu);
	unlink_if_pruned(&timeline->summary.target);

	wf_table_free(&timeline->by_tid);
	wf_vec_for_each(each, &timeline->threads) {
		struct thread *thread = *each;
		struct tid_row *row;

		if (thread->is_pruned) {
			wf_examples_free(&thread->examples);
			free(thread);
			continue;
		}
		timeline->threads.items[kept++] = thread;
		if (!thread->public.idle &&
		    (row = wf_table_put(&timeline->by_tid, &thread->public.tid)))
			row->thread = thread;
	}
	timeline->threads.count = kept;
}
