/*
 * Finds when a cgroup's limits held its threads back. No event says so. But a CPU quota that is
 * spent stops the cgroup on a CPU from its last run there until a timer refills it.
 */
#ifndef WF_RESOURCES_QUOTAS_H
#define WF_RESOURCES_QUOTAS_H

#include <wakeflame/trace.h>

#include "libtrace/base/majority.h"

#define WF_STOPS_KEPT 8

/* A quota's timer fires a little after its time, and cpu.stat's counter moves only then. */
#define WF_REFILL_DELAY (5 * WF_MS)

struct wf_stop {
	uint64_t start, end;
	wf_name label;
};

struct cgroup_row {
	wf_name key;
	uint32_t parent; /* its id, or 0 */
	wf_name label;	 /* once it has been throttled */
	uint64_t throttled_from, throttled_until, over_high_until;
	struct wf_majority timer; /* the one that seems to refill it */
};

struct timer_row {
	uint64_t key;
	uint64_t last_expiry;
};

struct run_queue_row {
	struct run_queue_key {
		uint32_t cgroup;
		int32_t cpu;
	} key;
	uint64_t last_ran;
	struct wf_stop stops[WF_STOPS_KEPT]; /* the latest first */
};

/* Set `trace`, and leave the rest zero. */
struct wf_quotas {
	struct wf_trace *trace;
	bool is_active;	   /* before this, no call about a CPU is needed */
	bool has_counters; /* the recorder has read the cgroups' own counts */
	WF_TABLE(struct cgroup_row) cgroups;
	WF_TABLE(struct timer_row) timers;
	struct timer_row latest;
	WF_TABLE(struct run_queue_row) queues;
};

/* For THROTTLED, MEMORY_HIGH, REFILL and QUOTA_TIMER. */
void wf_quotas_event(struct wf_quotas *quotas, const struct wf_event *event);

struct wf_dispatch {
	wf_name cgroup;
	int32_t cpu;
	uint64_t now, runnable_since;
	uint64_t idle_since; /* of the CPU; `now` if it was busy */
};

void wf_quotas_leave_cpu(struct wf_quotas *quotas, wf_name cgroup, int32_t cpu, uint64_t now);
void wf_quotas_take_cpu(struct wf_quotas *quotas, const struct wf_dispatch *dispatch);
/* The first throttled part of a runnable time. Its label is 0 if there is none. */
struct wf_stop wf_quotas_first_stop(struct wf_quotas *quotas, wf_name cgroup, int32_t cpu,
				    uint64_t from, uint64_t to);
/* The label for a thread that has been held at a memory.high since `since`. */
wf_name wf_quotas_memory_label(struct wf_quotas *quotas, wf_name cgroup, uint64_t since);
void wf_quotas_free(struct wf_quotas *quotas);

#endif
