/*
 * A stage that drops the network's events where they would tell a reader nothing, and names each
 * device that is used.
 */
#ifndef WF_RESOURCES_THINNING_H
#define WF_RESOURCES_THINNING_H

#include "recorders/pipeline/stage.h"

/*
 * With `is_one_lane`, a CPU's events all come in one. It sets `*senders_doubted_at` whenever only a
 * waking's stack has shown that a thread sent its packet. NULL without memory.
 */
struct wf_stage *wf_thinning_new(struct wf_trace *trace, const struct wf_clock *clock,
				 bool is_one_lane, uint64_t *senders_doubted_at);
void wf_thinning_free(struct wf_stage *stage);

#endif
