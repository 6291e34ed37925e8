/* A diagnosis, as data. It outlives the analysis, though not its trace. */
#ifndef WF_FINDINGS_H
#define WF_FINDINGS_H

#include <wakeflame/timeline.h>

#include "lengths.h"
#include "libtrace/sites/hot.h"
#include "libtrace/sites/purpose.h"

/* More are kept than are shown, since the findings of some may be folded into others. */
#define WF_LONGEST_WAITS 16
#define WF_MOST_NAMES_IN_A_CAUSE 12
#define WF_CPU_USERS 3
#define WF_HELD_ROWS 5
#define WF_RARE_ROWS 2

/* Where a chain ends: what its last thread was doing. That is the waiter, if there is no other. */
enum wf_cause_kind {
	WF_CAUSE_CALL, /* it was blocked */
	WF_CAUSE_RUNNING,
	WF_CAUSE_RUNNABLE,
	WF_CAUSE_UNKNOWN,
	WF_CAUSE_RESTING,   /* it is a server that had nothing to do */
	WF_CAUSE_THROTTLED, /* it was runnable, but the quota `stall` was spent */
	WF_CAUSE_STEAL,	    /* the hypervisor had taken its CPU, for `holder` if that is known */
	/* These are of the waiter itself. */
	WF_CAUSE_BUSY_CPU, /* it lacked a CPU, which `holder` had */
	WF_CAUSE_IDLE_CPU,
	WF_CAUSE_TRACING,
	WF_CAUSE_RECORDER, /* its chain leads through that */
	WF_CAUSE_DEADLOCK,
};

/* Has no padding, so that it can be a table's key. A member that its kind does not use is 0. */
struct wf_cause {
	uint32_t kind;
	wf_name group; /* of the last thread; 0 where causes are too many to keep apart */
	wf_name call;
	wf_name function; /* of a deadlock: who waits where, in words */
	wf_name holder;
	wf_name stall; /* of a call, the disk that was serving `holder` */
	wf_name peer;  /* that a call was waiting for */
	uint16_t lacks_waker;
	uint16_t is_in_host; /* `holder` and `stall` are the host's */
};

struct wf_cause_row {
	struct wf_cause key;
};

/* Which of the wakers on a chain are not named. */
enum wf_left_out {
	WF_NAMES_ALL,
	WF_LEAVES_OUT_SOME, /* those after the first of `via` */
	WF_LEAVES_OUT_ALL,
};

/* One way from a waiter to a cause. Has no padding. A site that is not there is all zeros. */
struct wf_route {
	struct wf_site_words own, end;
	struct wf_site_words hold; /* a lock or the like on the way, which `held` waited for */
	wf_name held;
	uint32_t via; /* the wakers' groups, nearest first, as an id in `name_lists` */
	uint16_t left_out;
	uint8_t is_disk, timed_out; /* of the end */
};

/* The labels of the group's own wait, of that at the end of its chain, and of a lock between. */
enum wf_label_place {
	WF_OWN_RESOURCE,
	WF_OWN_STALL,
	WF_END_RESOURCE,
	WF_END_STALL,
	WF_HOLD_RESOURCE,
	WF_LABEL_PLACES,
};

struct wf_label {
	wf_name name;
	bool is_example; /* most of the time has some label, but no one label */
};

/* All that a sentence says of why something waited. */
struct wf_story {
	uint32_t cause;
	struct wf_route route; /* that most of the time took */
	struct wf_label labels[WF_LABEL_PLACES];
	struct wf_hot_code code; /* if the last thread was running */
	wf_name holder;		 /* of its CPU, if it was runnable; 0 if there is no main one */
};

enum wf_finding_class {
	WF_FINDING_HELD,
	WF_FINDING_TRACING,
	WF_FINDING_IDLE,
	WF_FINDING_FOLDED, /* another finding tells it */
};

/* What a trace does not show of a finding. */
enum wf_doubt {
	WF_DOUBT_TRUNCATED,
	WF_DOUBT_BEFORE_TRACE,
	WF_DOUBT_UNNAMED,
	WF_DOUBT_INFERRED,
	WF_DOUBTS,
};

/* A stretch of one thread's time. */
struct wf_excerpt {
	uint32_t thread;
	uint64_t from, to;
};

/* The time that the threads of one group lost to one cause. */
struct wf_finding {
	struct wf_finding_key {
		uint32_t class;
		wf_name group;
		uint32_t cause;
		/* It has the waits that are far longer than others at their site. */
		uint32_t is_tail;
		uint32_t is_own_steal; /* which no waker lost */
	} key;
	uint64_t ns;
	uint32_t id; /* in order of first appearance, which settles ties */
	struct wf_story story;
	uint64_t doubts[WF_DOUBTS]; /* the time that has each */
	uint64_t shortest_wait;	    /* of the waits as a whole that gave time to it */
	bool has_one_site;	    /* all of its time is in the function of `route.own` */
	bool is_rare, never_ends, estimated, outside_target;
	uint64_t last_wait, last_wait_ns;
	struct wf_lengths waits;   /* what each gave to it */
	struct wf_excerpt example; /* a typical wait, if lanes are wanted */
};

struct wf_long_wait {
	uint64_t start, length; /* from the start of the trace; a free place has length 0 */
	wf_name name, group;
	int32_t tid;
	bool outside_target;
	struct wf_story story;
	uint32_t thread;
};

struct wf_cpu_user {
	wf_name group;
	uint64_t ns;
	struct wf_hot_code code;
};

/* A group that lost much of its running time to interrupts. */
struct wf_interrupted {
	wf_name key;
	wf_name handler; /* that took most, as a label */
	uint64_t ns, handler_ns;
	double share;
};

/* The time for which the critical path was on one step, doing one thing. */
struct wf_path_part {
	struct wf_path_part_key {
		wf_name name, detail; /* such as cc1 and huge.c */
		uint32_t kind;	      /* an enum wf_span_kind */
		wf_name call, waker;  /* of a blocked one; the waker is a user thread, or 0 */
		wf_name throttle;     /* of a runnable one */
		uint32_t is_stolen;
		wf_name thief;
	} key;
	uint64_t ns;
};

/* How some threads' time divides, whatever the filters on waits and CPUs leave out. */
struct wf_times {
	uint64_t of_kind[WF_SPAN_KINDS];
	uint64_t stolen; /* and so left out of the running and the runnable time */
};

struct wf_group_totals {
	uint64_t ns, running_ns, waits;
	uint64_t stolen_ns; /* while it seemed to run */
	uint32_t threads;
	uint32_t names; /* of its threads, as an id in `name_lists`; a pool's has stars */
	wf_name role;	/* the function that tells it from others of that name; or 0 */
	bool is_pool, is_kernel;
};

/* Leave it zero, but for the first four members if they are wanted. */
struct wf_diagnosis {
	const char *file;		 /* for the command that is suggested next */
	const struct wf_diagnosis *base; /* an earlier one to compare with */
	const char *more_words[6];	 /* for that command, such as --host FILE */
	/* Gets the timeline's data. The job's series then gets each leading finding's graph, with
	 * its place among those, from 1, as the tid. */
	FILE *lanes;

	const struct wf_trace *trace;
	uint64_t window_ns;
	struct wf_times times, first_thread_times;
	wf_name first_thread;
	uint64_t steal_ns, cpu_ns;	       /* of all CPUs in the whole trace */
	WF_VEC(struct wf_group_totals) groups; /* by name */
	bool has_target, picks_threads, is_target_only, lost_events;

	struct wf_pool name_lists;
	WF_TABLE(struct wf_cause_row) causes;
	WF_TABLE(struct wf_finding) findings;
	struct wf_long_wait longest[WF_LONGEST_WAITS];
	struct wf_cpu_user cpu_users[WF_CPU_USERS];
	WF_VEC(struct wf_interrupted) interrupted;   /* by falling time */
	WF_TABLE(struct wf_path_part) critical_path; /* of a command; sorted in the end */
	uint64_t critical_ns;
	bool is_finished;
};

void wf_diagnosis_free(struct wf_diagnosis *diagnosis);
/* Its id, from 1; or 0 without memory. */
uint32_t wf_diagnosis_cause(struct wf_diagnosis *diagnosis, const struct wf_cause *cause);
/*
 * Adds time to a finding, and returns that until the next call; or NULL. `wait` is any number that
 * tells a wait from the one before, or 0 for time that is none.
 */
struct wf_finding *wf_diagnosis_add(struct wf_diagnosis *diagnosis, struct wf_finding_key key,
				    uint64_t ns, uint64_t wait);
/* Sorts by class, and then by falling time. Nothing can be added after this. */
void wf_diagnosis_finish(struct wf_diagnosis *diagnosis);

static inline double wf_finding_share(const struct wf_diagnosis *diagnosis,
				      const struct wf_finding *finding)
{
	return (double)finding->ns / (double)diagnosis->groups.items[finding->key.group].ns;
}

static inline bool wf_finding_doubts(const struct wf_finding *finding, enum wf_doubt doubt)
{
	return finding->doubts[doubt] && finding->doubts[doubt] >= finding->ns / 10;
}

/* Whether it is a held one that is worth a user's attention. */
bool wf_finding_matters(const struct wf_diagnosis *diagnosis, const struct wf_finding *finding);

/* The held findings that get a row. */
struct wf_leading {
	struct wf_finding *items[WF_HELD_ROWS + WF_RARE_ROWS];
	size_t count;
};

/* These two are for a finished diagnosis. */
struct wf_leading wf_leading_findings(const struct wf_diagnosis *diagnosis);
/* How many of the longest waits are worth listing. */
size_t wf_count_longest(const struct wf_diagnosis *diagnosis);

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

struct wf_names wf_names_of(const struct wf_diagnosis *diagnosis, uint32_t list);
bool wf_names_include(struct wf_names names, wf_name name);

static inline const struct wf_cause *wf_cause_at(const struct wf_diagnosis *diagnosis, uint32_t id)
{
	return &diagnosis->causes.items[id - 1].key;
}

static inline uint64_t wf_times_sum(const struct wf_times *times)
{
	const uint64_t *of = times->of_kind;

	return of[WF_RUNNING] + of[WF_RUNNABLE] + of[WF_BLOCKED] + of[WF_UNKNOWN] + times->stolen;
}

#endif
