/* A diagnosis in plain text. docs/why.md explains how it sorts waits. */
#ifndef WF_WHY_H
#define WF_WHY_H

#include "plugins/view/chain/chains.h"
#include "plugins/view/runq/holders.h"
#include "steal.h"

#define LONGEST_WAITS 5

/* What a blocked stack was doing, in a programmer's words. */
struct call {
	wf_name name;
	bool sleep; /* it asked for time to pass */
	bool child; /* it waits for one to end */
	bool disk;
	bool interruptible;
	bool tracing; /* it would not have waited there without a tracer */
};

struct call_row {
	wf_path key; /* the wait's path, with or without [no waker] */
	struct call call;
	bool no_waker;
	bool times_out; /* a timer has ended it at least once */
};

struct shown_wait {
	struct wf_slice slice;
	uint64_t length; /* of the whole wait, which starts at `start` */
	uint64_t start;
	uint32_t hop;
	wf_name cpu_sentence; /* set if this is the runnable part */
	bool timed_out, target;
	bool ranks; /* this is most of the wait */
};

/* Sums keyed by a pair of names. */
struct pair {
	struct pair_key {
		wf_name first, second;
	} key;
	uint64_t sum;
};

struct pairs {
	WF_TABLE(struct pair) table;
};

enum finding_class {
	FINDING_HELD,
	FINDING_IDLE,
	FINDING_TRACING,
};

struct finding {
	struct finding_key {
		wf_name waiter, sentence;
		enum finding_class class;
	} key;
	uint64_t ns;
};

/* What a line of a chain says about one waiter. */
struct verdict {
	wf_name waiter, sentence;
	wf_name first_other;	/* the nearest waker that has another name */
	bool first_other_waits; /* it was itself in an interruptible wait */
	bool root_rests;	/* the last thread was sleeping by choice, or parked */
	bool tracing;		/* a thread on the line was held up by a tracer */
};

struct long_wait {
	const struct shown_wait *wait;
	wf_name sentence;
};

/* How some threads' time divides, whatever the filters on waits and CPUs leave out. */
struct times {
	uint64_t of_kind[WF_SPAN_KINDS];
	uint64_t stolen; /* a part of the running time */
};

struct why {
	struct wf_host *host;
	struct chains chains;
	struct holders holders;
	WF_TABLE(struct call_row) calls;
	struct pairs wakings;	    /* how often a waker ended a thread's wait */
	struct pairs held_by;	    /* how long a thread was kept off the CPU by another */
	WF_VEC(uint64_t) lifetimes; /* by thread id */
	WF_VEC(uint64_t) time_by_name;
	struct times times, first_thread_times;
	struct steal steal;
	WF_VEC(struct shown_wait) waits;

	WF_VEC(wf_name)
	cpu_sentences; /* by the holder's name plus one; the first is for an idle CPU */
	WF_VEC(wf_name) main_holders;	 /* by name */
	WF_VEC(struct verdict) verdicts; /* by line */
	WF_TABLE(struct finding) findings;
	struct long_wait longest[LONGEST_WAITS];
};

uint64_t pairs_sum(const struct pairs *pairs, wf_name first, wf_name second);
void why_add_finding(struct why *why, struct finding_key key, uint64_t ns);

/* calls.c */
struct call why_describe_call(struct wf_trace *trace, const struct wf_wait *wait);
bool why_is_timer(const struct wf_trace *trace, const struct wf_waker *waker);

/* causes.c: turns the shown waits into findings */
void why_find_causes(struct why *why);
wf_name why_cpu_sentence(struct why *why, const struct tenure *holder);

/* text.c */
void why_write(struct wf_host *host, void *state, FILE *out);

#endif
