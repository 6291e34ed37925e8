#include "restrict.h"

#define LIST_FILE "set_event_pid"
/* A thread made while we list its siblings may have escaped, so the list is made again. */
#define MAX_LISTINGS 10
#define LISTING_INTERVAL (250 * WF_MS)

static struct wf_error *add_to_list(const struct wf_instance *instance, const struct wf_pids *tids,
				    struct thread_set *listed)
{
	/* Each write waits for a grace period, so many tids go into one. */
	char batch[1024];
	size_t length = 0;

	wf_vec_for_each(tid, tids) {
		if (!thread_set_add(listed, *tid))
			continue;
		length += sprintf(batch + length, "%d ", *tid);
		if (length + 16 > sizeof(batch)) {
			WF_TRY(wf_instance_write(instance, LIST_FILE, batch));
			length = 0;
		}
	}
	return length ? wf_instance_write(instance, LIST_FILE, batch) : wf_memory_check();
}

static void read_list(const struct wf_instance *instance, struct thread_set *listed)
{
	WF_SCOPED(wf_drop_memory)
	char *text = tracefs_instance_file_read(instance->handle, LIST_FILE, NULL);
	char *at = text;

	for (long tid; at && (tid = strtol(at, &at, 10)) > 0;)
		thread_set_add(listed, (int32_t)tid);
}

/* A write replaces the list by a copy, which can lack a thread that was forked just then. */
static struct wf_error *complete_list(const struct wf_instance *instance,
				      const struct wf_target *target)
{
	for (size_t listing = 0; listing < MAX_LISTINGS; listing++) {
		WF_SCOPED(thread_set_free) struct thread_set listed = { 0 };
		WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };

		wf_target_threads(target, &tids);
		read_list(instance, &listed);

		size_t known = listed.tids.count;

		WF_TRY(add_to_list(instance, &tids, &listed));
		if (listed.tids.count == known)
			break;
	}
	return NULL;
}

static struct wf_error *trace_all_threads(const struct wf_restriction *restriction)
{
	for (int i = 0; i < WF_INSTANCES; i++) {
		const struct wf_instance *instance = &restriction->tracer->instances[i];
		WF_SCOPED(thread_set_free) struct thread_set listed = { 0 };

		if (!instance->handle)
			continue;
		/* In a pid namespace, only the events have the kernel's ids. */
		WF_TRY(restriction->new_workers.count && !restriction->target->kernel_ids
			       ? add_to_list(instance, &restriction->new_workers, &listed)
			       : complete_list(instance, restriction->target));
	}
	return NULL;
}

static struct wf_error *trace_running_process(const struct wf_restriction *restriction)
{
	WF_SCOPED(thread_set_free) struct thread_set listed = { 0 };

	WF_TRY(trace_all_threads(restriction));
	read_list(&restriction->tracer->instances[WF_INSTANCE_MAIN], &listed);
	/* An empty list would mean every thread. */
	if (!listed.tids.count && restriction->target->cgroup)
		return wf_fail(WF_ERR_OS, "the cgroup %s has no processes",
			       restriction->target->cgroup);
	if (!listed.tids.count)
		return wf_fail(WF_ERR_OS, "process %d has ended", restriction->target->pid);
	return NULL;
}

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	if (event->type == WF_EVENT_FORK && (event->flags & WF_FLAG_KERNEL_THREAD))
		wf_vec_push(&((struct wf_restriction *)stage)->new_workers, event->other);
	wf_stage_pass(stage, lane, event);
}

static struct wf_error *adopt(struct wf_restriction *restriction, int32_t pid)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };
	struct wf_user_stage *user = restriction->user;
	struct wf_cgroup_text cgroup;
	struct wf_proc_thread thread;

	if (!wf_proc_cgroup(restriction->target->hierarchy, pid, &cgroup))
		return NULL;
	wf_proc_threads(pid, &tids);
	/* That cgroup makes them the target. */
	wf_vec_for_each(tid, &tids)
		if (wf_proc_thread(pid, *tid, &thread))
			wf_stage_annotate(
				restriction->stage.next, restriction->clock,
				(struct wf_event){
					.type = WF_EVENT_THREAD,
					.tid = *tid,
					.other = pid,
					.name = wf_trace_name(restriction->trace, thread.name),
					.other_name =
						wf_trace_name(restriction->trace, cgroup.path) });
	return user && user->method->adopt ? user->method->adopt(user, pid) : NULL;
}

/* The kernel lists a traced thread's children by itself, but not a process that is moved in. */
static struct wf_error *adopt_newcomers(struct wf_restriction *restriction)
{
	WF_SCOPED(thread_set_free) struct thread_set listed = { 0 };
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 }, newcomers = { 0 };

	wf_target_processes(restriction->target, &pids);
	read_list(&restriction->tracer->instances[WF_INSTANCE_MAIN], &listed);
	wf_vec_for_each(pid, &pids)
		if (thread_set_add(&listed, *pid) && wf_proc_is_alive(*pid))
			wf_vec_push(&newcomers, *pid);
	if (!newcomers.count)
		return NULL;
	wf_notes_add(&restriction->trace->warnings,
		     "under --only, a process that is moved into the cgroup is traced only after "
		     "its first moments");
	wf_vec_for_each(pid, &newcomers)
		WF_TRY(adopt(restriction, *pid));
	return trace_all_threads(restriction);
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct wf_restriction *restriction = (struct wf_restriction *)stage;

	if (restriction->target->cgroup && !restriction->clock->stop &&
	    progress->horizon >= restriction->next_listing) {
		restriction->next_listing = progress->horizon + LISTING_INTERVAL;
		WF_TRY(adopt_newcomers(restriction));
	}
	if (!restriction->new_workers.count || !progress->caught_up)
		return NULL;

	struct wf_error *error = trace_all_threads(restriction);

	wf_notes_add(&restriction->trace->warnings,
		     "under --only, a worker that the kernel starts for the target, as for "
		     "io_uring, is %s%s",
		     error ? "not traced: " : "traced only after its first moments",
		     error ? error->message : "");
	wf_error_free(error);
	restriction->new_workers.count = 0;
	return NULL;
}

/* Unlike a thread's ancestors in /proc, the kernel's list still has the target's orphans. */
static bool is_listed(struct wf_thread_filter *filter, int32_t tid, uint64_t since)
{
	struct wf_restriction *restriction =
		(void *)((char *)filter - offsetof(struct wf_restriction, filter));

	if (restriction->listed_at <= since) {
		restriction->listed_at = wf_clock_now(restriction->clock);
		thread_set_free(&restriction->listed);
		read_list(&restriction->tracer->instances[WF_INSTANCE_MAIN], &restriction->listed);
	}
	return wf_table_get(&restriction->listed.tids, &tid);
}

struct wf_error *wf_restrict_to_target(struct wf_restriction *restriction)
{
	char tid[16];

	restriction->stage = (struct wf_stage){ .take = take,
						.take_run = wf_stage_pass_run,
						.advance = advance };
	restriction->filter.passes = is_listed;
	WF_TRY(wf_tracer_restrict(restriction->tracer));
	if (!restriction->target->command_tid)
		return trace_running_process(restriction);
	snprintf(tid, sizeof(tid), "%d", restriction->target->command_tid);
	return wf_tracer_write(restriction->tracer, LIST_FILE, tid);
}

void wf_restriction_free(struct wf_restriction *restriction)
{
	wf_pids_free(&restriction->new_workers);
	thread_set_free(&restriction->listed);
}
