/*
 * A recording of a few events of our own. It shows our thread ids as the kernel knows them, how
 * its clock differs from ours, and whether stack triggers write into the instance.
 */
#include <fcntl.h>

#include "core.h"

#define RECORDER_MARK "wakeflame: recorder"
#define COMMAND_MARK "wakeflame: command"
/* A smaller difference is jitter between two ways of reading one clock, not a time namespace. */
#define SAME_CLOCK_TOLERANCE (20 * WF_MS)
#define NAP_US 1000
#define MAX_NAPS 20

struct probe {
	struct wf_capture *capture;
	int32_t recorder_tid;
	uint64_t mark_time;
	bool saw_switch, saw_stack, saw_user_stack;
};

static struct wf_error *observe(void *context, const struct wf_event *event)
{
	struct probe *probe = context;
	const char *text = wf_trace_text(&probe->capture->trace, event->other_name);

	probe->saw_switch |= event->type == WF_EVENT_SWITCH && event->tid == probe->recorder_tid;
	probe->saw_stack |= event->stack != 0;
	probe->saw_user_stack |= event->user_stack != 0;
	if (event->type == WF_EVENT_MARKER && strcmp(text, RECORDER_MARK) == 0) {
		probe->recorder_tid = event->tid;
		probe->mark_time = event->time;
	} else if (event->type == WF_EVENT_MARKER && strcmp(text, COMMAND_MARK) == 0) {
		probe->capture->command_tid = event->tid;
	}
	return NULL;
}

static struct wf_error *collect(struct probe *probe)
{
	WF_TRY(wf_capture_write_all(probe->capture, "tracing_on", "0"));
	wf_vec_for_each(reader, &probe->capture->readers) {
		wf_reader_restart(reader, (struct wf_event_sink){ observe, probe });
		for (bool more = true; more;)
			WF_TRY(wf_reader_next_page(reader, &more));
		WF_TRY(wf_pairing_expire(&reader->stream.pairing, UINT64_MAX));
	}
	return NULL;
}

static struct wf_error *learn_ids_and_clock(struct probe *probe)
{
	struct wf_capture *capture = probe->capture;
	struct wf_command *command = capture->options.command;
	WF_SCOPED(wf_drop_fd)
	int marker = tracefs_instance_file_open(capture->instances[INSTANCE_MAIN].handle,
						"trace_marker", O_WRONLY | O_CLOEXEC);

	WF_TRY(wf_capture_write_all(capture, "tracing_on", "1"));

	uint64_t before = wf_capture_now(capture);

	if (marker < 0 || write(marker, RECORDER_MARK, strlen(RECORDER_MARK)) < 0)
		return wf_fail(WF_ERR_OS, "cannot write to tracefs's trace_marker: %m");

	uint64_t after = wf_capture_now(capture);

	if (command)
		WF_TRY(wf_command_fork(command, marker, COMMAND_MARK));
	WF_TRY(collect(probe));
	if (!probe->recorder_tid || (command && !capture->command_tid))
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "the kernel's ring buffer did not return a test event");
	if (probe->mark_time + SAME_CLOCK_TOLERANCE < before ||
	    probe->mark_time > after + SAME_CLOCK_TOLERANCE)
		capture->clock_offset = probe->mark_time - after;
	return NULL;
}

static struct wf_error *nap_until_switched(struct probe *probe)
{
	/* On an emulated machine, a short sleep can be over before it has begun. */
	for (int nap = 1; nap <= MAX_NAPS && !probe->saw_switch; nap++) {
		WF_TRY(wf_capture_write_all(probe->capture, "tracing_on", "1"));
		usleep(nap * NAP_US);
		WF_TRY(collect(probe));
	}
	return NULL;
}

static struct wf_error *try_trigger(struct probe *probe)
{
	struct wf_capture *capture = probe->capture;
	const struct wf_instance *instance = &capture->instances[INSTANCE_MAIN];
	/* On an old kernel these stacks land in someone else's buffer, so take only our own. */
	bool can_filter = tracefs_file_exists(instance->handle, "set_event_pid");
	char tid[16];

	snprintf(tid, sizeof(tid), "%d", probe->recorder_tid);
	WF_TRY(wf_events_load_format(capture, "sched", "sched_switch"));
	if (can_filter)
		WF_TRY(wf_instance_write(instance, "set_event_pid", tid));
	WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "enable", "1"));
	WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "trigger", "stacktrace"));
	WF_TRY(nap_until_switched(probe));
	if (!probe->saw_stack || !wf_capture_uses(capture, "sched"))
		WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "trigger",
					       "!stacktrace"));
	if (!wf_capture_uses(capture, "sched"))
		WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "enable", "0"));
	if (can_filter && tracefs_instance_file_clear(instance->handle, "set_event_pid") < 0)
		return wf_fail(WF_ERR_OS, "cannot clear tracefs's set_event_pid: %m");
	return NULL;
}

struct wf_error *wf_probe_kernel(struct wf_capture *capture)
{
	struct probe probe = { .capture = capture };

	WF_TRY(learn_ids_and_clock(&probe));
	capture->kernel_ids = wf_proc_has_kernel_ids() && probe.recorder_tid == getpid();
	WF_TRY(wf_user_stacks_open(capture));
	capture->stacks_by_option =
		capture->options.stacks == WF_STACKS_OPTION || capture->options.budget;
	if (capture->options.stacks != WF_STACKS_AUTO || capture->stacks_by_option)
		return NULL;
	/* No later kernel lacks the fix, and the probe would hold other tracers up. */
	if (wf_machine_has_linux(5, 17))
		return NULL;
	WF_TRY(try_trigger(&probe));
	capture->stacks_by_option = !probe.saw_stack;
	return NULL;
}

struct wf_error *wf_probe_user_stacks(struct wf_capture *capture)
{
	const struct wf_instance *instance = &capture->instances[INSTANCE_MAIN];
	struct probe probe = { .capture = capture, .recorder_tid = getpid() };
	char tid[16];

	snprintf(tid, sizeof(tid), "%d", probe.recorder_tid);
	WF_TRY(wf_events_load_format(capture, "sched", "sched_switch"));
	WF_TRY(wf_events_load_format(capture, "ftrace", "user_stack"));
	WF_TRY(wf_instance_write(instance, "set_event_pid", tid));
	WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "enable", "1"));
	WF_TRY(wf_instance_write(instance, "options/userstacktrace", "1"));
	capture->ftrace_takes_user_stacks = true;

	struct wf_error *error = nap_until_switched(&probe);

	capture->ftrace_takes_user_stacks = false;
	tracefs_instance_file_clear(instance->handle, "set_event_pid");
	if (!error && probe.saw_user_stack)
		return NULL;
	wf_error_free(error);
	WF_TRY(wf_instance_write(instance, "options/userstacktrace", "0"));
	return wf_fail(WF_ERR_UNSUPPORTED, "this kernel's ftrace gives none; it needs "
					   "CONFIG_USER_STACKTRACE_SUPPORT and Linux 5.10");
}
