#include "cgroup_path.h"

bool wf_cgroup_holds(const char *cgroup, const char *path)
{
	size_t length = strcmp(cgroup, "/") == 0 ? 0 : strlen(cgroup);

	return strncmp(path, cgroup, length) == 0 &&
	       (path[length] == '/' || (length && !path[length]));
}

char *wf_cgroup_path(const char *typed)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/cpu,cpuacct", "/sys/fs/cgroup/cpu",
					      "/sys/fs/cgroup/unified", "/sys/fs/cgroup" };
	size_t mount = 0;

	while (mount < WF_COUNT(mounts) && !wf_cgroup_holds(mounts[mount], typed))
		mount++;
	typed += mount < WF_COUNT(mounts) ? strlen(mounts[mount]) : 0;
	typed += strspn(typed, "/");

	size_t length = strlen(typed);

	while (length && typed[length - 1] == '/')
		length--;
	return wf_format("/%.*s", (int)length, typed);
}
