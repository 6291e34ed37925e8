#include "snapshot.h"
#include "thread_set.h"

#define THREADS_BETWEEN_DRAINS 128

static wf_name cgroup_of(const struct wf_snapshot *snapshot, int32_t pid)
{
	const struct wf_hierarchy *hierarchy = snapshot->target->hierarchy;
	struct wf_cgroup_text cgroup;

	return hierarchy && wf_proc_cgroup(hierarchy, pid, &cgroup)
		       ? wf_trace_name(snapshot->trace, cgroup.path)
		       : 0;
}

static void describe_thread(const struct wf_snapshot *snapshot, int32_t pid, int32_t tid,
			    bool is_target)
{
	struct wf_pipeline *pipeline = snapshot->pipeline;
	struct wf_trace *trace = snapshot->trace;
	struct wf_proc_thread thread;

	if (!wf_proc_thread(pid, tid, &thread) || thread.state == 'Z' || thread.state == 'X')
		return;

	struct wf_event event = { .type = WF_EVENT_THREAD,
				  .tid = tid,
				  .other = pid,
				  .name = wf_trace_name(trace, thread.name),
				  .other_name = thread.kernel ? 0 : cgroup_of(snapshot, tid),
				  .flags = thread.kernel ? WF_FLAG_KERNEL_THREAD : 0 };

	wf_pipeline_add_at_start(pipeline, event);
	if (is_target)
		wf_pipeline_add_at_start(pipeline,
					 (struct wf_event){ .type = WF_EVENT_TARGET, .tid = tid });
	/* Stamped after the reading, so that any switch in between is known to outdate it. */
	event.detail = thread.state;
	event.stack = thread.state == 'R' ? 0
					  : wf_proc_stack(pid, tid, &thread,
							  wf_pipeline_symbols(pipeline), trace);
	wf_pipeline_annotate(pipeline, event);
	if (snapshot->sleepers && thread.state != 'R' && !thread.kernel && pid != getpid() &&
	    tid != snapshot->target->command_tid)
		wf_vec_push(snapshot->sleepers,
			    (struct wf_unseen_sleeper){ pid, tid, thread.switches,
							.is_urgent = is_target });
}

static struct wf_error *describe_processes(const struct wf_snapshot *snapshot,
					   const struct wf_pids *pids, bool are_target,
					   struct thread_set *done)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };

	wf_vec_for_each(pid, pids) {
		tids.count = 0;
		wf_proc_threads(*pid, &tids);
		wf_vec_for_each(tid, &tids) {
			if (!thread_set_add(done, *tid))
				continue;
			describe_thread(snapshot, *pid, *tid, are_target);
			if (done->tids.count % THREADS_BETWEEN_DRAINS == 0)
				WF_TRY(wf_pipeline_drain(snapshot->pipeline));
		}
	}
	return wf_memory_check();
}

struct wf_error *wf_snapshot_take(const struct wf_snapshot *snapshot)
{
	struct wf_pipeline *pipeline = snapshot->pipeline;
	const struct wf_target *target = snapshot->target;
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };
	WF_SCOPED(thread_set_free) struct thread_set done = { 0 };
	int32_t pid = target->pid;

	wf_pipeline_add_at_start(pipeline, (struct wf_event){ .type = WF_EVENT_EDGE });
	if (target->command_tid)
		wf_pipeline_add_at_start(pipeline, (struct wf_event){ .type = WF_EVENT_TARGET,
								      .tid = target->command_tid,
								      .flags = WF_FLAG_FROM_EXEC });
	/* Without events to rename it, the command would keep the recorder's name. */
	if (target->command_tid && !snapshot->has_sched)
		thread_set_add(&done, target->command_tid);
	if (target->command_tid && target->only && wf_proc_is_ours())
		wf_pipeline_add_at_start(
			pipeline, (struct wf_event){ .type = WF_EVENT_CGROUP,
						     .tid = target->command_tid,
						     .other_name = cgroup_of(
							     snapshot, target->command->pid) });
	if (!target->command)
		wf_target_processes(target, &pids);
	if (target->cgroup && pids.count)
		pid = pids.items[0];
	if (pid) {
		/* Even if it has just ended, the views must not show everyone else instead. */
		wf_pipeline_add_at_start(pipeline,
					 (struct wf_event){ .type = WF_EVENT_TARGET, .tid = pid });
		WF_TRY(describe_processes(snapshot, &pids, true, &done));
	}
	if (target->only)
		return NULL;
	if (!target->kernel_ids) {
		wf_notes_add(
			&snapshot->trace->warnings,
			"recorded inside a pid namespace: thread ids are the host's, and threads "
			"that slept throughout are missing");
		return NULL;
	}
	pids.count = 0;
	wf_proc_processes(&pids);
	return describe_processes(snapshot, &pids, false, &done);
}

void wf_snapshot_command(struct wf_pipeline *pipeline, struct wf_trace *trace,
			 const struct wf_target *target)
{
	int32_t pid = target->command->pid, tid = target->command_tid;
	struct wf_proc_thread process;

	if (wf_proc_is_ours() && wf_proc_thread(pid, pid, &process))
		wf_pipeline_annotate(
			pipeline, (struct wf_event){ .type = WF_EVENT_THREAD,
						     .tid = tid,
						     .other = tid,
						     .name = wf_trace_name(trace, process.name) });
	wf_pipeline_annotate(pipeline, (struct wf_event){ .type = WF_EVENT_TARGET, .tid = tid });
}
