/* Writes the recording so that a reader who stalls cannot keep the kernel tracing. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "recording.h"

#define STALL_CHECK_MS 100
#define CHECKS_BEFORE_GIVING_UP 30

bool recording_has_timed_out(const struct recording *recording)
{
	return recording->deadline && wf_monotonic_time() >= recording->deadline;
}

bool recording_is_over(const struct recording *recording)
{
	return recording_has_timed_out(recording) || signals_stop_requests();
}

void recording_enforce_time_limit(struct recording *recording)
{
	const struct wf_command *command = &recording->command;

	if (command->pid && !command->held && !recording->terminated_command &&
	    recording_has_timed_out(recording))
		recording->terminated_command = kill(command->pid, SIGTERM) == 0;
}

struct wf_error *recording_keep_previous(const struct recording *recording)
{
	const char *path = recording->out.path;
	struct stat status;

	if (!path || strcmp(path, DEFAULT_RECORDING) != 0 || lstat(path, &status) < 0 ||
	    !status.st_size || rename(path, DEFAULT_RECORDING ".old") == 0)
		return NULL;
	return wf_fail(WF_ERR_OS, "cannot keep the last recording as " DEFAULT_RECORDING
				  ".old: %m; give -o another name");
}

static struct wf_error *wait_for_room(struct recording *recording, int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLOUT };

	for (int checks = 0; poll(&request, 1, STALL_CHECK_MS) <= 0;) {
		if (recording_is_over(recording))
			wf_capture_stop(recording->capture);
		recording_enforce_time_limit(recording);
		signals_forward(&recording->command);
		if (signals_stop_requests() && ++checks > CHECKS_BEFORE_GIVING_UP)
			return wf_fail(WF_ERR_OS, "cannot finish %s: its reader has stalled",
				       recording->out.name);
	}
	return NULL;
}

static struct wf_error *write_recording(void *context, const void *data, size_t size)
{
	struct recording *recording = context;
	int fd = fileno(recording->out.stream);
	bool can_stall = !recording->out.path;

	for (const char *at = data, *end = at + size; at < end;) {
		if (can_stall)
			WF_TRY(wait_for_room(recording, fd));

		/* A pipe with any room has room for this much. */
		ssize_t written = write(fd, at, can_stall ? WF_MIN(end - at, PIPE_BUF) : end - at);

		if (written < 0 && errno != EINTR && errno != EAGAIN)
			return wf_fail(WF_ERR_OS, "cannot write %s: %m%s", recording->out.name,
				       recording->started && !recording->options.flight.span
					       ? "; the whole chunks written so far can be read"
					       : "");
		at += WF_MAX(written, 0);
	}
	return NULL;
}

struct wf_byte_sink recording_sink(struct recording *recording)
{
	return (struct wf_byte_sink){ write_recording, recording };
}
