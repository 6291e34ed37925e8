/* Follows block requests, and shares each disk's time among those who submitted them. */
#ifndef WF_RESOURCES_DISKS_H
#define WF_RESOURCES_DISKS_H

#include <wakeflame/timeline.h>

#include "disk_cost.h"

/* Has no padding, so that it can be a table's key. */
struct wf_submitter {
	const struct wf_thread *thread;
	struct wf_deputy deputy;
	wf_name name;
	uint32_t unused;
};

struct wf_disk {
	struct wf_thread thread; /* its name is the disk's label */
	int32_t device;
	uint64_t shared_until;
	uint64_t last_progress; /* its latest completion, or the end of its idleness */
	struct wf_disk_cost cost;
	uint32_t flusher; /* the submitter who last asked for the cache to be flushed */
	WF_VEC(struct disk_user) users;
};

struct device_row {
	int32_t key;
	wf_name name;
	struct wf_disk *disk;
};

struct submitter_row {
	struct wf_submitter key;
};

struct request_row {
	struct request_key {
		uint64_t device, sector;
	} key;
	uint64_t time;	    /* of its latest event; 0 once it is done */
	uint64_t size;	    /* its sectors plus one; 0 until it is issued */
	uint32_t submitter; /* its id, or 0 */
};

/* Set the first three members, and leave the rest zero. */
struct wf_disks {
	struct wf_trace *trace;
	const struct wf_observer *observer;
	uint32_t *last_thread_id;

	WF_TABLE(struct device_row) devices;
	WF_TABLE(struct submitter_row) submitters;
	WF_TABLE(struct request_row) requests;
	size_t requests_kept;
};

void wf_disks_name_device(struct wf_disks *disks, const struct wf_event *event);
wf_name wf_disks_device_name(struct wf_disks *disks, int32_t device);
/* Takes the three events of a request. Returns its disk, or NULL without memory. */
struct wf_disk *wf_disks_follow(struct wf_disks *disks, const struct wf_event *event,
				const struct wf_submitter *submitter);
/* Shares out the time up to `now`, and forgets the requests in flight. */
void wf_disks_settle(struct wf_disks *disks, uint64_t now);
void wf_disks_free(struct wf_disks *disks);

#endif
