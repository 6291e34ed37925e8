/* What the user asked of a recording. */
#ifndef WF_COMMON_OPTIONS_H
#define WF_COMMON_OPTIONS_H

#include <wakeflame/filter.h>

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
	WF_WAIT_ANY, /* as WF_WAIT_EITHER, but even if the thread is idle */
};

/* All zeros is no flight recorder, and any other member that is 0 has its default. */
struct wf_flight_options {
	uint64_t span, memory;
	uint64_t wait; /* that causes a dump */
	enum wf_wait_kind wait_kind;
	struct wf_pattern threads; /* whose waits count, by name */
	const char *marker;	   /* what a marker must start with to cause one */
	uint64_t most_dumps;
};

/* In stack walks a second. All zeros takes every stack. */
struct wf_budget_limits {
	uint64_t all, one_thread; /* past either, the busiest threads are spared */
	uint64_t samples;	  /* what may be spent on those */
	bool is_default;	  /* otherwise the other threads' walks count as samples too */
};

struct wf_capture_options {
	struct wf_command *command; /* found but not forked; or NULL */
	int32_t pid;		    /* a running process to mark as the target; or 0 */
	const char *cgroup;	    /* whose processes are the target, as it was typed; or NULL */
	bool only;
	uint64_t buffer_size; /* for each CPU; 0 to go by the machine's memory */
	uint64_t max_size;
	const char *without; /* recorders to leave out, with commas between; or NULL */
	enum wf_stack_method stacks;
	enum wf_tick_method tick;
	struct wf_flight_options flight;
	uint64_t rotation; /* the span of each file; or 0 for a single one */
	uint64_t min_wait; /* a shorter wait keeps no stacks; or 0 */
	struct wf_budget_limits budget;
	enum wf_user_method user_stacks;
	uint64_t stack_copy; /* bytes of each user stack that perf copies for unwinding */
	uint64_t frequency;  /* of samples; 0 for the kernel's tick */
};

#endif
