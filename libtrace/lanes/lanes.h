/*
 * The data of the report's timeline: a lane of states for each thread. Where there are too many
 * spans, the longest and those that were asked for stay exact, and the rest are summarised.
 * plugins/output/html/lanes.js reads the JSON.
 */
#ifndef WF_LANES_H
#define WF_LANES_H

#include "libtrace/chains/critical_path.h"
#include "libtrace/machines/pair.h"
#include "pieces.h"

enum wf_lane_role {
	WF_LANE_UNUSED,
	WF_LANE_CHOSEN,
	WF_LANE_WAKER, /* only on a chosen thread's chains */
	WF_LANE_DISK,
	WF_LANE_HOST,
	/* For an event loop's wait for another machine; followed, but not drawn. */
	WF_LANE_STAND_IN,
};

struct wf_lane {
	enum wf_lane_role role;
	wf_name name;		/* of a stand-in's loop */
	WF_VEC(uint8_t) marks;	/* by the index of a span: bits of enum wf_span_mark */
	WF_VEC(uint32_t) skips; /* likewise: up to where all of each span has been followed; or 0 */
};

/* A CPU or a disk of the host's, on the guest's clock. */
struct wf_host_lane {
	wf_name name;
	struct wf_track states;
};

/* Set the members up to `context`, and leave the rest zero. */
struct wf_lanes {
	struct wf_store *store;
	uint64_t trace_start, from, to;
	wf_name (*group_of)(void *context, const struct wf_thread *thread);
	void *context;

	WF_VEC(struct wf_lane) threads; /* by id */
	WF_VEC(struct wf_host_lane) of_host;
	WF_VEC(struct wf_leg) critical_path; /* the latest first */
};

/* lanes.c */
void wf_lanes_choose(struct wf_lanes *lanes, uint32_t thread);
/* Once all are chosen: adds those whom they waited for, with stacks for only that time. */
void wf_lanes_add_wakers(struct wf_lanes *lanes);
/* Keeps a thread's spans of that time exact, and then its wakers', until `effort` spans are. */
void wf_lanes_keep(struct wf_lanes *lanes, struct wf_leg wait, int effort);
void wf_lanes_add_leg(struct wf_lanes *lanes, const struct wf_leg *leg);
void wf_lanes_free(struct wf_lanes *lanes);

/* host_lanes.c */
void wf_lanes_add_host(struct wf_lanes *lanes, struct wf_pair *pair);

/* json.c */
void wf_lanes_write(struct wf_lanes *lanes, FILE *out);

#endif
