#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "procfs.h"

#define KERNEL_THREAD_FLAG 0x00200000 /* PF_KTHREAD */
#define FIELDS_FROM_PARENT_TO_FLAGS 4
#define INITIAL_PID_NAMESPACE_INODE 0xEFFFFFFCU
#define MAX_PROC_STACK 64

bool wf_read_text(char *text, size_t size, const char *path_format, ...)
{
	char path[128];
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
	char text[512];

	wf_read_text(text, sizeof(text), "/proc/%d/task/%d/stat", pid, tid);

	/* The name may hold anything, brackets too. */
	const char *name = strchr(text, '(');
	char *at = strrchr(text, ')');

	if (!name || !at || at < name || strlen(at) < strlen(") S "))
		return false;
	snprintf(thread->name, sizeof(thread->name), "%.*s", (int)(at - name - 1), name + 1);
	thread->state = at[2];
	thread->parent = (int32_t)strtol(at + 3, &at, 10);
	for (int i = 0; i < FIELDS_FROM_PARENT_TO_FLAGS; i++)
		strtol(at, &at, 10);
	thread->kernel = strtoul(at, NULL, 10) & KERNEL_THREAD_FLAG;

	/* Events have at most 15 bytes of a name, and not the work that /proc adds to a kworker's.
	 */
	if (thread->kernel && wf_starts_with(thread->name, "kworker/") &&
	    !wf_starts_with(thread->name, "kworker/R"))
		thread->name[strcspn(thread->name, "+-")] = '\0';
	thread->name[15] = '\0';
	return true;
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

/* Each line reads "[<0>] function+0x1c/0x40 [module]". */
wf_stack wf_proc_stack(int32_t pid, int32_t tid, struct wf_trace *trace)
{
	uint32_t locations[MAX_PROC_STACK];
	char text[8192], *rest = text;
	size_t depth = 0;
	wf_stack stack = 0;

	wf_read_text(text, sizeof(text), "/proc/%d/task/%d/stack", pid, tid);
	for (char *line; depth < MAX_PROC_STACK && (line = strsep(&rest, "\n"));) {
		char function[256], module[64] = "";

		if (sscanf(line, "%*s %255[^+]+%*s [%63[^]]", function, module) < 1 ||
		    wf_starts_with(function, "0x"))
			continue;

		struct wf_location location = { .function = wf_trace_name(trace, function),
						.module = wf_trace_name(trace, module) };

		locations[depth++] = wf_trace_location(trace, &location);
	}
	while (depth)
		stack = wf_trace_call(trace, stack, locations[--depth]);
	return stack;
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
