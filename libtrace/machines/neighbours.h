/* Says who had a CPU of the host's, by the names that results show. */
#ifndef WF_MACHINES_NEIGHBOURS_H
#define WF_MACHINES_NEIGHBOURS_H

#include "host_machine.h"

/* Set the first member, and leave the rest zero. The names here are of the host's trace. */
struct wf_neighbours {
	struct wf_host_machine *host;
	WF_VEC(wf_name) of_users;
};

struct wf_holder_sink {
	void (*take)(void *context, uint64_t start, uint64_t end, wf_name holder);
	void *context;
};

/* Such as "[domain web]". */
wf_name wf_domain_label(struct wf_neighbours *neighbours, int32_t domain);
/* A thread's name or its domain's label; or "[unknown]" for the id 0. */
wf_name wf_user_label(struct wf_neighbours *neighbours, uint32_t user);
/* Who kept a thread of the host waiting, or under Xen a vCPU, for that time. */
void wf_blame_thread_delay(struct wf_neighbours *neighbours, struct wf_delay delay,
			   const struct wf_holder_sink *sink);
void wf_blame_vcpu_delay(struct wf_neighbours *neighbours, struct wf_delay delay,
			 const struct wf_holder_sink *sink);
/* Calls `blame` for the parts of the delays that lie between `from` and `to`. */
void wf_blame_delays(struct wf_neighbours *neighbours, const struct wf_delays *delays,
		     uint64_t from, uint64_t to, __typeof__(wf_blame_vcpu_delay) *blame,
		     const struct wf_holder_sink *sink);

#endif
