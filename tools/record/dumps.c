/* Writes the flight recorder's dumps. */
#include <sys/stat.h>

#include <wakeflame/text.h>

#include "recording.h"

/* trace.wft gives trace-1.wft, and so on. A number that is taken is passed over. */
static char *next_path(struct recording *recording)
{
	const char *path = strcmp(recording->path, "-") == 0 ? "trace.wft" : recording->path;

	for (struct stat status;;) {
		char *numbered =
			wf_format("%.*s-%u.wft", stem_length(path), path, ++recording->dumps);

		if (!numbered || lstat(numbered, &status) < 0)
			return numbered;
		free(numbered);
	}
}

struct wf_error *recording_dump(struct recording *recording, const char *path)
{
	struct wf_flight *flight = wf_capture_flight(recording->capture);
	struct wf_dump dump;
	struct wf_error *error = wf_outfile_open(&recording->out, path, WF_OUTFILE_PRIVATE);

	if (!error)
		error = wf_flight_dump(flight, recording_sink(recording), &dump);
	if (!error)
		error = recording_keep_previous(recording);
	if (!error)
		error = wf_outfile_commit(&recording->out);
	if (!error)
		cli_say("Wrote %s (%s): %s.", recording->out.name, wf_size_text(dump.bytes).text,
			dump.summary);
	if (!error && dump.cut_short)
		cli_say("wakeflame: warning: " WF_DUMP_CUT_SHORT_WARNING);
	wf_outfile_drop(&recording->out);
	wf_flight_forget_request(flight);
	return error;
}

void recording_dump_if_due(struct recording *recording)
{
	struct wf_flight *flight = wf_capture_flight(recording->capture);

	if (signals_take_dump_request())
		wf_flight_request_dump(flight, "SIGUSR1");
	if (!wf_flight_dump_is_due(flight))
		return;

	WF_SCOPED(wf_drop_memory) char *path = next_path(recording);
	struct wf_error *error = path ? recording_dump(recording, path) : wf_memory_check();

	if (!error)
		return;
	cli_say("wakeflame: %s; the recording goes on", error->message);
	wf_error_free(error);
	recording->dump_failed = true;
}
