/* Who the recording is about: a command, a running process, a cgroup, or nobody in particular. */
#ifndef WF_COMMON_TARGET_H
#define WF_COMMON_TARGET_H

#include "recorders/proc/cgroups.h"
#include "recorders/proc/command.h"

/* Under --only, it tells whether a thread that has slept from `since` is one of the traced. */
struct wf_thread_filter {
	bool (*passes)(struct wf_thread_filter *filter, int32_t tid, uint64_t since);
};

struct wf_target {
	struct wf_command *command;	      /* or NULL */
	int32_t command_tid;		      /* as the kernel knows it */
	int32_t pid;			      /* or 0 */
	char *cgroup;			      /* or NULL */
	const struct wf_hierarchy *hierarchy; /* NULL if cgroups are not recorded */
	struct wf_thread_filter *filter;      /* set with `only`, before tracing starts */
	bool only;			      /* nothing else is traced */
	bool kernel_ids;		      /* /proc's thread ids are the trace's */
};

/* These append, with /proc's numbers. The target includes its descendants. */
void wf_target_processes(const struct wf_target *target, struct wf_pids *pids);
void wf_target_threads(const struct wf_target *target, struct wf_pids *tids);
/* The target's processes with --only, and otherwise all. */
void wf_target_traced_processes(const struct wf_target *target, struct wf_pids *pids);
/* With --only, outsiders appear in the target's events, but their memory and files are private. */
bool wf_target_traces(const struct wf_target *target, int32_t tid, uint64_t since);
/* The process of a sleeping thread, or 0 if it has ended, is the recorder, or is not traced. */
int32_t wf_target_sleepers_process(const struct wf_target *target, int32_t tid, uint64_t since);

#endif
