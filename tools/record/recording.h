/* What the record command's files share. */
#ifndef WF_TOOLS_RECORDING_H
#define WF_TOOLS_RECORDING_H

#include "libtrace/base/outfile.h"

#include "recorders/capture/capture.h"
#include "tools/cli/commands.h"

#define DEFAULT_RECORDING "trace.wft"

struct recording {
	const char *path;
	uint64_t duration; /* 0: no limit */
	struct wf_capture_options options;
	struct wf_command command;
	struct wf_outfile out;
	struct wf_capture *capture;
	uint64_t deadline; /* on the monotonic clock; 0 for none */
	bool view_follows; /* and gives the recording's warnings */
	bool started, dump_failed, terminated_command, named_survivors;
	unsigned int dumps;
	struct parts {
		uint64_t keep;	/* how many whole ones; 0 for all */
		uint64_t first; /* the number in its name */
		uint64_t finished;
		char *path; /* of the one being written */
	} parts;
};

/* Of "trace" in "trace.wft". */
static inline int stem_length(const char *path)
{
	return (int)(strlen(path) - (wf_ends_with(path, ".wft") ? strlen(".wft") : 0));
}

/* options.c */
extern const struct cli_option record_options[], flight_options[];
struct wf_capture_options default_record_options(void);
/* Exits if the options contradict each other. */
void record_options_check(const struct cli_command *usage, const struct recording *recording,
			  bool has_command);

/* dumps.c */
WF_MUST_CHECK struct wf_error *recording_dump(struct recording *recording, const char *path);
/* A failure is reported and remembered, and ends nothing. */
void recording_dump_if_due(struct recording *recording);

/* parts.c: with --rotate, these open and commit `out`. */
WF_MUST_CHECK struct wf_error *parts_open(struct recording *recording);
WF_MUST_CHECK struct wf_error *parts_finish(struct recording *recording);
WF_MUST_CHECK struct wf_error *parts_start_next(void *recording);
/* For a shell, such as trace-*.wft. The caller frees it. */
char *parts_pattern(const struct recording *recording, const char *quote);

/* signals.c */
void signals_catch(void);
/* How many of SIGINT, SIGTERM and SIGHUP have come. */
int signals_stop_requests(void);
/* Whether SIGUSR1 has come since the last call. */
bool signals_take_dump_request(void);
/* Passes the latest on to the command, unless the terminal has already sent it there. */
void signals_forward(const struct wf_command *command);
/* Ends early on a signal, and when a child exits. */
void signals_sleep(uint64_t ns);

/* output.c */
bool recording_has_timed_out(const struct recording *recording);
/* Whether a signal or the duration has ended the recording. */
bool recording_is_over(const struct recording *recording);
/* Sends the command SIGTERM, once, if the time is up. */
void recording_enforce_time_limit(struct recording *recording);
/* Call it just before the file gets its name. Under the default name, the last recording stays. */
WF_MUST_CHECK struct wf_error *recording_keep_previous(const struct recording *recording);
struct wf_byte_sink recording_sink(struct recording *recording);

/* reset.c */
/* Finds or mounts tracefs, and says what it did. */
WF_MUST_CHECK struct wf_error *prepare_tracefs(void);
WF_MUST_CHECK struct wf_error *remove_leftovers(size_t *count);

#endif
