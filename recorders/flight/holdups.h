/*
 * Tells a wait that holds work up from one that is idle, by that wait alone. `why` starts from the
 * same rules, and then also weighs the threads' habits, which takes a whole trace.
 */
#ifndef WF_FLIGHT_HOLDUPS_H
#define WF_FLIGHT_HOLDUPS_H

#include "libtrace/resources/network.h"
#include "libtrace/sites/site.h"
#include "libtrace/timeline/live.h"

/* All zeros is the start. */
struct wf_holdups {
	struct wf_endpoints endpoints;
	struct wf_event segment; /* the latest of TCP */
	WF_TABLE(struct segment_waking) wakings;

	struct wf_trace names; /* of the frames, kept out of the recording's own tables */
	struct wf_paths paths;
	struct wf_frames frames;
	WF_TABLE(struct known_site) sites;
};

/* Each event, in order of time. */
void wf_holdups_note(struct wf_holdups *holdups, const struct wf_event *event);
/* For the thread's present or latest wait. */
bool wf_is_holdup(struct wf_holdups *holdups, const struct wf_trace *trace,
		  const struct wf_thread *thread, const struct wf_wait *wait);
/* When the trace's ids change, and in the end. */
void wf_holdups_forget(struct wf_holdups *holdups);

#endif
