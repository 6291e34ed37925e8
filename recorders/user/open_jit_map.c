/* Finds a process's perf map, in its own /tmp and under its own pid. */
#include <fcntl.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#include "live_code.h"
#include "recorders/proc/errand.h"
#include "recorders/proc/procfs.h"

#define PATIENCE (100 * WF_MS)

struct opening {
	struct wf_errand errand;
	char path[64];
	int fd;
};

static void open_path(struct wf_errand *errand)
{
	struct opening *opening = (struct opening *)errand;

	opening->fd = wf_open_regular(opening->path, O_NOFOLLOW);
}

static void discard_opening(struct wf_errand *errand)
{
	wf_drop_fd(&((struct opening *)errand)->fd);
	free(errand);
}

/* The way through a process's root can wait for that process's locks. */
static int open_map(int32_t pid, int32_t own_pid)
{
	struct opening *opening = wf_alloc(1, sizeof(*opening));

	if (!opening)
		return -1;
	*opening = (struct opening){ { open_path, discard_opening, (uint64_t)pid, PATIENCE },
				     .fd = -1 };
	snprintf(opening->path, sizeof(opening->path), "/proc/%d/root/tmp/perf-%d.map", pid,
		 own_pid);
	if (!wf_errand_run(&opening->errand))
		return -1;

	int fd = opening->fd;

	free(opening);
	return fd;
}

/* A file of an earlier process with this pid, or another user's, would give wrong names. */
static bool is_its_own(int fd, int32_t pid)
{
	struct wf_proc_program program;
	struct timespec real, boot;
	struct stat map, owner;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	clock_gettime(CLOCK_REALTIME, &real);
	clock_gettime(CLOCK_BOOTTIME, &boot);
	return fstat(fd, &map) == 0 && stat(path, &owner) == 0 &&
	       (!map.st_uid || !owner.st_uid || map.st_uid == owner.st_uid) &&
	       wf_proc_program(pid, pid, &program) &&
	       map.st_mtime + 1 >=
		       real.tv_sec - boot.tv_sec + (time_t)(program.started / WF_SECOND);
}

int wf_live_open_jit_map(struct wf_code_provider *provider, int32_t pid, int32_t own_pid)
{
	int fd = open_map(pid, own_pid);

	if (fd >= 0 && !is_its_own(fd, pid))
		wf_drop_fd(&fd);
	return fd;
}
