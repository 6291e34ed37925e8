#include "target.h"

void wf_target_processes(const struct wf_target *target, struct wf_pids *pids)
{
	if (target->command)
		wf_command_family(target->command, pids);
	else if (target->pid)
		wf_proc_family(target->pid, pids);
	else if (target->cgroup)
		wf_cgroup_processes(target->hierarchy, target->cgroup, pids);
}

void wf_target_threads(const struct wf_target *target, struct wf_pids *tids)
{
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };

	wf_target_processes(target, &pids);
	wf_vec_for_each(pid, &pids)
		wf_proc_threads(*pid, tids);
}

void wf_target_traced_processes(const struct wf_target *target, struct wf_pids *pids)
{
	if (target->only)
		wf_target_processes(target, pids);
	else
		wf_proc_processes(pids);
}

bool wf_target_traces(const struct wf_target *target, int32_t tid, uint64_t since)
{
	return !target->only || target->filter->passes(target->filter, tid, since);
}

int32_t wf_target_sleepers_process(const struct wf_target *target, int32_t tid, uint64_t since)
{
	int32_t pid = target->kernel_ids && wf_target_traces(target, tid, since)
			      ? wf_proc_process_of(tid)
			      : 0;

	return pid == getpid() ? 0 : pid;
}
