/* What a guest's recording has that its host's must show too. */
#ifndef WF_MACHINES_GUEST_H
#define WF_MACHINES_GUEST_H

#include "libtrace/resources/disks.h"
#include "requests.h"

/* Events that are closer than this are one burst. */
#define WF_SHORTEST_BREAK (500 * WF_US)

/* A time in which a vCPU had events, and so ran. */
struct wf_burst {
	uint64_t start, end;
	uint64_t silence; /* before it; 0 for the first */
	int32_t vcpu;
};

/* All zeros is empty. */
struct wf_guest {
	struct wf_trace trace; /* for its input to fill */
	uint64_t start, end;
	WF_VEC(struct wf_burst) bursts; /* by start */
	WF_VEC(size_t) latest;		/* by vCPU: its last burst, counting from 1 */
	struct wf_request_log requests;
	struct wf_disks disks; /* for their names */
};

/* An event sink, whose context is the guest. */
struct wf_error *wf_guest_take(void *context, const struct wf_event *event);
void wf_guest_free(struct wf_guest *guest);

#endif
