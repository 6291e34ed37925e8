/* A method of getting user stacks, and the stage that adds them to the events. */
#ifndef WF_USER_METHOD_H
#define WF_USER_METHOD_H

#include "recorders/common/options.h"
#include "recorders/common/spared.h"
#include "recorders/common/target.h"
#include "recorders/pipeline/stage.h"
#include "recorders/tracefs/tracer.h"
#include "sleepers.h"

/* All that these point to outlives the stage. */
struct wf_user_setup {
	const struct wf_capture_options *options;
	const struct wf_clock *clock;
	const struct wf_target *target;
	const struct wf_kallsyms *kallsyms;
	struct wf_tracer *tracer;
	struct wf_trace *trace;
	bool has_sched, has_tick; /* those recorders are in use */
};

/* Someone who looks at waits while they last, and so more often than the drains come. */
struct wf_wait_watcher {
	/* UINT64_MAX while it has no need. */
	uint64_t (*time_to_next_look)(struct wf_wait_watcher *watcher);
	/* The event has just its time and its two threads. `pid` is 0 for a kernel thread. */
	void (*note_switch)(struct wf_wait_watcher *watcher, const struct wf_event *event,
			    int32_t pid);
	void (*look)(struct wf_wait_watcher *watcher);
	void (*note_new_thread)(struct wf_wait_watcher *watcher, uint64_t time);
};

/* A method's state starts with this. */
struct wf_user_stage {
	struct wf_stage stage;
	const struct wf_user_method_ops *method;
	struct wf_sleepers sleepers;
	bool reads_sleepers;	    /* their user stacks are wanted, and /proc has their ids */
	bool samples_tickless_cpus; /* perf's clock stands in for the tick on nohz_full CPUs */
	bool names_futexes;	    /* a switch gets its word, where the method has the registers */
	struct wf_wait_watcher *watcher; /* served in the method's `sleep`; or NULL */
};

/* Each function gets the method's state, which starts zeroed. */
struct wf_user_method_ops {
	const char *name;
	size_t state_size;
	const char *(*summary)(void *state);
	/* Fills in the stage, before any event is enabled. An error says why the method cannot
	 * work. */
	struct wf_error *(*open)(void *state, const struct wf_user_setup *setup);
	/* Once the buffers' size is known. It may still find that it cannot work. */
	struct wf_error *(*arm)(void *state);
	/* Just before tracing starts. */
	struct wf_error *(*start)(void *state);
	void (*destroy)(void *state);

	/* The rest may be NULL. */

	/* Before ftrace enables an event whose user stacks are wanted. */
	struct wf_error *(*follow)(void *state, const struct wf_tracepoint *tracepoint);
	/* For a budget: needs only the stacks that pass this filter, or all if it is NULL. */
	struct wf_error *(*spare)(void *state, enum wf_sparing which, const char *filter,
				  const struct wf_spared *spared);
	/* While a budget's window is open, takes those of the other events too. */
	void (*window)(void *state, enum wf_sparing which, bool open);
	/* Sleeps, but not past a signal, nor until its own buffers overflow. */
	void (*sleep)(void *state, uint64_t ns);
	/* With --only, for a process that has joined the target without descending from it. */
	struct wf_error *(*adopt)(void *state, int32_t pid);
};

extern const struct wf_user_method_ops wf_user_stacks_by_perf, wf_user_stacks_by_ftrace;

/* The pause between two drains. `user` may be NULL. */
static inline void wf_user_stage_sleep(struct wf_user_stage *user, uint64_t ns)
{
	if (user && user->method->sleep)
		user->method->sleep(user, ns);
	else
		nanosleep(&(struct timespec){ (time_t)(ns / WF_SECOND), (long)(ns % WF_SECOND) },
			  NULL);
}

#endif
