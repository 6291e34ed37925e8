#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "procfs.h"

#define INITIAL_PID_NAMESPACE_INODE 0xEFFFFFFCU

bool wf_read_text(char *text, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);

	WF_SCOPED(wf_drop_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, text, size - 1));

	text[length > 0 ? length - (text[length - 1] == '\n') : 0] = '\0';
	return length >= 0;
}

void wf_pids_free(struct wf_pids *pids)
{
	wf_vec_free(pids);
}

static void list_numbers(const char *path, struct wf_pids *numbers)
{
	DIR *directory = opendir(path);

	if (!directory)
		return;
	for (struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
			wf_vec_push(numbers, (int32_t)strtol(entry->d_name, NULL, 10));
	closedir(directory);
}

void wf_proc_processes(struct wf_pids *pids)
{
	list_numbers("/proc", pids);
}

void wf_proc_threads(int32_t pid, struct wf_pids *tids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	list_numbers(path, tids);
}

bool wf_proc_thread(int32_t pid, int32_t tid, struct wf_proc_thread *thread)
{
	char text[8192];

	/* Unlike stat, this file takes none of the process's locks. */
	wf_read_text(text, sizeof(text), "/proc/%d/task/%d/status", pid, tid);
	return wf_parse_thread(text, thread);
}

struct child {
	int32_t pid, parent;
};

void wf_proc_family(int32_t ancestor, struct wf_pids *pids)
{
	WF_SCOPED(wf_pids_free) struct wf_pids all = { 0 };
	WF_VEC(struct child) children = { 0 };
	struct wf_proc_thread leader;
	size_t next = pids->count;

	wf_proc_processes(&all);
	wf_vec_for_each(pid, &all)
		if (*pid != ancestor && wf_proc_thread(*pid, *pid, &leader))
			wf_vec_push(&children, (struct child){ *pid, leader.parent });
	for (wf_vec_push(pids, ancestor); next < pids->count; next++)
		wf_vec_for_each(child, &children)
			if (child->parent == pids->items[next])
				wf_vec_push(pids, child->pid);
	wf_vec_free(&children);
}

int32_t wf_proc_process_of(int32_t tid)
{
	char text[512];

	wf_read_text(text, sizeof(text), "/proc/%d/status", tid);

	const char *line = strstr(text, "\nTgid:");

	return line ? (int32_t)strtol(line + strlen("\nTgid:"), NULL, 10) : 0;
}

bool wf_proc_is_alive(int32_t pid)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };
	struct wf_proc_thread leader;

	if (!wf_proc_thread(pid, pid, &leader))
		return false;
	if (leader.state != 'Z' && leader.state != 'X')
		return true;
	/* A leader may exit before its other threads. */
	wf_proc_threads(pid, &tids);
	return tids.count > 1;
}

bool wf_proc_has_kernel_ids(void)
{
	struct stat status;

	/* A kernel without namespaces has no such file. */
	return stat("/proc/self/ns/pid", &status) < 0
		       ? access("/proc/self/stat", F_OK) == 0
		       : status.st_ino == INITIAL_PID_NAMESPACE_INODE;
}

bool wf_proc_may_trace_all(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[0].effective & CAP_TO_MASK(CAP_SYS_PTRACE));
}

bool wf_proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

int32_t wf_proc_own_pid(int32_t pid)
{
	char text[4096];

	wf_read_text(text, sizeof(text), "/proc/%d/status", pid);

	char *at = strstr(text, "\nNSpid:");

	for (at = at ? at + strlen("\nNSpid:") : ""; *at == '\t';)
		pid = (int32_t)strtol(at, &at, 10);
	return pid;
}
