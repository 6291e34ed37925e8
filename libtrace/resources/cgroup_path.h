/* The paths of cgroups, as /proc/PID/cgroup has them. */
#ifndef WF_RESOURCES_CGROUP_PATH_H
#define WF_RESOURCES_CGROUP_PATH_H

#include <wakeflame/memory.h>

/* From any way that people write one, such as its folder in /sys/fs/cgroup. The caller frees it. */
char *wf_cgroup_path(const char *typed);
/* Whether `path` is that cgroup, or one below it. */
bool wf_cgroup_holds(const char *cgroup, const char *path);

/* Of the parent's path, which is the start of this one. 0 if the parent is the root. */
static inline size_t wf_cgroup_parent_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (size_t)(slash - path) : 0;
}

#endif
