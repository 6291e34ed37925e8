/* The stage that gives each of ftrace's execs the arguments that the watcher found for it. */
#ifndef WF_ARGUMENTS_PAIRING_H
#define WF_ARGUMENTS_PAIRING_H

#include "recorders/pipeline/stage.h"
#include "watcher.h"

struct wf_sighting_supply {
	/* As wf_watcher_next(). With `is_last`, it waits for those that are still to come. */
	bool (*next)(void *context, bool is_last, struct wf_sighting *sighting);
	void *context;
};

/*
 * It adds a lane for each CPU, from `first_lane` on. That must be past the lanes of the execs, so
 * that the arguments are merged after them. NULL without memory.
 */
struct wf_stage *wf_exec_pairing_new(struct wf_trace *trace, const struct wf_clock *clock,
				     struct wf_sighting_supply supply, uint32_t first_lane);
void wf_exec_pairing_free(struct wf_stage *stage);

#endif
