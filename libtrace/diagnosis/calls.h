/* Names a kernel stack by the call that a programmer made. */
#ifndef WF_CALLS_H
#define WF_CALLS_H

#include <wakeflame/timeline.h>

struct wf_blocking_call {
	wf_name name;
	bool sleep; /* it asked for time to pass */
	bool child; /* it waits for a child to end */
	bool disk;
	bool interruptible;
	bool tracing; /* it would not have waited there without a tracer */
};

struct wf_blocking_call wf_describe_call(struct wf_trace *trace, const struct wf_wait *wait);
bool wf_waker_is_timer(const struct wf_trace *trace, const struct wf_waker *waker);

#endif
