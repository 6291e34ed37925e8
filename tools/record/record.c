#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include <wakeflame/text.h>

#include "recorders/proc/procfs.h"
#include "recording.h"

#define RECORDER_NICENESS (-20)
#define COMMAND_CHECK_INTERVAL (100 * WF_MS)
#define LONGEST_WAIT_FOR_MAPS (5 * WF_SECOND)

static struct wf_error *start(struct recording *recording)
{
	size_t leftovers;

	WF_TRY(wf_capture_check(&recording->options));
	WF_TRY(recording->options.rotation
		       ? parts_open(recording)
		       : wf_outfile_open(&recording->out, recording->path, WF_OUTFILE_PRIVATE));
	/* A flight recorder opens the file only to learn that it can write dumps there. */
	if (recording->options.flight.span)
		wf_outfile_drop(&recording->out);
	WF_TRY(prepare_tracefs());
	WF_TRY(remove_leftovers(&leftovers));
	WF_TRY(wf_capture_open(&recording->options, &recording->capture));
	if (signals_stop_requests())
		return wf_fail(WF_ERR_OS, "interrupted before the recording began");
	/* After the fork, so that the command does not inherit it. A refusal does no harm. */
	setpriority(PRIO_PROCESS, 0, RECORDER_NICENESS);
	if (recording->duration)
		recording->deadline = wf_monotonic_time() + recording->duration;
	WF_TRY(wf_capture_start(recording->capture,
				(struct wf_files){ recording_sink(recording), parts_start_next }));
	/* The time counts from when tracing came on. */
	if (recording->duration && !wf_capture_status(recording->capture).stopped)
		recording->deadline = wf_monotonic_time() + recording->duration -
				      wf_capture_status(recording->capture).elapsed;
	if (recording->options.command)
		WF_TRY(wf_capture_release_command(recording->capture));
	WF_TRY(recording_keep_previous(recording));
	WF_TRY(wf_outfile_publish(&recording->out));
	recording->started = true;
	return NULL;
}

static bool target_has_ended(struct recording *recording)
{
	if (recording->options.command)
		return wf_command_has_ended(&recording->command);
	return recording->options.pid && !wf_proc_is_alive(recording->options.pid);
}

static struct wf_error *keep_draining(struct recording *recording)
{
	if (recording->options.flight.span)
		cli_say("Keeping the last %s; 'kill -USR1 %d' or 'wakeflame mark TEXT' writes a "
			"dump.",
			wf_duration_text(recording->options.flight.span).text, getpid());
	else if (!recording->options.command && !recording->duration)
		cli_say("Recording; press Ctrl-C to stop.");
	while (!recording_is_over(recording) && !target_has_ended(recording)) {
		WF_TRY(wf_capture_drain(recording->capture));
		if (recording->options.flight.span)
			recording_dump_if_due(recording);

		struct wf_capture_status status = wf_capture_status(recording->capture);
		uint64_t left = recording->duration - WF_MIN(recording->duration, status.elapsed);

		if (cli_progress_is_due())
			cli_progress("recording: %s, %s events, %s lost, %s",
				     wf_duration_text(status.elapsed).text,
				     wf_count_text(status.events).text,
				     wf_count_text(status.lost).text,
				     wf_size_text(status.bytes).text);
		wf_capture_sleep(recording->capture,
				 recording->duration ? WF_MIN(status.pause, left) : status.pause);
	}
	return NULL;
}

static void say_what_was_written(const struct recording *recording,
				 const struct wf_capture_status *status)
{
	const char *file = strcmp(recording->path, "-") == 0 ? "FILE" : recording->path;
	const char *quote = strpbrk(file, " \"$&()*;<>?[]`|") ? "'" : "";
	WF_SCOPED(wf_drop_memory)
	char *files = recording->options.rotation ? parts_pattern(recording, quote)
						  : wf_format("%s%s%s", quote, file, quote);
	char figures[256], untraced[64] = "";

	if (status->untraced)
		snprintf(untraced, sizeof(untraced), " and %s not traced",
			 wf_duration_text(status->untraced).text);
	snprintf(figures, sizeof(figures), "%s events in %s, %s lost%s",
		 wf_count_text(status->events).text, wf_duration_text(status->elapsed).text,
		 wf_count_text(status->lost).text, untraced);
	if (recording->options.flight.span)
		cli_say("Recorded %s.", figures);
	else if (recording->options.rotation)
		cli_say("Recorded %s; wrote %s in %s file%s.", figures,
			wf_size_text(status->bytes).text,
			wf_count_text(recording->parts.finished).text,
			recording->parts.finished == 1 ? "" : "s");
	else
		cli_say("Recorded %s; wrote %s to %s.", figures, wf_size_text(status->bytes).text,
			recording->out.name);
	if (files && !recording->view_follows)
		cli_say("Try next: wakeflame why %s", files);
}

static void summarise(const struct recording *recording)
{
	struct wf_capture_status status = wf_capture_status(recording->capture);

	if (!recording->view_follows)
		cli_warn_all(status.warnings);
	if (status.lost)
		cli_say("wakeflame: warning: events were lost, and the time around them counts as "
			"unknown; try a --buffer-size above %s, or --only",
			wf_size_text(status.buffer_size).text);
	if ((status.lost || status.lost_user_stacks) &&
	    (!recording->options.budget.all || recording->options.budget.is_default))
		cli_say("If bursts of switches filled the buffers, --budget 5000 would sample the "
			"busiest threads.");
	if (status.has_spared && recording->options.budget.is_default)
		cli_say("To keep the cost down, the busiest threads' stacks were sampled; "
			"--budget 0 takes them all.");
	if (status.lost_user_stacks && !recording->view_follows)
		cli_say("wakeflame: warning: " WF_LOST_USER_STACKS_WARNING,
			wf_count_text(status.lost_user_stacks).text);
	if (recording->options.user_stacks == WF_USER_STACKS_AUTO)
		cli_say("User stacks: %s.", wf_capture_user_stacks(recording->capture).text);
	if (status.full)
		cli_say("Stopped at --max-size.");

	say_what_was_written(recording, &status);
}

/* Java writes its map as it exits, so a command that has been told to end gets time for that. */
static void wait_for_maps(struct recording *recording)
{
	uint64_t deadline = wf_monotonic_time() + LONGEST_WAIT_FOR_MAPS;
	int first_requests = WF_MAX(signals_stop_requests(), 1);

	if (!recording->command.asks_for_maps || !recording_is_over(recording))
		return;
	while (wf_monotonic_time() < deadline && signals_stop_requests() <= first_requests &&
	       (!wf_command_has_ended(&recording->command) ||
		wf_command_survivors(&recording->command).count)) {
		signals_forward(&recording->command);
		signals_sleep(COMMAND_CHECK_INTERVAL);
	}
}

static struct wf_error *record(struct recording *recording)
{
	WF_TRY(start(recording));

	struct wf_error *error = keep_draining(recording);

	if (error && !wf_capture_status(recording->capture).full)
		return error;
	wf_error_free(error);
	wf_capture_stop(recording->capture);
	recording_enforce_time_limit(recording);
	recording->named_survivors = recording->options.command && !recording->command.pid;
	if (recording->named_survivors)
		wf_capture_note_survivors(recording->capture);
	wait_for_maps(recording);
	WF_TRY(wf_capture_finish(recording->capture));
	WF_TRY(recording->options.flight.span ? recording_dump(recording, recording->path)
	       : recording->options.rotation  ? parts_finish(recording)
					      : wf_outfile_commit(&recording->out));
	summarise(recording);
	return recording->dump_failed ? wf_fail(WF_ERR_OS, "not every dump could be written")
				      : NULL;
}

static void name_survivors(const struct wf_command *command)
{
	/* Those that got the same signal as the command need a moment to end. */
	if (wf_command_survivors(command).count)
		usleep(COMMAND_CHECK_INTERVAL / WF_US);

	struct wf_survivors survivors = wf_command_survivors(command);

	if (survivors.count)
		cli_say("wakeflame: warning: the command has ended, but %zu of its processes still "
			"run%s: %s",
			survivors.count, survivors.count == 1 ? "s" : "", survivors.list);
}

/* The command outlives a recording that failed or filled its file, but not a time limit. */
static int wait_for_command(struct recording *recording)
{
	struct wf_command *command = &recording->command;
	int first_requests = WF_MAX(signals_stop_requests(), 1);

	while (!wf_command_has_ended(command)) {
		signals_forward(command);
		recording_enforce_time_limit(recording);
		if (signals_stop_requests() > first_requests) {
			cli_say("wakeflame: the command is still running, as process %d",
				command->pid);
			return STATUS_FAILED;
		}
		signals_sleep(COMMAND_CHECK_INTERVAL);
	}
	if (command->argv && recording->started && !recording->named_survivors)
		name_survivors(command);
	return recording->terminated_command && wf_command_was_killed_by(command, SIGTERM)
		       ? STATUS_DONE
		       : wf_command_exit_status(command);
}

/* Left to adapt, glibc puts the tables in its heap, where each regrowth leaves a hole. */
static void return_large_blocks_when_freed(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
}

static int run(struct recording *recording, char **command)
{
	bool streams = strcmp(recording->path, "-") == 0;
	struct wf_error *error = NULL;

	return_large_blocks_when_freed();
	signals_catch();
	if (*command) {
		recording->options.command = &recording->command;
		recording->command.output_to_stderr = streams;
		error = wf_command_find(&recording->command, command);
	}
	if (!error)
		error = record(recording);
	error = wf_error_first(error, wf_capture_close(recording->capture));
	wf_outfile_drop(&recording->out);
	free(recording->parts.path);
	wf_pattern_free(&recording->options.flight.threads);
	/* The reader of a stream need not wait for the command. */
	if (streams)
		dup2(STDERR_FILENO, STDOUT_FILENO);

	int status = cli_finish(error);
	int command_status =
		recording->command.pid || recording->started ? wait_for_command(recording) : 0;

	wf_command_free(&recording->command);
	return status ? status : command_status;
}

int record_for_view(const struct view_recording *wanted, char **command)
{
	struct recording recording = { wanted->path, wanted->duration, default_record_options(),
				       .view_follows = true, .command.asks_for_maps = wanted->jit };

	recording.options.only = wanted->only;
	recording.options.pid = wanted->pid;
	return run(&recording, command);
}

int run_record(const char *name, int argc, char **argv)
{
	const struct cli_command usage = {
		name, "[-- COMMAND...]",
		"Records the whole system until the command or process ends, the time is up, or\n"
		"Ctrl-C. The views then show the command or process, with its descendants.\n"
		"See also the commands doctor, mark and reset.",
		"-o build.wft -- make -j8", true
	};
	struct recording recording = { .path = DEFAULT_RECORDING,
				       .options = default_record_options() };
	const struct cli_group groups[] = { { "Options", record_options, &recording },
					    { "Flight recorder", flight_options, &recording },
					    { 0 } };
	struct cli_operands words = cli_parse(&usage, groups, argc, argv);

	record_options_check(&usage, &recording, words.count);
	return run(&recording, words.items);
}
