/* Lists a machine's block requests, each with its times and the sector that it was made for. */
#ifndef WF_MACHINES_REQUESTS_H
#define WF_MACHINES_REQUESTS_H

#include <wakeflame/trace.h>

#define WF_NO_SECTOR UINT64_MAX

struct wf_request {
	uint64_t start, end; /* `end` is 0 until it is done */
	uint64_t sector;     /* before any partition or volume moved it; WF_NO_SECTOR in a flush */
	int32_t disk;
	uint32_t user;	 /* for the owner of the list */
	uint32_t behind; /* the next one in flight at the same place, counting from 1 */
};

/* Set the first member, and leave the rest zero. */
struct wf_request_log {
	uint8_t first_event; /* the type that begins one: a host's submission, or a guest's issue */

	WF_VEC(struct wf_request) list; /* by start */
	WF_TABLE(struct wf_flight_row) in_flight;
	WF_TABLE(struct wf_remap_row) remaps;
};

/* Takes any event. Returns the request that it begins, until the next call; or NULL. */
struct wf_request *wf_request_log_follow(struct wf_request_log *requests,
					 const struct wf_event *event);
/* Drops those that never ended. */
void wf_request_log_finish(struct wf_request_log *requests);
void wf_request_log_free(struct wf_request_log *requests);

#endif
