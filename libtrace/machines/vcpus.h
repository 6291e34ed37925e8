/* When each vCPU ran and when it was kept waiting, on its host's clock. */
#ifndef WF_MACHINES_VCPUS_H
#define WF_MACHINES_VCPUS_H

#include <wakeflame/trace.h>

struct wf_stay {
	uint64_t start, end;
};

/* A time for which a vCPU, or a thread of the host, was ready and lacked a CPU. */
struct wf_delay {
	uint64_t start, end;
	int32_t cpu;	  /* that it then got, or WF_NO_CPU */
	wf_name throttle; /* the label of the quota that was spent, or 0 */
};

struct wf_delays {
	struct wf_delay *items;
	size_t count, capacity;
};

struct wf_vcpu {
	struct wf_vcpu_key {
		int32_t domain; /* Xen's number, or under KVM the process */
		int32_t number;
	} key;
	WF_VEC(struct wf_stay) stays; /* in which it ran, or may have; short breaks are left in */
	struct wf_delays delays;
};

/* All zeros is none. */
struct wf_vcpus {
	WF_TABLE(struct wf_vcpu) table;
	uint64_t start, end; /* of the time that is known */
};

/* In order of time. */
void wf_vcpu_add_stay(struct wf_vcpu *vcpu, uint64_t start, uint64_t end);
void wf_vcpus_free(struct wf_vcpus *vcpus);

#endif
