/* Enables tracepoints, with or without stacks. */
#include <errno.h>

#include "core.h"

#define TURN_FOR_OTHERS_US 1000

static struct tracefs_instance *main_handle(const struct wf_capture *capture)
{
	return capture->instances[INSTANCE_MAIN].handle;
}

bool wf_capture_has_event(const struct wf_capture *capture, const char *system, const char *event)
{
	return tracefs_event_file_exists(main_handle(capture), system, event, "enable");
}

struct wf_error *wf_events_load_format(struct wf_capture *capture, const char *system,
				       const char *event)
{
	int size;
	/* Not every kernel repeats the ftrace system's formats in its instances. */
	WF_SCOPED(wf_drop_memory)
	char *text = tracefs_event_file_read(NULL, system, event, "format", &size);

	if (!text)
		return wf_fail(WF_ERR_OS, "cannot read the format of %s:%s: %m", system, event);
	return wf_ftrace_add_format(capture->ftrace, system, text, size);
}

struct wf_error *wf_events_open_decoder(struct wf_capture *capture)
{
	int size;
	WF_SCOPED(wf_drop_memory)
	char *header =
		tracefs_instance_file_read(main_handle(capture), "events/header_page", &size);

	if (!header)
		return wf_fail(WF_ERR_OS,
			       "cannot read tracefs's events/header_page: %m; the kernel "
			       "needs CONFIG_EVENT_TRACING");
	capture->ftrace = wf_ftrace_new(&capture->trace, &capture->kallsyms,
					__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	if (!capture->ftrace)
		return wf_out_of_memory();
	WF_TRY(wf_ftrace_set_header(capture->ftrace, header, size));
	capture->page = wf_alloc(INSTANCES, wf_ftrace_page_size(capture->ftrace));
	WF_TRY(wf_memory_check());
	WF_TRY(wf_events_load_format(capture, "ftrace", "print"));
	return wf_events_load_format(capture, "ftrace", "kernel_stack");
}

static struct wf_error *add_stack_trigger(const struct wf_instance *instance,
					  const struct wf_tracepoint *tracepoint)
{
	/* A trigger ignores the event's filter, so it needs the same condition. */
	WF_SCOPED(wf_drop_memory)
	char *trigger = wf_format("stacktrace%s%s", tracepoint->filter ? " if " : "",
				  tracepoint->filter ? tracepoint->filter : "");

	if (!trigger)
		return wf_memory_check();

	struct wf_error *error = wf_instance_write_event(instance, tracepoint->system,
							 tracepoint->event, "trigger", trigger);

	/* The probe leaves its trigger in place. */
	if (!error || error->os_errno != EEXIST)
		return error;
	wf_error_free(error);
	return NULL;
}

static void remember_trigger(struct wf_capture *capture, const struct wf_tracepoint *tracepoint)
{
	WF_SCOPED(wf_drop_memory)
	char *file = wf_format("events/%s/%s/trigger", tracepoint->system, tracepoint->event);

	if (file)
		wf_pool_intern(&capture->triggers, file, strlen(file));
}

/*
 * Removing an instance waits for RCU once for each trigger and for the list of pids, all under a
 * lock that the target of any other --only recording needs to fork or exit. Apart, each of those
 * steps holds it for one wait.
 */
void wf_events_disarm(struct wf_capture *capture)
{
	wf_vec_for_each(file, &capture->triggers.blobs) {
		wf_error_free(wf_instance_write(&capture->instances[INSTANCE_MAIN], file->data,
						"!stacktrace"));
		usleep(TURN_FOR_OTHERS_US);
	}
	for (int i = 0; capture->options.only && i < INSTANCES && capture->instances[i].handle;
	     i++) {
		/* With no pids left, the events would be everyone's. */
		wf_error_free(wf_instance_write(&capture->instances[i], "events/enable", "0"));
		tracefs_instance_file_clear(capture->instances[i].handle, "set_event_pid");
		usleep(TURN_FOR_OTHERS_US);
	}
}

static struct wf_error *enable_in(struct wf_capture *capture, enum instance_use use,
				  const struct wf_tracepoint *tracepoint)
{
	const struct wf_instance *instance = &capture->instances[use];
	const char *system = tracepoint->system, *event = tracepoint->event;

	if (tracepoint->filter)
		WF_TRY(wf_instance_write_event(instance, system, event, "filter",
					       tracepoint->filter));
	if (tracepoint->stack && !capture->stacks_by_option) {
		WF_TRY(add_stack_trigger(instance, tracepoint));
		remember_trigger(capture, tracepoint);
	}
	return wf_instance_write_event(instance, system, event, "enable", "1");
}

/* The kernel calls a tracepoint's users in the order in which they came; the joins rely on that. */
struct wf_error *wf_capture_enable(struct wf_capture *capture,
				   const struct wf_tracepoint *tracepoint)
{
	const char *system = tracepoint->system, *event = tracepoint->event;
	bool apart = capture->stacks_by_option && !tracepoint->stack;
	size_t already_enabled = capture->enabled.blobs.count;

	if (wf_pool_intern(&capture->enabled, event, strlen(event)) <= already_enabled)
		return wf_memory_check();
	WF_TRY(wf_events_load_format(capture, system, event));
	if (tracepoint->user_stack && capture->user.source && capture->user.source->follow &&
	    capture->options.user_stacks != WF_USER_STACKS_NONE)
		WF_TRY(capture->user.source->follow(capture->user.state, tracepoint));
	if (capture->budget && tracepoint->sparing)
		WF_TRY(wf_budget_follow(capture->budget, tracepoint));
	if (!apart)
		WF_TRY(enable_in(capture, INSTANCE_MAIN, tracepoint));
	return apart || capture->budget ? enable_in(capture, INSTANCE_PLAIN, tracepoint) : NULL;
}

struct wf_error *wf_capture_enable_handler(struct wf_capture *capture, const char *system,
					   const char *stem)
{
	char entry[64], leave[64];

	snprintf(entry, sizeof(entry), "%s_entry", stem);
	snprintf(leave, sizeof(leave), "%s_exit", stem);
	if (!wf_capture_has_event(capture, system, entry))
		return NULL;
	WF_TRY(wf_capture_enable(capture, &(struct wf_tracepoint){ system, entry, .stack = true,
								   .sparing = WF_SPARE_HANDLER }));
	return wf_capture_enable(capture, &(struct wf_tracepoint){ system, leave, .stack = false });
}
