/*
 * What a recording of dom0 or of a KVM host says of its guests, and of those who compete with them.
 */
#ifndef WF_HOST_MACHINE_H
#define WF_HOST_MACHINE_H

#include <wakeflame/timeline.h>

#include "libtrace/chains/track.h"
#include "requests.h"
#include "vcpus.h"

/* A thread of the host under one name. The value of a track is the id of one, or 0. */
struct wf_user {
	struct wf_user_key {
		uint32_t thread;
		wf_name name;
	} key;
	int32_t pid;
	int32_t domain; /* that it works for, or 0 */
	bool is_idle;
};

struct wf_domain_row {
	int32_t key;
	wf_name name;
};

struct wf_process_row {
	int32_t key;
	int32_t domain;
};

struct wf_host_disk {
	int32_t key;
	wf_name label;
	struct wf_track users; /* whose requests it served */
};

struct wf_host_thread {
	struct wf_delays delays; /* of any but a vCPU, only the long ones */
	uint32_t vcpu;		 /* its id, or 0 */
	uint64_t entered;	 /* the guest, if it is in there */
};

/* The same moment on the host's clock and on the TSC. */
struct wf_tsc_link {
	uint64_t time, cycles;
};

/* All zeros is empty. */
struct wf_host_machine {
	struct wf_trace trace; /* for its input to fill */
	struct wf_timeline *timeline;
	struct wf_summary summary;

	WF_TABLE(struct wf_user) users;
	WF_TABLE(struct wf_domain_row) domains;
	WF_TABLE(struct wf_process_row) processes; /* that work for a domain */
	WF_VEC(struct wf_track) cpus;
	WF_TABLE(struct wf_host_disk) disks;
	WF_VEC(struct wf_host_thread) threads; /* by id */
	struct wf_request_log requests;	       /* each has its submitter as `user` */
	WF_VEC(struct wf_tsc_link) links;

	struct wf_vcpus vcpus;
	/* From xentrace: by physical CPU, the id of the vCPU on it, or WF_XEN_IDLE. */
	WF_VEC(struct wf_track) physical_cpus;
	WF_VEC(struct wf_stay)
	unsteady; /* when the domains' clocks strayed from xentrace's; by time */
	bool has_xentrace;
};

#define WF_XEN_IDLE UINT32_MAX

/* An event sink, whose context is the host. */
struct wf_error *wf_host_machine_take(void *context, const struct wf_event *event);
WF_MUST_CHECK struct wf_error *wf_host_machine_finish(struct wf_host_machine *host);
void wf_host_machine_free(struct wf_host_machine *host);

bool wf_host_machine_is_dom0(const struct wf_host_machine *host);
uint64_t wf_unsteady_time(const struct wf_host_machine *host, uint64_t from, uint64_t to);
/* Its name, or else its number. */
const char *wf_domain_name(struct wf_host_machine *host, int32_t domain);

static inline const struct wf_user *wf_user_at(const struct wf_host_machine *host, uint32_t id)
{
	return &host->users.items[id - 1];
}

#endif
