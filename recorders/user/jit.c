/* Finds a process's perf map, in its own /tmp and under its own pid. */
#include <fcntl.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#include "../core/procfs.h"
#include "spaces.h"

/* A file of an earlier process with this pid, or another user's, would give wrong names. */
static bool is_its_own(int fd, const struct space *space)
{
	struct wf_proc_program program;
	struct timespec real, boot;
	struct stat map, owner;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", space->pid);
	clock_gettime(CLOCK_REALTIME, &real);
	clock_gettime(CLOCK_BOOTTIME, &boot);
	return fstat(fd, &map) == 0 && stat(path, &owner) == 0 &&
	       (!map.st_uid || !owner.st_uid || map.st_uid == owner.st_uid) &&
	       wf_proc_program(space->pid, space->pid, &program) &&
	       map.st_mtime + 1 >=
		       real.tv_sec - boot.tv_sec + (time_t)(program.started / WF_SECOND);
}

void wf_space_update_jit(const struct spaces *spaces, struct space *space)
{
	char path[64];

	if (!space->own_pid)
		space->own_pid = wf_proc_own_pid(space->pid);
	if (!space->jit_names && space == wf_spaces_find(spaces, space->pid, UINT64_MAX)) {
		snprintf(path, sizeof(path), "/proc/%d/root/tmp/perf-%d.map", space->pid,
			 space->own_pid);

		int fd = wf_open_regular(path, O_NOFOLLOW);

		if (fd >= 0 && is_its_own(fd, space))
			space->jit_names = wf_perf_map_new(fd);
		else
			wf_drop_fd(&fd);
	}
	if (space->jit_names && wf_perf_map_update(space->jit_names))
		space->jit_updates++;
}
