#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "inspect.h"
#include "subject.h"

/* Short, since other processes may start and end meanwhile. */
#define PATIENCE (20 * WF_MS)

struct folders {
	int working, root;
};

static int open_of(int32_t pid, const char *file, int flags)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return open(path, flags | O_CLOEXEC);
}

static bool read_cmdline(const struct wf_perf_exec *exec, struct wf_argv *argv)
{
	WF_SCOPED(wf_drop_fd) int fd = open_of(exec->pid, "cmdline", O_RDONLY);
	char text[WF_ARGV_SIZE + 1];
	ssize_t size = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, text, sizeof(text)));

	return size > 0 && wf_argv_from_cmdline(exec, wf_cursor_over(text, size), argv);
}

static bool look_up(const struct folders *folders, const char *path, struct stat *status)
{
	return fstatat(path[0] == '/' ? folders->root : folders->working, path + strspn(path, "/"),
		       status, AT_NO_AUTOMOUNT) == 0;
}

/* As mkstemp() makes them. Their random names would only split what belongs together. */
static bool is_temporary(const struct folders *folders, const char *path, mode_t mode)
{
	if (path[0] != '/' || (mode & (S_IRWXG | S_IRWXO)))
		return false;

	WF_SCOPED(wf_drop_memory)
	char *folder = wf_format("%.*s.", (int)(basename(path) - path), path);
	struct stat status;

	return folder && look_up(folders, folder, &status) && (status.st_mode & S_ISVTX);
}

static bool is_lasting_file(void *folders, const char *path)
{
	struct stat status;

	return look_up(folders, path, &status) && S_ISREG(status.st_mode) &&
	       !is_temporary(folders, path, status.st_mode);
}

static void inspect(struct wf_chore *chore)
{
	struct wf_inspection *inspection = (struct wf_inspection *)chore;
	struct wf_argv *argv = &inspection->argv;
	struct wf_perf_exec exec;

	if (!wf_perf_parse_exec((const void *)inspection->record, &exec))
		return;
	inspection->has_argv = wf_argv_from_stack(&exec, argv);
	inspection->used_cmdline = !inspection->has_argv || argv->is_cut;
	if (inspection->used_cmdline)
		inspection->has_argv = read_cmdline(&exec, argv);

	/* Once these are open, the process may end. */
	WF_SCOPED(wf_drop_fd) int working = open_of(exec.pid, "cwd", O_PATH);
	WF_SCOPED(wf_drop_fd) int root = open_of(exec.pid, "root", O_PATH);

	inspection->time = wf_clock_now(&inspection->clock);
	if (inspection->has_argv && working >= 0 && root >= 0)
		inspection->subject = wf_choose_subject(
			argv, exec.file,
			(struct wf_file_test){ is_lasting_file,
					       &(struct folders){ working, root } });
}

static void discard(struct wf_chore *chore)
{
	free(chore);
}

static void inspect_self(struct wf_chore *chore)
{
	WF_SCOPED(wf_drop_fd) int root = open_of(getpid(), "root", O_PATH);

	is_lasting_file(&(struct folders){ root, root }, "/proc/self/cmdline");
}

void wf_inspect_rehearse(void)
{
	struct wf_chore *chore = malloc(sizeof(*chore));

	if (!chore)
		return;
	*chore = (struct wf_chore){ inspect_self, discard, (uint64_t)getpid(), PATIENCE };
	if (wf_chore_run(chore))
		discard(chore);
}

struct wf_inspection *wf_inspect_exec(const struct perf_event_header *record, int32_t pid,
				      uint64_t clock_offset)
{
	/* Zeroing all of it would be a good part of the cost. */
	struct wf_inspection *inspection = malloc(sizeof(*inspection) + record->size);

	if (!inspection)
		return NULL;
	memset(inspection, 0, offsetof(struct wf_inspection, argv));
	inspection->chore = (struct wf_chore){ inspect, discard, (uint64_t)pid, PATIENCE };
	inspection->clock.offset = clock_offset;
	memcpy(inspection->record, record, record->size);
	return wf_chore_run(&inspection->chore) ? inspection : NULL;
}
