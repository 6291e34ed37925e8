/* Decides when a dump is due. */
#ifndef WF_FLIGHT_REQUESTS_H
#define WF_FLIGHT_REQUESTS_H

#include "holdups.h"
#include "recorders/common/options.h"

/* Set `options` and `trace`, and leave the rest zero. */
struct wf_dump_requests {
	const struct wf_flight_options *options;
	struct wf_trace *trace;
	bool has_target; /* then only its waits count */
	uint64_t due;	 /* 0 if no dump is wanted */
	char reason[160];
	uint64_t quiet_until; /* no wait causes a dump before this */
	uint64_t last_check;  /* of the open waits */
	unsigned int automatic_dumps;
	struct wf_holdups holdups;
};

/* Replaces any other request. */
void wf_requests_force(struct wf_dump_requests *requests, uint64_t due, const char *reason);
/* The callbacks of a timeline's observer, with the requests as its context. */
void wf_requests_note_event(void *context, const struct wf_event *event);
void wf_requests_note_span(void *context, const struct wf_span *span);
/* The timeline has had every event before `now`. */
void wf_requests_check_open_waits(struct wf_dump_requests *requests,
				  const struct wf_timeline *timeline, uint64_t now);
/* A dump has been written, or has failed. */
void wf_requests_clear(struct wf_dump_requests *requests, uint64_t now);

#endif
