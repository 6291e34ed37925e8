/* Reads what has to wait for a process's mmap_lock or exec_update_lock. */
#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

#include "chore.h"
#include "kernel_symbols.h"
#include "libtrace/events/named_frame.h"
#include "procfs.h"

#define READ_SIZE 16384
#define PATIENCE (100 * WF_MS)
#define WCHAN_SUBJECT (UINT64_C(1) << 31)

struct reading {
	struct wf_chore chore;
	char path[64];
	int32_t tid; /* with `range`, for its memory instead of a file */
	struct iovec range;
	struct wf_buffer text;
};

void wf_read_whole(const char *path, struct wf_buffer *text)
{
	WF_SCOPED(wf_drop_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

	for (ssize_t got = 1;
	     fd >= 0 && got > 0 && wf_vec_reserve(text, text->count + READ_SIZE);) {
		got = TEMP_FAILURE_RETRY(read(fd, text->items + text->count, READ_SIZE));
		text->count += WF_MAX(got, 0);
	}
}

static void read_whole(struct wf_chore *chore)
{
	wf_read_whole(((struct reading *)chore)->path, &((struct reading *)chore)->text);
}

static void read_memory(struct wf_chore *chore)
{
	struct reading *reading = (struct reading *)chore;
	struct wf_buffer *bytes = &reading->text;

	if (!wf_vec_reserve(bytes, reading->range.iov_len))
		return;

	ssize_t got = process_vm_readv(reading->tid,
				       &(struct iovec){ bytes->items, reading->range.iov_len }, 1,
				       &reading->range, 1, 0);

	bytes->count = WF_MAX(got, 0);
}

static void discard(struct wf_chore *chore)
{
	wf_buffer_free(&((struct reading *)chore)->text);
	free(chore);
}

static bool run(struct reading wanted, struct wf_buffer *result)
{
	struct reading *reading = wf_alloc(1, sizeof(*reading));

	wf_buffer_free(result);
	if (!reading)
		return false;
	*reading = wanted;
	if (!wf_chore_run(&reading->chore))
		return false;
	*result = reading->text;
	free(reading);
	return result->count;
}

static struct reading file_reading(int32_t pid, int32_t tid, const char *file)
{
	/* Few things block wchan, so it is worth a try even when the other files hang. */
	uint64_t subject = (uint64_t)pid | (strcmp(file, "wchan") ? 0 : WCHAN_SUBJECT);
	struct reading reading = { .chore = { read_whole, discard, subject, PATIENCE } };

	snprintf(reading.path, sizeof(reading.path), "/proc/%d/task/%d/%s", pid, tid, file);
	return reading;
}

/* Replaces `text` by the file's, with a NUL after it. False if there is none. */
static bool read_locked(int32_t pid, int32_t tid, const char *file, struct wf_buffer *text)
{
	return run(file_reading(pid, tid, file), text) && wf_vec_push(text, '\0');
}

/* A kernel thread has no program whose locks could be held, and most threads are the kernel's. */
static bool read_stack(int32_t pid, int32_t tid, bool is_kernel, struct wf_buffer *text)
{
	if (!is_kernel)
		return read_locked(pid, tid, "stack", text);

	struct reading reading = file_reading(pid, tid, "stack");

	read_whole(&reading.chore);
	*text = reading.text;
	return text->count && wf_vec_push(text, '\0');
}

bool wf_proc_memory(int32_t pid, int32_t tid, uint64_t address, size_t size,
		    struct wf_buffer *bytes)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
	struct iovec range = { (void *)(uintptr_t)address, size };

	return run((struct reading){ { read_memory, discard, (uint64_t)pid, PATIENCE },
				     .tid = tid,
				     .range = range },
		   bytes);
}

bool wf_proc_call(int32_t pid, int32_t tid, struct wf_proc_call *call)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer text = { 0 };

	return read_locked(pid, tid, "syscall", &text) &&
	       wf_parse_call((const char *)text.items, call);
}

bool wf_proc_command_line(int32_t pid, struct wf_buffer *words)
{
	return read_locked(pid, pid, "cmdline", words);
}

bool wf_proc_is_stuck(int32_t pid)
{
	return wf_chore_is_stuck((uint64_t)pid);
}

bool wf_proc_program(int32_t pid, int32_t tid, struct wf_proc_program *program)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer text = { 0 };

	return read_locked(pid, tid, "stat", &text) &&
	       wf_parse_program((const char *)text.items, program);
}

wf_stack wf_proc_stack(int32_t pid, int32_t tid, const struct wf_proc_thread *thread,
		       struct wf_kernel_symbols *symbols, struct wf_trace *trace)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer text = { 0 };

	if (read_stack(pid, tid, thread->kernel, &text)) {
		wf_stack stack = wf_parse_stack((char *)text.items, trace);

		/* The frames that remain tell the kind of an interruptible wait. */
		return thread->state == 'D' ? wf_kernel_symbols_add_callee(symbols, trace, stack,
									   (char *)text.items)
					    : stack;
	}
	if (!wf_proc_is_stuck(pid) || !read_locked(pid, tid, "wchan", &text) || *text.items <= '0')
		return 0;
	return wf_call_by_name(trace, wf_call_by_name(trace, 0, WF_TRUNCATED), (char *)text.items);
}

/* A leader that has exited has no mappings, but its other threads do. */
static int32_t living_thread(int32_t pid, const struct wf_proc_thread *leader)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };

	if (leader->state == 'Z')
		wf_proc_threads(pid, &tids);
	return tids.count > 1 ? tids.items[1] : pid;
}

static bool has_program(int32_t pid, int32_t tid)
{
	struct wf_proc_program program;

	return wf_proc_program(pid, tid, &program) && program.is_loaded;
}

bool wf_proc_mappings(int32_t pid, struct wf_buffer *text, struct wf_proc_thread *process)
{
	if (!wf_proc_thread(pid, pid, process) || process->kernel)
		return false;

	int32_t tid = living_thread(pid, process);

	return has_program(pid, tid) && read_locked(pid, tid, "maps", text) &&
	       has_program(pid, tid);
}
