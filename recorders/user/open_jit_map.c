/* Finds a process's perf map, in its own /tmp and under its own pid. */
#include <fcntl.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#include "live_code.h"
#include "recorders/common/lineage.h"
#include "recorders/proc/chore.h"
#include "recorders/proc/procfs.h"

#define PATIENCE (100 * WF_MS)

struct opening {
	struct wf_chore chore;
	bool is_folder;
	char path[64];
	int fd;
};

static void open_path(struct wf_chore *chore)
{
	struct opening *opening = (struct opening *)chore;

	opening->fd = opening->is_folder ? open(opening->path, O_PATH | O_DIRECTORY | O_CLOEXEC)
					 : wf_open_regular(opening->path, O_NOFOLLOW);
}

static void discard_opening(struct wf_chore *chore)
{
	wf_drop_fd(&((struct opening *)chore)->fd);
	free(chore);
}

/* The way through a process's root can wait for that process's locks. */
static int open_patiently(int32_t pid, const char *path, bool is_folder)
{
	struct opening *opening = wf_alloc(1, sizeof(*opening));

	if (!opening)
		return -1;
	*opening = (struct opening){ { open_path, discard_opening, (uint64_t)pid, PATIENCE },
				     is_folder,
				     .fd = -1 };
	snprintf(opening->path, sizeof(opening->path), "%s", path);
	if (!wf_chore_run(&opening->chore))
		return -1;

	int fd = opening->fd;

	free(opening);
	return fd;
}

static bool is_of_target(const struct wf_target *target, int32_t pid)
{
	/* The recorder adopts its command's orphans. */
	int32_t founder = !target ? 0 : target->command ? getpid() : target->pid;

	return !founder || wf_lineage_includes((struct wf_lineage){ .founder = founder }, pid);
}

bool wf_live_find_jit_home(struct wf_code_provider *provider, struct wf_jit_home *home)
{
	struct wf_proc_program program;
	struct timespec real, boot;
	struct stat owner;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d", home->pid);
	if (stat(path, &owner) < 0 || !wf_proc_program(home->pid, home->pid, &program))
		return false;
	clock_gettime(CLOCK_REALTIME, &real);
	clock_gettime(CLOCK_BOOTTIME, &boot);
	home->started = real.tv_sec - boot.tv_sec + (time_t)(program.started / WF_SECOND);
	home->user = owner.st_uid;
	home->own_pid = wf_proc_own_pid(home->pid);
	home->is_target = is_of_target(((struct wf_live_code *)provider)->target, home->pid);
	snprintf(path, sizeof(path), "/proc/%d/root/tmp", home->pid);
	home->folder = open_patiently(home->pid, path, true);
	return true;
}

/* A file of an earlier process with this pid, or another user's, would give wrong names. */
static bool is_its_own(int fd, const struct wf_jit_home *home)
{
	struct stat map;

	return fstat(fd, &map) == 0 && (!map.st_uid || !home->user || map.st_uid == home->user) &&
	       map.st_mtime + 1 >= home->started;
}

int wf_live_open_jit_map(struct wf_code_provider *provider, const struct wf_jit_home *home)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d/perf-%d.map", home->folder, home->own_pid);

	int fd = open_patiently(home->pid, path, false);

	/* It may have changed its root since. */
	snprintf(path, sizeof(path), "/proc/%d/root/tmp/perf-%d.map", home->pid, home->own_pid);
	if (fd < 0)
		fd = open_patiently(home->pid, path, false);
	if (fd >= 0 && !is_its_own(fd, home))
		wf_drop_fd(&fd);
	return fd;
}
