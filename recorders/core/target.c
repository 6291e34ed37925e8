/* Who the recording is about, and what the threads that already exist are doing. */
#include "core.h"

/* A thread made while we list its siblings may have escaped, so the list is made again. */
#define MAX_LISTINGS 10
#define THREADS_BETWEEN_DRAINS 128

struct listed_thread {
	int32_t key;
};

struct thread_set {
	WF_TABLE(struct listed_thread) tids;
};

static void free_set(struct thread_set *set)
{
	wf_table_free(&set->tids);
}

static void list_target(const struct wf_capture *capture, struct wf_pids *pids)
{
	if (capture->options.command)
		wf_command_family(capture->options.command, pids);
	else if (capture->options.pid)
		wf_proc_family(capture->options.pid, pids);
}

void wf_capture_processes(const struct wf_capture *capture, struct wf_pids *pids)
{
	if (capture->options.only)
		list_target(capture, pids);
	else
		wf_proc_processes(pids);
}

void wf_target_mark_again(struct wf_capture *capture)
{
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };

	if (capture->kernel_ids)
		list_target(capture, &pids);
	wf_vec_for_each(pid, &pids)
		wf_proc_threads(*pid, &tids);
	wf_vec_for_each(tid, &tids)
		wf_capture_annotate(capture,
				    (struct wf_event){ .type = WF_EVENT_TARGET, .tid = *tid });
}

void wf_capture_note_survivors(struct wf_capture *capture)
{
	struct wf_survivors survivors = wf_command_survivors(capture->options.command);

	if (survivors.count)
		wf_notes_add(&capture->trace.warnings,
			     "the recording ended with the command, though %zu of its processes "
			     "still ran: %s",
			     survivors.count, survivors.list);
}

static struct wf_error *trace_thread(struct wf_capture *capture, int32_t tid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", tid);
	return wf_capture_write_all(capture, "set_event_pid", text);
}

static struct wf_error *trace_new_threads(struct wf_capture *capture, struct thread_set *traced)
{
	WF_SCOPED(wf_pids_free) struct wf_pids family = { 0 };
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };
	/* Each write waits for a grace period, so many tids go into one. */
	char batch[1024];
	size_t length = 0;

	wf_proc_family(capture->options.pid, &family);
	wf_vec_for_each(pid, &family)
		wf_proc_threads(*pid, &tids);
	wf_vec_for_each(tid, &tids) {
		if (wf_table_get(&traced->tids, tid) || !wf_table_put(&traced->tids, tid))
			continue;
		length += sprintf(batch + length, "%d ", *tid);
		if (length + 16 > sizeof(batch)) {
			WF_TRY(wf_capture_write_all(capture, "set_event_pid", batch));
			length = 0;
		}
	}
	return length ? wf_capture_write_all(capture, "set_event_pid", batch) : wf_memory_check();
}

struct wf_error *wf_target_restrict(struct wf_capture *capture)
{
	WF_SCOPED(free_set) struct thread_set traced = { 0 };

	if (!tracefs_file_exists(capture->instances[INSTANCE_MAIN].handle, "options/event-fork"))
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "--only needs tracefs's event-fork option, which came "
			       "in Linux 4.7; record without --only");
	WF_TRY(wf_capture_write_all(capture, "options/event-fork", "1"));
	wf_trace_set_number(&capture->trace, "target_only", 1);
	if (capture->command_tid)
		return trace_thread(capture, capture->command_tid);
	for (size_t listing = 0, known = SIZE_MAX;
	     listing < MAX_LISTINGS && known != traced.tids.count; listing++) {
		known = traced.tids.count;
		WF_TRY(trace_new_threads(capture, &traced));
	}
	/* An empty list would mean every thread. */
	if (!traced.tids.count)
		return wf_fail(WF_ERR_OS, "process %d has ended", capture->options.pid);
	return NULL;
}

static void add_at_start(struct wf_capture *capture, struct wf_event event)
{
	event.time = capture->start_time;
	event.cpu = WF_NO_CPU;
	wf_capture_store(capture, LANE_AT_START, &event);
}

static void describe_thread(struct wf_capture *capture, int32_t pid, int32_t tid, bool is_target)
{
	struct wf_proc_thread thread;

	if (!wf_proc_thread(pid, tid, &thread) || thread.state == 'Z' || thread.state == 'X')
		return;

	struct wf_event event = { .type = WF_EVENT_THREAD,
				  .tid = tid,
				  .other = pid,
				  .name = wf_trace_name(&capture->trace, thread.name),
				  .flags = thread.kernel ? WF_FLAG_KERNEL_THREAD : 0 };

	add_at_start(capture, event);
	if (is_target)
		add_at_start(capture, (struct wf_event){ .type = WF_EVENT_TARGET, .tid = tid });
	/* Stamped after the reading, so that any switch in between is known to outdate it. */
	event.detail = thread.state;
	event.stack = thread.state == 'R' ? 0 : wf_proc_stack(pid, tid, &capture->trace);
	wf_capture_annotate(capture, event);
}

struct wf_error *wf_capture_release_command(struct wf_capture *capture)
{
	struct wf_command *command = capture->options.command;
	struct wf_proc_thread process;
	int32_t tid = capture->command_tid;

	WF_TRY(wf_command_release(command));
	if (wf_capture_uses(capture, "sched"))
		return NULL;
	/* No event will tell of its exec. */
	if (wf_proc_is_ours() && wf_proc_thread(command->pid, command->pid, &process))
		wf_capture_annotate(
			capture,
			(struct wf_event){ .type = WF_EVENT_THREAD,
					   .tid = tid,
					   .other = tid,
					   .name = wf_trace_name(&capture->trace, process.name) });
	wf_capture_annotate(capture, (struct wf_event){ .type = WF_EVENT_TARGET, .tid = tid });
	return NULL;
}

static struct wf_error *describe_processes(struct wf_capture *capture, const struct wf_pids *pids,
					   bool are_target, struct thread_set *done)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };

	wf_vec_for_each(pid, pids) {
		tids.count = 0;
		wf_proc_threads(*pid, &tids);
		wf_vec_for_each(tid, &tids) {
			if (wf_table_get(&done->tids, tid) || !wf_table_put(&done->tids, tid))
				continue;
			describe_thread(capture, *pid, *tid, are_target);
			if (done->tids.count % THREADS_BETWEEN_DRAINS == 0)
				WF_TRY(wf_drain_buffers(capture));
		}
	}
	return wf_memory_check();
}

struct wf_error *wf_target_snapshot(struct wf_capture *capture)
{
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };
	WF_SCOPED(free_set) struct thread_set done = { 0 };
	int32_t pid = capture->options.pid;

	add_at_start(capture, (struct wf_event){ .type = WF_EVENT_EDGE });
	if (capture->command_tid)
		add_at_start(capture, (struct wf_event){ .type = WF_EVENT_TARGET,
							 .tid = capture->command_tid,
							 .flags = WF_FLAG_FROM_EXEC });
	/* Without events to rename it, the command would keep the recorder's name. */
	if (capture->command_tid && !wf_capture_uses(capture, "sched"))
		wf_table_put(&done.tids, &capture->command_tid);
	if (pid) {
		/* Even if it has just ended, the views must not show everyone else instead. */
		add_at_start(capture, (struct wf_event){ .type = WF_EVENT_TARGET, .tid = pid });
		wf_proc_family(pid, &pids);
		WF_TRY(describe_processes(capture, &pids, true, &done));
	}
	if (capture->options.only)
		return NULL;
	if (!capture->kernel_ids) {
		wf_notes_add(
			&capture->trace.warnings,
			"recorded inside a pid namespace: thread ids are the host's, and threads "
			"that slept throughout are missing");
		return NULL;
	}
	pids.count = 0;
	wf_proc_processes(&pids);
	return describe_processes(capture, &pids, false, &done);
}
