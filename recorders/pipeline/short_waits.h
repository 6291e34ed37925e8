/*
 * The stage of --min-wait. It takes the stacks from a wait that proves shorter: those of its
 * switch, and of the thread that woke it. So it holds every event for that long.
 */
#ifndef WF_PIPELINE_SHORT_WAITS_H
#define WF_PIPELINE_SHORT_WAITS_H

#include "stage.h"

/* NULL without memory. */
struct wf_stage *wf_short_waits_new(struct wf_trace *trace, const struct wf_clock *clock,
				    uint64_t min_wait);
void wf_short_waits_free(struct wf_stage *stage);

#endif
