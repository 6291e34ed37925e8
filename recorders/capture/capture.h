/* A recording: what the record command drives. */
#ifndef WF_CAPTURE_H
#define WF_CAPTURE_H

#include "recorders/common/checkup.h"
#include "recorders/flight/flight.h"
#include "recorders/flight/rotation.h"
#include "recorders/proc/command.h"

struct wf_capture_status {
	uint64_t elapsed, events, lost, lost_user_stacks, bytes;
	uint64_t untraced; /* for this long, someone else had stopped or changed the tracing */
	uint64_t buffer_size;
	bool stopped, full;
	bool has_spared; /* some threads' stacks, for the budget */
	uint64_t pause;	 /* how long to sleep before the next drain */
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
WF_MUST_CHECK struct wf_error *wf_capture_start(struct wf_capture *capture, struct wf_files out);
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

/* Only after a start that succeeded. */
struct wf_capture_status wf_capture_status(const struct wf_capture *capture);

/* Ends early on a signal, and when a buffer needs draining. */
void wf_capture_sleep(struct wf_capture *capture, uint64_t ns);

/* For its dumps. NULL until the start, and without --last. */
struct wf_flight *wf_capture_flight(struct wf_capture *capture);

struct wf_user_stacks_report {
	char text[640]; /* how, and why in no better way */
};

struct wf_user_stacks_report wf_capture_user_stacks(const struct wf_capture *capture);

/* Reports what this kernel can record. An error means that it cannot record at all. */
WF_MUST_CHECK struct wf_error *wf_capture_diagnose(const struct wf_checkup *checkup);

#endif
