/* A recording: what the record command drives. */
#ifndef WF_CAPTURE_H
#define WF_CAPTURE_H

#include <wakeflame/wft.h>

#include "recorders/core/command.h"

enum wf_stack_method {
	WF_STACKS_AUTO,
	WF_STACKS_TRIGGER,
	WF_STACKS_OPTION, /* for old kernels, whose triggers write to the top-level buffer */
};

enum wf_tick_method {
	WF_TICK_METHOD_AUTO,
	WF_TICK_METHOD_HRTIMER,
	WF_TICK_METHOD_INTERRUPT,
};

enum wf_user_method {
	WF_USER_STACKS_AUTO,
	WF_USER_STACKS_NONE,
	WF_USER_STACKS_FTRACE,
	WF_USER_STACKS_PERF,
};

#define WF_DEFAULT_STACK_COPY 1024

enum wf_wait_kind {
	WF_WAIT_EITHER,
	WF_WAIT_BLOCKED,
	WF_WAIT_RUNNABLE,
};

/* All zeros is no flight recorder, and any other member that is 0 has its default. */
struct wf_flight_options {
	uint64_t span, memory;
	uint64_t wait; /* that causes a dump */
	enum wf_wait_kind wait_kind;
	const char *marker; /* what a marker must start with to cause one */
	uint64_t most_dumps;
};

struct wf_capture_options {
	struct wf_command *command; /* found but not forked; or NULL */
	int32_t pid;		    /* a running process to mark as the target; or 0 */
	bool only;
	uint64_t buffer_size; /* for each CPU; 0 to go by the machine's memory */
	uint64_t max_size;
	const char *without; /* recorders to leave out, with commas between; or NULL */
	enum wf_stack_method stacks;
	enum wf_tick_method tick;
	struct wf_flight_options flight;
	uint64_t budget; /* stack walks a second; or 0 */
	enum wf_user_method user_stacks;
	uint64_t stack_copy; /* bytes of each user stack that perf copies for unwinding */
	uint64_t frequency;  /* of samples; 0 for the kernel's tick */
};

struct wf_capture_status {
	uint64_t elapsed, events, lost, lost_user_stacks, stack_walks, bytes;
	uint64_t untraced; /* for this long, someone else had stopped or changed the tracing */
	uint64_t buffer_size;
	bool stopped, full;
	uint64_t pause; /* how long to sleep before the next drain */
	const struct wf_notes *warnings;
};

struct wf_capture;

/* Whether the options can work. Changes nothing. */
WF_MUST_CHECK struct wf_error *wf_capture_check(const struct wf_capture_options *options);

/* Needs wf_tracefs_prepare(). Close the capture even if this fails. */
WF_MUST_CHECK struct wf_error *wf_capture_open(const struct wf_capture_options *options,
					       struct wf_capture **capture);
/* Starts tracing and writes the file's first chunk. The command is still held. A flight recorder
 * does not use `out`. */
WF_MUST_CHECK struct wf_error *wf_capture_start(struct wf_capture *capture,
						struct wf_byte_sink out);
/* Lets the command run. */
WF_MUST_CHECK struct wf_error *wf_capture_release_command(struct wf_capture *capture);
/* Notes, in the recording, any processes of the command that have outlived it. */
void wf_capture_note_survivors(struct wf_capture *capture);
/* WF_ERR_LIMIT when the file is full. It can still be finished then. */
WF_MUST_CHECK struct wf_error *wf_capture_drain(struct wf_capture *capture);
/* Stops tracing and nothing else, so the byte sink may call it. */
void wf_capture_stop(struct wf_capture *capture);
/* Stops, drains what is left, and ends the file. */
WF_MUST_CHECK struct wf_error *wf_capture_finish(struct wf_capture *capture);
/* Leaves tracefs as it was found. */
WF_MUST_CHECK struct wf_error *wf_capture_close(struct wf_capture *capture);

struct wf_capture_status wf_capture_status(const struct wf_capture *capture);

/* Ends early on a signal, and when a buffer needs draining. */
void wf_capture_sleep(struct wf_capture *capture, uint64_t ns);

#define WF_DUMP_CUT_SHORT_WARNING \
	"the flight recorder's memory held less than --last; give it more with --memory"

struct wf_dump {
	char summary[320]; /* what it covers, and why it was written */
	uint64_t bytes;
	bool cut_short;
};

/* For a flight recorder. A dump becomes due once the events up to its cause have been drained. */
void wf_capture_request_dump(struct wf_capture *capture, const char *reason);
bool wf_capture_dump_is_due(const struct wf_capture *capture);
/* Writes a whole file of what is kept. A failure of `out` does the recording no harm. */
WF_MUST_CHECK struct wf_error *wf_capture_dump(struct wf_capture *capture, struct wf_byte_sink out,
					       struct wf_dump *dump);
void wf_capture_forget_request(struct wf_capture *capture);

struct wf_user_stacks_report {
	bool taken;
	char text[640]; /* how, and why in no better way */
};

struct wf_user_stacks_report wf_capture_user_stacks(const struct wf_capture *capture);

/* One line of `wakeflame doctor`. */
struct wf_finding {
	const char *topic;
	bool works;
	const char *text; /* how it works; or what is missing and what would give it */
};

struct wf_findings {
	void (*report)(void *context, const struct wf_finding *finding);
	void *context;
};

/* Reports what this kernel can record. An error means that it cannot record at all. */
WF_MUST_CHECK struct wf_error *wf_capture_diagnose(const struct wf_findings *findings);

#endif
