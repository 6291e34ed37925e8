/* Frames that have a name but no address, such as [truncated]. */
#ifndef WF_NAMED_FRAME_H
#define WF_NAMED_FRAME_H

#include <wakeflame/trace.h>

/* The stack in which `caller`, or nothing if that is 0, has called `function`. */
static inline wf_stack wf_call_by_name(struct wf_trace *trace, wf_stack caller,
				       const char *function)
{
	struct wf_location location = { .function = wf_trace_name(trace, function) };

	return wf_trace_call(trace, caller, wf_trace_location(trace, &location));
}

#endif
