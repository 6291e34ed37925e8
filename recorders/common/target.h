/* Who the recording is about: a command, a running process, a cgroup, or nobody in particular. */
#ifndef WF_COMMON_TARGET_H
#define WF_COMMON_TARGET_H

#include "recorders/proc/cgroups.h"
#include "recorders/proc/command.h"

struct wf_target {
	struct wf_command *command;	      /* or NULL */
	int32_t command_tid;		      /* as the kernel knows it */
	int32_t pid;			      /* or 0 */
	char *cgroup;			      /* or NULL */
	const struct wf_hierarchy *hierarchy; /* NULL if cgroups are not recorded */
	bool only;			      /* nothing else is traced */
	bool kernel_ids;		      /* /proc's thread ids are the trace's */
};

/* These append, with /proc's numbers. The target includes its descendants. */
void wf_target_processes(const struct wf_target *target, struct wf_pids *pids);
void wf_target_threads(const struct wf_target *target, struct wf_pids *tids);
/* The target's processes with --only, and otherwise all. */
void wf_target_traced_processes(const struct wf_target *target, struct wf_pids *pids);

#endif
