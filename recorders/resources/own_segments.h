/*
 * A stage for --only. Anyone's packet can arrive while the target has the CPU, so it drops the TCP
 * segments, with their addresses, but for those that the target itself sent over loopback.
 */
#ifndef WF_RESOURCES_OWN_SEGMENTS_H
#define WF_RESOURCES_OWN_SEGMENTS_H

#include "recorders/pipeline/stage.h"

/* NULL without memory. */
struct wf_stage *wf_own_segments_new(const struct wf_trace *trace);
void wf_own_segments_free(struct wf_stage *stage);

#endif
