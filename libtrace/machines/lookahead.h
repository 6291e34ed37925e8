/* Holds a guest's events back until the steal of their time is known. */
#ifndef WF_LOOKAHEAD_H
#define WF_LOOKAHEAD_H

#include "steal.h"

/* Set the first two members, and leave the rest zero. */
struct wf_lookahead {
	struct wf_steal *steal;
	struct wf_event_sink sink;

	WF_VEC(struct wf_event) held;
	size_t passed;	     /* of those */
	uint64_t hold_until; /* unless more steal comes */
	bool has_started;
};

/* An event sink, whose context is the lookahead. */
struct wf_error *wf_lookahead_take(void *context, const struct wf_event *event);
WF_MUST_CHECK struct wf_error *wf_lookahead_finish(struct wf_lookahead *lookahead);
void wf_lookahead_free(struct wf_lookahead *lookahead);

#endif
