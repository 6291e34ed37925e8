/* Counts the stack walks that each thread causes, and decides whose to spare. */
#ifndef WF_BUDGET_STORMS_H
#define WF_BUDGET_STORMS_H

#include <wakeflame/trace.h>

#include "recorders/common/options.h"
#include "recorders/common/spared.h"

/* A thread whose stacks are spared. */
struct wf_stormy {
	int32_t key;
	unsigned int calm_reviews; /* in a row */
	uint64_t last_seen, last_described;
	uint64_t usual_pause; /* between two of its walks */
};

/* Set `trace` and `limits`, and leave the rest zero. */
struct wf_storms {
	const struct wf_trace *trace;
	struct wf_budget_limits limits;
	WF_TABLE(struct walker) walkers; /* since the last review */
	uint64_t walks, samples;	 /* really made since then: all, and the spared threads' */
	WF_TABLE(struct wf_stormy) stormy;
	struct wf_spared spared;
	double credit; /* walks that were allowed but not made; a debt if negative */
};

/* Since the last review. */
struct wf_storm_review {
	uint64_t spared;  /* the walks that the spared threads would have caused */
	bool has_changed; /* the set of spared threads */
	bool is_overrun;  /* the others cause far more walks than they may */
};

/* For switches, wakings and handlers, once they have any stacks that they get. */
void wf_storms_count(struct wf_storms *storms, const struct wf_event *event, uint32_t times,
		     uint64_t last_time);
struct wf_storm_review wf_storms_review(struct wf_storms *storms, uint64_t elapsed);
void wf_storms_free(struct wf_storms *storms);

#endif
