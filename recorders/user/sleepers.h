/*
 * A waiting thread's stack stands still, so it can be read from its process's memory without
 * stopping it. That gives the user stacks of waits from before the recording, and of long waits
 * whose copy was too small or was not taken. Each is stored in an event of its own.
 */
#ifndef WF_USER_SLEEPERS_H
#define WF_USER_SLEEPERS_H

#include "libtrace/unwind/resolver.h"
#include "live_code.h"
#include "recorders/pipeline/stage.h"

/* A thread without recorded registers: it slept at the start, or a budget skipped its switch. */
struct wf_unseen_sleeper {
	int32_t pid, tid;
	uint64_t switches; /* as /proc counted them then */
	uint64_t since;	   /* when that was; or 0 for the start */
	bool is_urgent;	   /* it is read whatever time that takes */
};

struct wf_unseen_sleepers {
	struct wf_unseen_sleeper *items;
	size_t count, capacity;
};

/* A thread's latest wait that lacked a whole stack. */
struct sleeper {
	int32_t key;	  /* its id in the trace */
	int32_t pid, tid; /* in our pid namespace; 0 if the wait had no copy at all */
	bool is_due, is_32_bit;
	uint8_t lacks;
	uint64_t since; /* that wait's start, or the thread's latest run */
	uint64_t ip;
	struct wf_registers registers;
};

/* Where a copy of a stack stopped, at a page that the thread has never touched. */
struct stack_gap {
	struct gap_key {
		int32_t pid, tid;
		uint64_t address;
	} key;
};

struct wf_sleepers {
	struct wf_live_code *code;
	struct wf_resolver *resolver;
	struct wf_unseen_sleepers unseen; /* others add them */
	size_t next_unseen;
	WF_TABLE(struct sleeper) waiting;
	WF_TABLE(struct stack_gap) gaps;
	size_t next_gap;
	uint64_t last_read, last_sweep;
	int64_t time_left;
};

void wf_sleepers_init(struct wf_sleepers *sleepers, struct wf_live_code *code,
		      struct wf_resolver *resolver);
void wf_sleepers_free(struct wf_sleepers *sleepers);
/* `event` is the switch that starts the wait; `tid` is in our pid namespace. */
void wf_sleepers_note_wait(struct wf_sleepers *sleepers, const struct wf_event *event, int32_t tid,
			   const struct wf_raw_stack *raw);
/* The same for a switch without a copy. /proc must have the trace's ids. */
void wf_sleepers_note_bare_wait(struct wf_sleepers *sleepers, const struct wf_event *event);
/* The kernel's copy cannot pass an absent page. One read of it maps a page of zeros there. */
void wf_sleepers_note_gap(struct wf_sleepers *sleepers, int32_t tid,
			  const struct wf_raw_stack *raw);
/* Once every buffer is drained. It takes a small part of the time, and the rest at the end. */
void wf_sleepers_read(struct wf_sleepers *sleepers, struct wf_stage *next);

static inline void wf_sleepers_note_run(struct wf_sleepers *sleepers, int32_t tid, uint64_t time)
{
	struct sleeper *sleeper = wf_table_get(&sleepers->waiting, &tid);

	if (sleeper && time >= sleeper->since) {
		sleeper->is_due = false;
		sleeper->since = time;
	}
}

#endif
