/*
 * Who called each frame, by its address and its depth in the stack, as whole stacks have shown.
 * This completes a stack whose inner frames are new, as they are whenever a thread is preempted.
 */
#ifndef WF_UNWIND_CALLERS_H
#define WF_UNWIND_CALLERS_H

#include "resolver.h"

#define WF_SIGHTINGS_TO_TRUST 3

struct placed_frame {
	uint64_t word; /* of a walk; or 0, beyond the root */
	uint32_t space, depth;
};

struct known_caller {
	struct placed_frame key, caller;
	uint8_t sightings;
	bool is_ambiguous;
};

/* All zeros is empty. */
struct wf_callers {
	WF_TABLE(struct known_caller) by_callee;
	uint32_t version; /* changes whenever an answer may have */
	WF_VEC(uint64_t) walk;
};

/* Right after `resolved` has been resolved. It teaches something only if it is fresh and whole. */
void wf_callers_learn(struct wf_callers *callers, const struct view *view,
		      const struct wf_resolved *resolved);
/* 0 unless every missing frame has had just one caller, often enough. */
wf_stack wf_callers_complete(struct wf_callers *callers, const struct view *view,
			     const struct wf_resolved *part);
void wf_callers_free(struct wf_callers *callers);

#endif
