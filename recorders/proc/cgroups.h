/* What /proc and the cgroup file system say of the hierarchy that has the CPU controller. */
#ifndef WF_PROC_CGROUPS_H
#define WF_PROC_CGROUPS_H

#include <limits.h>

#include "procfs.h"

#define WF_UNIFIED_HIERARCHY 0

struct wf_hierarchy {
	int id;
	char mount[256]; /* empty if it is not mounted */
	char root[256];	 /* the cgroup that is mounted there */
};

struct wf_cgroup_text {
	char path[PATH_MAX];
};

/* False if the kernel has no cgroups, or none has been set up. */
bool wf_hierarchy_find(struct wf_hierarchy *hierarchy);
/* Outside the first cgroup namespace, /proc's paths are not those of the kernel's events. */
bool wf_proc_has_kernel_cgroup_paths(void);
bool wf_proc_cgroup(const struct wf_hierarchy *hierarchy, int32_t tid,
		    struct wf_cgroup_text *cgroup);
/* As wf_read_text(), for one of a cgroup's files. */
bool wf_cgroup_read(const struct wf_hierarchy *hierarchy, const char *cgroup, const char *file,
		    char *text, size_t size);
/* Appends those of the cgroups below it too, but not this process. False if there is none such. */
bool wf_cgroup_processes(const struct wf_hierarchy *hierarchy, const char *cgroup,
			 struct wf_pids *pids);

struct wf_times_list {
	uint64_t *items;
	size_t count, capacity;
};

/* Appends when the timer of each CPU quota that is in use will next fire. */
void wf_proc_quota_timers(struct wf_times_list *times);

/* With an `id` below 0, finds the hierarchy that has the CPU controller. It changes `text`. */
bool wf_parse_membership(char *text, int *id, struct wf_cgroup_text *cgroup);
void wf_parse_cgroup_mount(FILE *mounts, struct wf_hierarchy *hierarchy);
void wf_parse_quota_timers(FILE *list, struct wf_times_list *times);

#endif
