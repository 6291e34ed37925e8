/* Makes and removes the instances. */
#include <inttypes.h>

#include <wakeflame/text.h>

#include "kprobe.h"
#include "recorders/proc/procfs.h"
#include "tracer.h"

#define MEMORY_SHARE_DIVISOR 32
#define SMALLEST_DEFAULT_BUFFER (256 << 10)
#define LARGEST_DEFAULT_BUFFER (32 << 20)

struct wf_error *wf_tracer_write(const struct wf_tracer *tracer, const char *file, const char *text)
{
	for (int i = 0; i < WF_INSTANCES; i++)
		if (tracer->instances[i].handle)
			WF_TRY(wf_instance_write(&tracer->instances[i], file, text));
	return NULL;
}

/*
 * The main instance goes last. Otherwise the last events would lack their twins, or without twins,
 * threads would seem to run without any switch.
 */
struct wf_error *wf_tracer_stop(const struct wf_tracer *tracer)
{
	struct wf_error *error = NULL;

	for (int i = WF_INSTANCES; i-- > 0;) {
		const struct wf_instance *instance = &tracer->instances[i];

		if (instance->handle)
			error = wf_error_first(error,
					       wf_instance_write(instance, "tracing_on", "0"));
	}
	return error;
}

static struct wf_error *open_decoder(struct wf_tracer *tracer, struct wf_trace *trace,
				     const struct wf_kallsyms *kallsyms)
{
	int size;
	WF_SCOPED(wf_drop_memory)
	char *header = tracefs_instance_file_read(tracer->instances[WF_INSTANCE_MAIN].handle,
						  "events/header_page", &size);

	if (!header)
		return wf_fail(WF_ERR_OS,
			       "cannot read tracefs's events/header_page: %m; the kernel "
			       "needs CONFIG_EVENT_TRACING");
	tracer->decoder = wf_ftrace_new(trace, kallsyms, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	if (!tracer->decoder)
		return wf_out_of_memory();
	WF_TRY(wf_ftrace_set_header(tracer->decoder, header, size));
	WF_TRY(wf_tracer_load_format(tracer, "ftrace", "print"));
	return wf_tracer_load_format(tracer, "ftrace", "kernel_stack");
}

struct wf_error *wf_tracer_open(struct wf_tracer *tracer, struct wf_trace *trace,
				const struct wf_kallsyms *kallsyms)
{
	*tracer = (struct wf_tracer){ .name = wf_instance_new_name(), .name_lock = -1 };
	WF_TRY(wf_watchdog_start(&tracer->watchdog, tracer->name));
	tracer->name_lock = wf_instance_lock_name(tracer->name);
	WF_TRY(wf_instance_create(&tracer->instances[WF_INSTANCE_MAIN], tracer->name.text));
	if (!wf_tracer_has_file(tracer, "options/stacktrace"))
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "this kernel takes no stacks; it needs CONFIG_STACKTRACE");
	WF_TRY(open_decoder(tracer, trace, kallsyms));
	return wf_tracer_open_buffers(tracer, WF_INSTANCE_MAIN);
}

struct wf_error *wf_tracer_add_plain_instance(struct wf_tracer *tracer, bool twins)
{
	struct wf_instance *plain = &tracer->instances[WF_INSTANCE_PLAIN];

	tracer->stacks_by_option = true;
	tracer->has_twins = twins;
	WF_TRY(wf_instance_write(&tracer->instances[WF_INSTANCE_MAIN], "options/stacktrace", "1"));
	WF_TRY(wf_instance_create(plain, wf_instance_companion_name(tracer->name).text));
	WF_TRY(wf_instance_write(plain, "options/markers", "0"));
	return wf_tracer_open_buffers(tracer, WF_INSTANCE_PLAIN);
}

static uint64_t buffer_count(const struct wf_tracer *tracer)
{
	return sysconf(_SC_NPROCESSORS_ONLN) * (tracer->stacks_by_option ? 2 : 1);
}

void wf_tracer_choose_buffer_size(struct wf_tracer *tracer, uint64_t size)
{
	uint64_t share = wf_machine_memory() / MEMORY_SHARE_DIVISOR / buffer_count(tracer);

	tracer->buffer_size = size;
	if (!tracer->buffer_size)
		tracer->buffer_size =
			WF_MAX(WF_MIN(share, LARGEST_DEFAULT_BUFFER), SMALLEST_DEFAULT_BUFFER);
}

struct wf_error *wf_tracer_allocate_buffers(const struct wf_tracer *tracer)
{
	uint64_t buffers = buffer_count(tracer), memory = wf_machine_memory();
	char kilobytes[24];

	/* The kernel would try, and call the OOM killer. */
	if (tracer->buffer_size > memory / 2 / buffers)
		return wf_fail(WF_ERR_LIMIT,
			       "%" PRIu64
			       " ring buffers of %s would take over half of the memory; choose a "
			       "smaller --buffer-size",
			       buffers, wf_size_text(tracer->buffer_size).text);
	snprintf(kilobytes, sizeof(kilobytes), "%" PRIu64, tracer->buffer_size >> 10);
	return wf_error_in(wf_tracer_write(tracer, "buffer_size_kb", kilobytes),
			   "choose a smaller --buffer-size");
}

struct wf_error *wf_tracer_restrict(struct wf_tracer *tracer)
{
	if (!wf_tracer_has_file(tracer, "options/event-fork"))
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "--only needs tracefs's event-fork option, which came "
			       "in Linux 4.7; record without --only");
	tracer->is_restricted = true;
	return wf_tracer_write(tracer, "options/event-fork", "1");
}

struct wf_error *wf_tracer_close(struct wf_tracer *tracer)
{
	struct wf_error *error = NULL;

	if (!*tracer->name.text)
		return NULL;
	wf_tracer_close_buffers(tracer);
	wf_tracer_disarm(tracer);
	/* Last first: a tracepoint waits for RCU if it loses the first of its two users. */
	for (int i = WF_INSTANCES - 1; i >= 0; i--)
		error = wf_error_first(error, wf_instance_destroy(&tracer->instances[i]));
	wf_steal_probe_remove(wf_instance_number(tracer->name.text));
	wf_drop_fd(&tracer->name_lock);
	wf_watchdog_stop(&tracer->watchdog);
	wf_pool_free(&tracer->enabled);
	wf_pool_free(&tracer->triggers);
	wf_ftrace_free(tracer->decoder);
	*tracer = (struct wf_tracer){ 0 };
	return error;
}
