/* The trace's clock, and when on it the recording started and stopped. */
#ifndef WF_COMMON_CLOCK_H
#define WF_COMMON_CLOCK_H

#include <wakeflame/base.h>

struct wf_clock {
	uint64_t offset; /* from this process's monotonic clock, which a time namespace shifts */
	uint64_t start;	 /* 0 until tracing starts */
	uint64_t stop;	 /* 0 until it stops */
};

static inline uint64_t wf_clock_now(const struct wf_clock *clock)
{
	return wf_monotonic_time() + clock->offset;
}

/* The present, or the stop if that has come. */
static inline uint64_t wf_clock_end(const struct wf_clock *clock)
{
	return clock->stop ? clock->stop : wf_clock_now(clock);
}

#endif
