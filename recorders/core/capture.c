/* Sets a recording up and takes it down. */
#include <inttypes.h>

#include "libtrace/elf/binary.h"
#include <wakeflame/text.h>

#include "core.h"

#define MEMORY_SHARE_DIVISOR 32
#define SMALLEST_DEFAULT_BUFFER (256 << 10)
#define LARGEST_DEFAULT_BUFFER (32 << 20)
#define SMALLEST_DEFAULT_FLIGHT (1 << 20)
#define LARGEST_DEFAULT_FLIGHT (64 << 20)
#define DEFAULT_MOST_DUMPS 100

uint64_t wf_capture_now(const struct wf_capture *capture)
{
	return wf_monotonic_time() + capture->clock_offset;
}

struct wf_error *wf_capture_write_all(struct wf_capture *capture, const char *file,
				      const char *text)
{
	for (int i = 0; i < INSTANCES; i++)
		if (capture->instances[i].handle)
			WF_TRY(wf_instance_write(&capture->instances[i], file, text));
	return NULL;
}

static const char *next_word(const char *list)
{
	const char *comma = strchr(list, ',');

	return comma ? comma + 1 : NULL;
}

static const struct wf_recorder *recorder_named(const char *word)
{
	size_t length = strcspn(word, ",");

	for (const struct wf_recorder *const *recorder = wf_recorders; *recorder; recorder++)
		if (strlen((*recorder)->name) == length && wf_starts_with(word, (*recorder)->name))
			return *recorder;
	return NULL;
}

bool wf_capture_uses(const struct wf_capture *capture, const char *name)
{
	const struct wf_recorder *recorder = recorder_named(name);

	for (const char *word = capture->options.without; word; word = next_word(word))
		if (recorder_named(word) == recorder)
			return false;
	return recorder;
}

struct wf_error *wf_capture_check(const struct wf_capture_options *options)
{
	for (const char *word = options->without; word; word = next_word(word))
		if (!recorder_named(word))
			return wf_fail(WF_ERR_USAGE, "--without: this build has no recorder '%.*s'",
				       (int)strcspn(word, ","), word);
	if (options->frequency && options->user_stacks == WF_USER_STACKS_FTRACE)
		return wf_fail(WF_ERR_USAGE,
			       "-F needs perf, so it does not go with --user-stacks ftrace");
	if (options->pid && access("/proc/self", F_OK) < 0)
		return wf_fail(WF_ERR_OS, "-p needs /proc; mount it first");
	if (options->pid && !wf_proc_has_kernel_ids())
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"-p does not work inside a pid namespace, since the kernel traces other "
			"ids; run wakeflame on the host, or give it the command to start");
	if (options->pid && !wf_proc_is_alive(options->pid))
		return wf_fail(WF_ERR_OS, "there is no process %d", options->pid);
	return NULL;
}

static uint64_t buffer_count(const struct wf_capture *capture)
{
	return sysconf(_SC_NPROCESSORS_ONLN) * (capture->stacks_by_option ? 2 : 1);
}

static void choose_buffer_size(struct wf_capture *capture)
{
	uint64_t share = wf_machine_memory() / MEMORY_SHARE_DIVISOR / buffer_count(capture);

	capture->buffer_size = capture->options.buffer_size;
	if (!capture->buffer_size)
		capture->buffer_size =
			WF_MAX(WF_MIN(share, LARGEST_DEFAULT_BUFFER), SMALLEST_DEFAULT_BUFFER);
}

static struct wf_error *size_buffers(struct wf_capture *capture)
{
	uint64_t buffers = buffer_count(capture), memory = wf_machine_memory();
	char kilobytes[24];

	/* The kernel would try, and call the OOM killer. */
	if (capture->buffer_size > memory / 2 / buffers)
		return wf_fail(WF_ERR_LIMIT,
			       "%" PRIu64
			       " ring buffers of %s would take over half of the memory; choose a "
			       "smaller --buffer-size",
			       buffers, wf_size_text(capture->buffer_size).text);
	snprintf(kilobytes, sizeof(kilobytes), "%" PRIu64, capture->buffer_size >> 10);
	return wf_error_in(wf_capture_write_all(capture, "buffer_size_kb", kilobytes),
			   "choose a smaller --buffer-size");
}

struct wf_capture *wf_capture_new(const struct wf_capture_options *options)
{
	struct wf_capture *capture = wf_alloc(1, sizeof(*capture));

	if (capture) {
		capture->options = *options;
		capture->name_lock = -1;
	}
	return capture;
}

struct wf_error *wf_capture_prepare(struct wf_capture *capture)
{
	struct wf_instance *stacked = &capture->instances[INSTANCE_MAIN];
	struct wf_instance *plain = &capture->instances[INSTANCE_PLAIN];

	capture->name = wf_instance_new_name();
	WF_TRY(wf_watchdog_start(&capture->watchdog, capture->name));
	capture->name_lock = wf_instance_lock_name(capture->name);
	WF_TRY(wf_instance_create(stacked, capture->name.text));
	if (!tracefs_file_exists(stacked->handle, "options/stacktrace"))
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "this kernel takes no stacks; it needs CONFIG_STACKTRACE");
	WF_TRY(wf_events_open_decoder(capture));
	WF_TRY(wf_readers_open(capture, stacked));
	WF_TRY(wf_probe_kernel(capture));
	wf_symbols_load(capture);
	choose_buffer_size(capture);
	if (!capture->stacks_by_option)
		return NULL;
	WF_TRY(wf_instance_write(stacked, "options/stacktrace", "1"));
	WF_TRY(wf_instance_create(plain, wf_instance_companion_name(capture->name).text));
	WF_TRY(wf_instance_write(plain, "options/markers", "0"));
	return wf_readers_open(capture, plain);
}

/* With these, a workstation can tell the right vmlinux and undo the randomised placement. */
static void describe_kernel_image(struct wf_capture *capture)
{
	WF_SCOPED(wf_drop_stream) FILE *file = fopen("/sys/kernel/notes", "re");
	uint8_t room[4096];
	struct wf_cursor notes =
		wf_cursor_over(room, file ? fread(room, 1, sizeof(room), file) : 0);
	uint64_t text = wf_kallsyms_find(&capture->kallsyms, "_stext");

	notes.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

	struct wf_build_id id = wf_build_id_in_notes(notes);

	if (*id.text)
		wf_trace_set_fact(&capture->trace, "kernel_build_id", id.text);
	if (text)
		wf_trace_set_number(&capture->trace, "kernel_text", text);
}

static void describe(struct wf_capture *capture)
{
	struct wf_command *command = capture->options.command;
	char line[1024] = "";

	wf_machine_describe(&capture->trace);
	wf_trace_set_fact(&capture->trace, "recorder", "wakeflame " WF_VERSION);
	wf_trace_set_fact(&capture->trace, "clock", "mono");
	wf_trace_set_fact(&capture->trace, "stacks",
			  capture->stacks_by_option ? "option" : "trigger");
	describe_kernel_image(capture);
	if (!command)
		return;
	for (char *const *word = command->argv; *word; word++)
		snprintf(line + strlen(line), sizeof(line) - strlen(line), "%s%s", *line ? " " : "",
			 *word);
	wf_trace_set_fact(&capture->trace, "command", line);
	wf_trace_set_fact(&capture->trace, "program", basename(command->argv[0]));
}

static struct wf_error *arm_recorders(struct wf_capture *capture)
{
	for (const struct wf_recorder *const *recorder = wf_recorders; *recorder; recorder++) {
		if (!wf_capture_uses(capture, (*recorder)->name))
			continue;

		struct active_recorder active = { *recorder,
						  wf_alloc(1, (*recorder)->state_size + 1) };

		if (!active.state || !wf_vec_push(&capture->recorders, active)) {
			free(active.state);
			return wf_memory_check();
		}
		if (active.recorder->arm)
			WF_TRY(active.recorder->arm(capture, active.state));
	}
	return NULL;
}

struct wf_error *wf_capture_open(const struct wf_capture_options *options,
				 struct wf_capture **result)
{
	struct wf_capture *capture = *result = wf_capture_new(options);

	if (!capture)
		return wf_memory_check();
	if (options->pid && !(capture->options.pid = wf_proc_process_of(options->pid)))
		return wf_fail(WF_ERR_OS, "process %d has ended", options->pid);
	WF_TRY(wf_capture_prepare(capture));
	WF_TRY(size_buffers(capture));
	if (options->budget)
		WF_TRY(wf_budget_open(capture));
	WF_TRY(wf_user_stacks_arm(capture));
	describe(capture);
	if (options->only)
		WF_TRY(wf_target_restrict(capture));
	return arm_recorders(capture);
}

static struct wf_error *open_writer(struct wf_capture *capture, struct wf_byte_sink out)
{
	struct wf_flight_options *flight = &capture->options.flight;
	uint64_t share = wf_machine_memory() / MEMORY_SHARE_DIVISOR / 2;

	if (!flight->span) {
		WF_TRY(wf_writer_open(&capture->trace, out, &capture->writer));
		wf_writer_set_limit(capture->writer, capture->options.max_size);
		return NULL;
	}
	if (!flight->memory)
		flight->memory =
			WF_MAX(WF_MIN(share, LARGEST_DEFAULT_FLIGHT), SMALLEST_DEFAULT_FLIGHT);
	if (!flight->most_dumps)
		flight->most_dumps = DEFAULT_MOST_DUMPS;
	return wf_flight_open(capture);
}

struct wf_error *wf_capture_start(struct wf_capture *capture, struct wf_byte_sink out)
{
	/* The header may have to wait for a reader, and the recording must not start meanwhile. */
	WF_TRY(open_writer(capture, out));
	if (capture->user.source)
		WF_TRY(capture->user.source->start(capture->user.state));
	wf_interference_begin(capture);
	capture->start_time = capture->interference.intact_until = wf_capture_now(capture);
	wf_drain_begin(capture);
	WF_TRY(wf_capture_write_all(capture, "tracing_on", "1"));

	struct wf_error *error = wf_target_snapshot(capture);

	capture->has_snapshot = true;
	if (capture->kernel_ids || capture->options.only)
		wf_trace_set_number(&capture->trace, "threads_seen_by", wf_capture_now(capture));
	if (!error)
		error = wf_drain_flush(capture);
	return error && error->code == WF_ERR_LIMIT ? wf_error_in(error, "--max-size is too small")
						    : error;
}

void wf_capture_stop(struct wf_capture *capture)
{
	if (capture->stopped)
		return;
	capture->stop_time = wf_capture_now(capture);
	capture->stopped = true;
	if (capture->start_time)
		wf_interference_look(capture, capture->stop_time, true);
	/* If this fails, removing the instance stops it all the same. */
	wf_error_free(wf_capture_write_all(capture, "tracing_on", "0"));
}

struct wf_capture_status wf_capture_status(const struct wf_capture *capture)
{
	struct wf_writer_stats stats = wf_writer_stats(capture->writer);
	uint64_t end = capture->stopped ? capture->stop_time : wf_capture_now(capture);
	struct wf_capture_status status = {
		.elapsed = end - capture->start_time,
		.events = stats.records,
		.bytes = stats.bytes,
		.stack_walks = capture->stack_walks,
		.lost_user_stacks = wf_trace_number(&capture->trace, "lost_user_stacks"),
		.buffer_size = capture->buffer_size,
		.untraced = capture->interference.untraced +
			    (capture->interference.gap_start ? end - capture->interference.gap_start
							     : 0),
		.stopped = capture->stopped,
		.full = stats.full,
		.pause = capture->pause,
		.warnings = &capture->trace.warnings
	};

	wf_vec_for_each(reader, &capture->readers)
		if (!capture->budget || reader->instance == &capture->instances[INSTANCE_PLAIN])
			status.lost += reader->stream.lost;
	return status;
}

void wf_capture_sleep(struct wf_capture *capture, uint64_t ns)
{
	if (capture->user.source && capture->user.source->sleep)
		capture->user.source->sleep(capture->user.state, ns);
	else
		nanosleep(&(struct timespec){ (time_t)(ns / WF_SECOND), (long)(ns % WF_SECOND) },
			  NULL);
}

struct wf_error *wf_capture_close(struct wf_capture *capture)
{
	struct wf_error *error = NULL;

	if (!capture)
		return NULL;
	/* A held command has copies of the instance's files. */
	if (capture->options.command)
		wf_command_cancel(capture->options.command);
	wf_user_stacks_close(capture);
	wf_readers_close(capture);
	wf_settings_free(&capture->interference.settings);
	wf_events_disarm(capture);
	for (int i = 0; i < INSTANCES; i++)
		error = wf_error_first(error, wf_instance_destroy(&capture->instances[i]));
	wf_drop_fd(&capture->name_lock);
	wf_watchdog_stop(&capture->watchdog);
	wf_pool_free(&capture->modules);
	wf_vec_for_each(active, &capture->recorders) {
		if (active->recorder->destroy)
			active->recorder->destroy(active->state);
		free(active->state);
	}
	wf_vec_free(&capture->recorders);
	wf_budget_close(capture->budget);
	wf_flight_close(capture->flight);
	wf_pool_free(&capture->enabled);
	wf_pool_free(&capture->triggers);
	wf_table_free(&capture->waker_names);
	wf_writer_free(capture->writer);
	wf_ftrace_free(capture->ftrace);
	wf_kallsyms_free(&capture->kallsyms);
	wf_trace_free(&capture->trace);
	free(capture->page);
	free(capture);
	return error;
}
