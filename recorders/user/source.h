/* A way to get user stacks. It stands between the ring buffers' events and the file. */
#ifndef WF_USER_SOURCE_H
#define WF_USER_SOURCE_H

#include "recorders/recorder.h"

struct wf_user_source {
	const char *name;
	size_t state_size;
	const char *(*summary)(void *state);
	/* Before any event is enabled. An error says why this kernel cannot do it. */
	struct wf_error *(*open)(struct wf_capture *capture, void *state);
	/* Once the buffers' size is known. It may still fail in that way. */
	struct wf_error *(*arm)(void *state);
	/* Before ftrace enables an event whose user stacks are wanted. May be NULL. */
	struct wf_error *(*follow)(void *state, const struct wf_tracepoint *tracepoint);
	struct wf_error *(*start)(void *state);
	/* Passes the event on to wf_capture_store(), now or in a later call. */
	void (*take)(void *state, uint32_t lane, const struct wf_event *event);
	/* In place of `take`, for a run whose stacks a budget has skipped. May be NULL. */
	void (*pass_over)(void *state, const struct wf_run *run);
	/*
	 * Every event before `horizon` has been taken, and if `caught_up`, every CPU has been read
	 * up to a time after the previous such call. Returns its own horizon.
	 */
	uint64_t (*drained)(void *state, uint64_t horizon, bool caught_up);
	/* With a budget: just the events that pass this filter, or all if it is NULL. May be NULL.
	 */
	struct wf_error *(*spare)(void *state, enum wf_sparing which, const char *filter);
	/* While a window is open, also the others. */
	void (*window)(void *state, enum wf_sparing which, bool open);
	/* Sleeps, but not past a signal or until its buffers overflow. May be NULL. */
	void (*sleep)(void *state, uint64_t ns);
	/* The trace's tables have moved to `old`. */
	void (*renumber)(void *state, const struct wf_trace *old);
	size_t (*memory)(const void *state);
	void (*destroy)(void *state);
};

extern const struct wf_user_source wf_user_stacks_by_perf, wf_user_stacks_by_ftrace;

#endif
