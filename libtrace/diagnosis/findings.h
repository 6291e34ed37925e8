/* A diagnosis, as data. It outlives the analysis, though not its trace. */
#ifndef WF_FINDINGS_H
#define WF_FINDINGS_H

#include <wakeflame/timeline.h>

#include "lengths.h"
#include "libtrace/base/majority.h"

#define WF_LONGEST_WAITS 5
#define WF_MOST_NAMES_IN_A_CAUSE 12

/* Where a chain ends. */
enum wf_cause_kind {
	WF_CAUSE_CALL, /* the last thread was blocked in `call`; the waiter, if there is no `via` */
	WF_CAUSE_RUNNING,  /* the last thread was working */
	WF_CAUSE_RUNNABLE, /* it lacked a CPU, which `holder` most often keeps from it */
	WF_CAUSE_UNKNOWN,  /* its time is unknown */
	WF_CAUSE_BUSY_CPU, /* the waiter lacked a CPU, which `holder` had */
	WF_CAUSE_IDLE_CPU,
	WF_CAUSE_STEAL,
	WF_CAUSE_TRACING,
	WF_CAUSE_THROTTLED, /* the last thread was runnable, but the quota `stall` was spent */
};

/* Which of the wakers on a chain its cause does not name. */
enum wf_left_out {
	WF_NAMES_ALL,
	WF_LEAVES_OUT_SOME, /* those after the first of `via` */
	WF_LEAVES_OUT_ALL,
};

/* Has no padding, so that it can be a table's key. A member that its kind does not use is 0. */
struct wf_cause {
	uint32_t kind;
	uint32_t via; /* the wakers' names, nearest first, as an id in `name_lists` */
	wf_name call, holder;
	wf_name stall;		      /* of a call, the disk that was serving `holder` */
	uint8_t is_disk, lacks_waker; /* of the call */
	uint16_t left_out;	      /* an enum wf_left_out */
};

struct wf_cause_row {
	struct wf_cause key;
};

enum wf_finding_class {
	WF_FINDING_HELD,
	WF_FINDING_TRACING,
	WF_FINDING_IDLE,
};

/* The labels of the group's own wait, and of the wait at the end of its chain. */
enum wf_label_place {
	WF_OWN_RESOURCE,
	WF_OWN_STALL,
	WF_END_RESOURCE,
	WF_END_STALL,
	WF_LABEL_PLACES,
};

struct wf_labels {
	wf_name at[WF_LABEL_PLACES];
};

/* The time that the threads of one group lost to one cause. */
struct wf_finding {
	struct wf_finding_key {
		uint32_t class;
		wf_name group;
		uint32_t cause;
	} key;
	uint64_t ns;
	uint32_t order; /* of first appearance, which settles ties */
	wf_name site;	/* the call of all of its waits; 0 if they differ */
	/* Findings are not split by labels. Each has those that most of its time has. */
	struct wf_labels labels;
	struct wf_majority votes[WF_LABEL_PLACES];
	bool estimated, outside_target;
	uint64_t last_wait, last_wait_ns;
	struct wf_lengths waits; /* what each gave to it; see `keeps_waits` */
};

/* What one wait, or a part of one, gives to a finding. */
struct wf_contribution {
	uint64_t ns;
	uint64_t wait; /* any number that tells it from the wait before; 0 if it is no wait */
	wf_name site;
	bool estimated, outside_target;
	struct wf_labels labels;
};

struct wf_long_wait {
	uint64_t start, length; /* from the start of the trace; a free place has length 0 */
	wf_name name, group;
	int32_t tid;
	uint32_t cause;
	bool outside_target;
	struct wf_labels labels;
};

/* The time for which the critical path was on one step, doing one thing. */
struct wf_path_part {
	struct wf_path_part_key {
		wf_name name, detail; /* such as cc1 and huge.c */
		uint32_t kind;	      /* an enum wf_span_kind */
		wf_name call, waker;  /* of a blocked one; the waker is a user thread, or 0 */
		wf_name throttle;     /* of a runnable one */
	} key;
	uint64_t ns;
};

/* How some threads' time divides, whatever the filters on waits and CPUs leave out. */
struct wf_times {
	uint64_t of_kind[WF_SPAN_KINDS];
	uint64_t stolen; /* a part of the running time */
};

struct wf_group_totals {
	uint64_t ns;
	uint32_t threads;
	bool is_pool;
};

/* Set the first two members, and leave the rest zero. */
struct wf_diagnosis {
	const struct wf_trace *trace;
	bool keeps_waits; /* which only JSON shows */

	struct wf_times times, first_thread_times;
	wf_name first_thread;
	uint64_t steal_ns, cpu_ns;	       /* of all CPUs in the whole trace */
	WF_VEC(struct wf_group_totals) groups; /* by name */

	struct wf_pool name_lists;
	WF_TABLE(struct wf_cause_row) causes;
	WF_TABLE(struct wf_finding) findings;
	struct wf_long_wait longest[WF_LONGEST_WAITS];
	WF_TABLE(struct wf_path_part) critical_path; /* of a command; sorted in the end */
	uint64_t critical_ns;
	bool is_finished;
};

void wf_diagnosis_free(struct wf_diagnosis *diagnosis);
/* Its id, from 1; or 0 without memory. */
uint32_t wf_diagnosis_cause(struct wf_diagnosis *diagnosis, const struct wf_cause *cause);
void wf_diagnosis_add(struct wf_diagnosis *diagnosis, struct wf_finding_key key,
		      const struct wf_contribution *part);
void wf_diagnosis_rank(struct wf_diagnosis *diagnosis, struct wf_long_wait candidate);
/* Sorts by class, and then by falling time. Nothing can be added after this. */
void wf_diagnosis_finish(struct wf_diagnosis *diagnosis);

struct wf_names {
	const char *bytes; /* not aligned */
	size_t count;
};

static inline wf_name wf_names_at(struct wf_names names, size_t index)
{
	wf_name name;

	memcpy(&name, names.bytes + index * sizeof(name), sizeof(name));
	return name;
}

struct wf_names wf_cause_via(const struct wf_diagnosis *diagnosis, const struct wf_cause *cause);

static inline const struct wf_cause *wf_cause_at(const struct wf_diagnosis *diagnosis, uint32_t id)
{
	return &diagnosis->causes.items[id - 1].key;
}

static inline uint64_t wf_times_sum(const struct wf_times *times)
{
	const uint64_t *of = times->of_kind;

	return of[WF_RUNNING] + of[WF_RUNNABLE] + of[WF_BLOCKED] + of[WF_UNKNOWN];
}

#endif
