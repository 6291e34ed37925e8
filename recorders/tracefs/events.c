/* Enables tracepoints, with or without stacks. */
#include <errno.h>

#include "tracer.h"

#define TURN_FOR_OTHERS_US 1000

bool wf_tracer_has_event(const struct wf_tracer *tracer, const char *system, const char *event)
{
	return tracefs_event_file_exists(tracer->instances[WF_INSTANCE_MAIN].handle, system, event,
					 "enable");
}

struct wf_error *wf_tracer_load_format(struct wf_tracer *tracer, const char *system,
				       const char *event)
{
	int size;
	/* Not every kernel repeats the ftrace system's formats in its instances. */
	WF_SCOPED(wf_drop_memory)
	char *text = tracefs_event_file_read(NULL, system, event, "format", &size);

	if (!text)
		return wf_fail(WF_ERR_OS, "cannot read the format of %s:%s: %m", system, event);
	return wf_ftrace_add_format(tracer->decoder, system, text, size);
}

static struct wf_error *add_stack_trigger(const struct wf_instance *instance,
					  const struct wf_tracepoint *tracepoint)
{
	/* A trigger ignores the event's filter, so it needs the same condition. */
	WF_SCOPED(wf_drop_memory)
	char *trigger =
		wf_format("stacktrace%s%s", *tracepoint->filter ? " if " : "", tracepoint->filter);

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

static void remember_trigger(struct wf_tracer *tracer, const struct wf_tracepoint *tracepoint)
{
	WF_SCOPED(wf_drop_memory)
	char *file = wf_format("events/%s/%s/trigger", tracepoint->system, tracepoint->event);

	if (file)
		wf_pool_intern(&tracer->triggers, file, strlen(file));
}

/*
 * Removing an instance waits for RCU once for each trigger and for the list of pids, all under a
 * lock that the target of any other --only recording needs to fork or exit. Done one at a time,
 * each step holds that lock for just one wait.
 */
void wf_tracer_disarm(struct wf_tracer *tracer)
{
	wf_vec_for_each(file, &tracer->triggers.blobs) {
		wf_error_free(wf_instance_write(&tracer->instances[WF_INSTANCE_MAIN], file->data,
						"!stacktrace"));
		usleep(TURN_FOR_OTHERS_US);
	}
	for (int i = WF_INSTANCES - 1; tracer->is_restricted && i >= 0; i--) {
		if (!tracer->instances[i].handle)
			continue;
		/* With no pids left, the events would be everyone's. */
		wf_error_free(wf_instance_write(&tracer->instances[i], "events/enable", "0"));
		tracefs_instance_file_clear(tracer->instances[i].handle, "set_event_pid");
		usleep(TURN_FOR_OTHERS_US);
	}
}

static struct wf_error *enable_in(struct wf_tracer *tracer, enum wf_instance_use use,
				  const struct wf_tracepoint *tracepoint)
{
	const struct wf_instance *instance = &tracer->instances[use];
	const char *system = tracepoint->system, *event = tracepoint->event;

	if (*tracepoint->filter)
		WF_TRY(wf_instance_write_event(instance, system, event, "filter",
					       tracepoint->filter));
	if (tracepoint->stack && !tracer->stacks_by_option) {
		WF_TRY(add_stack_trigger(instance, tracepoint));
		remember_trigger(tracer, tracepoint);
	}
	return wf_instance_write_event(instance, system, event, "enable", "1");
}

bool wf_tracer_is_enabled(const struct wf_tracer *tracer, const char *event)
{
	wf_vec_for_each(name, &tracer->enabled.blobs)
		if (strcmp(name->data, event) == 0)
			return true;
	return false;
}

/* The kernel calls a tracepoint's users in the order they came, so a twin precedes its event. */
struct wf_error *wf_tracer_enable(struct wf_tracer *tracer, const struct wf_tracepoint *tracepoint)
{
	bool only_plain = tracer->stacks_by_option && !tracepoint->stack;

	wf_pool_intern(&tracer->enabled, tracepoint->event, strlen(tracepoint->event));
	WF_TRY(wf_tracer_load_format(tracer, tracepoint->system, tracepoint->event));
	if (!only_plain)
		WF_TRY(enable_in(tracer, WF_INSTANCE_MAIN, tracepoint));
	if (only_plain || tracer->has_twins)
		WF_TRY(enable_in(tracer, WF_INSTANCE_PLAIN, tracepoint));
	return wf_memory_check();
}

struct wf_error *wf_tracer_disable(struct wf_tracer *tracer, const struct wf_tracepoint *tracepoint)
{
	return wf_instance_write_event(
		&tracer->instances[tracer->stacks_by_option ? WF_INSTANCE_PLAIN : WF_INSTANCE_MAIN],
		tracepoint->system, tracepoint->event, "enable", "0");
}
