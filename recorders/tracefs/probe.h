/* Learns how this kernel behaves by tracing a few events of our own, before a recording starts. */
#ifndef WF_TRACEFS_PROBE_H
#define WF_TRACEFS_PROBE_H

#include "recorders/proc/command.h"
#include "tracer.h"

struct wf_kernel_view {
	int32_t own_tid, command_tid; /* as the kernel knows them, outside any pid namespace */
	uint64_t clock_offset;	      /* from this process's monotonic clock to the trace's */
};

/* `trace` is the tracer's. Forks `command`, unless that is NULL, and leaves it held. */
WF_MUST_CHECK struct wf_error *wf_probe_ids(struct wf_tracer *tracer, struct wf_trace *trace,
					    struct wf_command *command,
					    struct wf_kernel_view *view);
/*
 * Whether stack triggers write into our instance; on old kernels they write to the top level.
 * `keep_switches` leaves sched_switch set up, since undoing that is slow.
 */
WF_MUST_CHECK struct wf_error *wf_probe_triggers(struct wf_tracer *tracer, struct wf_trace *trace,
						 int32_t own_tid, bool keep_switches, bool *work);
/* Turns ftrace's user stacks on, if this kernel has them. */
WF_MUST_CHECK struct wf_error *wf_probe_user_stacks(struct wf_tracer *tracer,
						    struct wf_trace *trace);

#endif
