/* Finds a process's perf map, in its own /tmp and under its own pid. */
#include <fcntl.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#include "recorders/core/errand.h"
#include "recorders/core/procfs.h"
#include "spaces.h"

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
static int open_map(const struct space *space)
{
	struct opening *opening = wf_alloc(1, sizeof(*opening));

	if (!opening)
		return -1;
	*opening = (struct opening){ { open_path, discard_opening, (uint64_t)space->pid, PATIENCE },
				     .fd = -1 };
	snprintf(opening->path, sizeof(opening->path), "/proc/%d/root/tmp/perf-%d.map", space->pid,
		 space->own_pid);
	if (!wf_errand_run(&opening->errand))
		return -1;

	int fd = opening->fd;

	free(opening);
	return fd;
}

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
	if (!space->own_pid)
		space->own_pid = wf_proc_own_pid(space->pid);
	if (!space->jit_names && space == wf_spaces_find(spaces, space->pid, UINT64_MAX)) {
		int fd = open_map(space);

		if (fd >= 0 && is_its_own(fd, space))
			space->jit_names = wf_perf_map_new(fd);
		else
			wf_drop_fd(&fd);
	}
	if (space->jit_names && wf_perf_map_update(space->jit_names))
		space->jit_updates++;
}
