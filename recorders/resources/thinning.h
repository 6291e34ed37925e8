/*
 * A stage that drops the network's events where they would tell a reader nothing, and names each
 * device that is used.
 */
#ifndef WF_RESOURCES_THINNING_H
#define WF_RESOURCES_THINNING_H

#include "recorders/pipeline/stage.h"

/* With `is_one_lane`, a CPU's events all come in one. NULL without memory. */
struct wf_stage *wf_thinning_new(struct wf_trace *trace, const struct wf_clock *clock,
				 bool is_one_lane);
void wf_thinning_free(struct wf_stage *stage);

#endif
