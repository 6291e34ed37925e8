#include <fcntl.h>

#include "probe.h"

#define RECORDER_MARK "wakeflame: recorder"
#define COMMAND_MARK "wakeflame: command"
/* A smaller difference is jitter between two ways of reading one clock, not a time namespace. */
#define SAME_CLOCK_TOLERANCE (20 * WF_MS)
#define NAP_US 1000
#define MAX_NAPS 20

struct probe {
	struct wf_tracer *tracer;
	struct wf_trace *trace;
	int32_t recorder_tid, command_tid;
	uint64_t mark_time;
	bool saw_switch, saw_stack, saw_user_stack;
};

static struct wf_error *observe(void *context, const struct wf_event *event)
{
	struct probe *probe = context;
	const char *text = wf_trace_text(probe->trace, event->other_name);

	probe->saw_switch |= event->type == WF_EVENT_SWITCH && event->tid == probe->recorder_tid;
	probe->saw_stack |= event->stack != 0;
	probe->saw_user_stack |= event->user_stack != 0;
	if (event->type == WF_EVENT_MARKER && strcmp(text, RECORDER_MARK) == 0) {
		probe->recorder_tid = event->tid;
		probe->mark_time = event->time;
	} else if (event->type == WF_EVENT_MARKER && strcmp(text, COMMAND_MARK) == 0) {
		probe->command_tid = event->tid;
	}
	return NULL;
}

static struct wf_error *read_buffer(struct probe *probe, const struct wf_cpu_buffer *buffer)
{
	WF_SCOPED(wf_ftrace_stream_free)
	struct wf_ftrace_stream stream =
		wf_tracer_stream(probe->tracer, buffer, (struct wf_event_sink){ observe, probe });
	WF_SCOPED(wf_drop_memory) void *page = wf_alloc(1, wf_ftrace_page_size(stream.ftrace));

	if (!page)
		return wf_memory_check();
	for (size_t size;;) {
		WF_TRY(wf_cpu_buffer_read(buffer, page, &size));
		if (!size)
			return wf_pairing_expire(&stream.pairing, UINT64_MAX);
		WF_TRY(wf_tracer_decode(&stream, page, size, &probe->trace->warnings));
	}
}

static struct wf_error *collect(struct probe *probe)
{
	WF_TRY(wf_tracer_write(probe->tracer, "tracing_on", "0"));
	wf_vec_for_each(buffer, &probe->tracer->buffers)
		WF_TRY(read_buffer(probe, buffer));
	return NULL;
}

struct wf_error *wf_probe_ids(struct wf_tracer *tracer, struct wf_trace *trace,
			      struct wf_command *command, struct wf_kernel_view *view)
{
	struct probe probe = { .tracer = tracer, .trace = trace };
	WF_SCOPED(wf_drop_fd)
	int marker = tracefs_instance_file_open(tracer->instances[WF_INSTANCE_MAIN].handle,
						"trace_marker", O_WRONLY | O_CLOEXEC);

	WF_TRY(wf_tracer_write(tracer, "tracing_on", "1"));

	uint64_t before = wf_monotonic_time();

	if (marker < 0 || write(marker, RECORDER_MARK, strlen(RECORDER_MARK)) < 0)
		return wf_fail(WF_ERR_OS, "cannot write to tracefs's trace_marker: %m");

	uint64_t after = wf_monotonic_time();

	if (command)
		WF_TRY(wf_command_fork(command, marker, COMMAND_MARK));
	WF_TRY(collect(&probe));
	if (!probe.recorder_tid || (command && !probe.command_tid))
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "the kernel's ring buffer did not return a test event");
	*view = (struct wf_kernel_view){ probe.recorder_tid, probe.command_tid, 0 };
	if (probe.mark_time + SAME_CLOCK_TOLERANCE < before ||
	    probe.mark_time > after + SAME_CLOCK_TOLERANCE)
		view->clock_offset = probe.mark_time - after;
	return NULL;
}

static struct wf_error *nap_until_switched(struct probe *probe)
{
	/* On an emulated machine, a short sleep can be over before it has begun. */
	for (int nap = 1; nap <= MAX_NAPS && !probe->saw_switch; nap++) {
		WF_TRY(wf_tracer_write(probe->tracer, "tracing_on", "1"));
		usleep(nap * NAP_US);
		WF_TRY(collect(probe));
	}
	return NULL;
}

static struct wf_error *try_trigger(struct probe *probe, bool keep_switches)
{
	struct wf_tracer *tracer = probe->tracer;
	const struct wf_instance *instance = &tracer->instances[WF_INSTANCE_MAIN];
	/* On an old kernel these stacks land in someone else's buffer, so take only our own. */
	bool can_filter = tracefs_file_exists(instance->handle, "set_event_pid");
	char tid[16];

	snprintf(tid, sizeof(tid), "%d", probe->recorder_tid);
	WF_TRY(wf_tracer_load_format(tracer, "sched", "sched_switch"));
	if (can_filter)
		WF_TRY(wf_instance_write(instance, "set_event_pid", tid));
	WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "enable", "1"));
	WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "trigger", "stacktrace"));
	WF_TRY(nap_until_switched(probe));
	if (!probe->saw_stack || !keep_switches)
		WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "trigger",
					       "!stacktrace"));
	if (!keep_switches)
		WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "enable", "0"));
	if (can_filter && tracefs_instance_file_clear(instance->handle, "set_event_pid") < 0)
		return wf_fail(WF_ERR_OS, "cannot clear tracefs's set_event_pid: %m");
	return NULL;
}

struct wf_error *wf_probe_triggers(struct wf_tracer *tracer, struct wf_trace *trace,
				   int32_t own_tid, bool keep_switches, bool *work)
{
	struct probe probe = { .tracer = tracer, .trace = trace, .recorder_tid = own_tid };

	/* No later kernel lacks the fix, and the probe would hold other tracers up. */
	*work = wf_machine_has_linux(5, 17);
	if (*work)
		return NULL;
	WF_TRY(try_trigger(&probe, keep_switches));
	*work = probe.saw_stack;
	return NULL;
}

struct wf_error *wf_probe_user_stacks(struct wf_tracer *tracer, struct wf_trace *trace)
{
	const struct wf_instance *instance = &tracer->instances[WF_INSTANCE_MAIN];
	struct probe probe = { .tracer = tracer, .trace = trace, .recorder_tid = getpid() };
	char tid[16];

	snprintf(tid, sizeof(tid), "%d", probe.recorder_tid);
	WF_TRY(wf_tracer_load_format(tracer, "sched", "sched_switch"));
	WF_TRY(wf_tracer_load_format(tracer, "ftrace", "user_stack"));
	WF_TRY(wf_instance_write(instance, "set_event_pid", tid));
	WF_TRY(wf_instance_write_event(instance, "sched", "sched_switch", "enable", "1"));
	WF_TRY(wf_instance_write(instance, "options/userstacktrace", "1"));
	tracer->takes_user_stacks = true;

	struct wf_error *error = nap_until_switched(&probe);

	tracer->takes_user_stacks = !error && probe.saw_user_stack;
	tracefs_instance_file_clear(instance->handle, "set_event_pid");
	if (tracer->takes_user_stacks)
		return NULL;
	wf_error_free(error);
	WF_TRY(wf_instance_write(instance, "options/userstacktrace", "0"));
	return wf_fail(WF_ERR_UNSUPPORTED, "this kernel's ftrace gives none; it needs "
					   "CONFIG_USER_STACKTRACE_SUPPORT and Linux 5.10");
}
