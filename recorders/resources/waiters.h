/* Keeps track of which threads are in a wait that may be on a descriptor, a futex or a mapping. */
#ifndef WF_RESOURCES_WAITERS_H
#define WF_RESOURCES_WAITERS_H

#include <wakeflame/table.h>

#include "pace.h"

/* The CPUs are read in turn, so a thread's events come in any order. Only the latest count. */
struct wf_waiter {
	int32_t key;
	int32_t pid;	 /* if perf has told it; or 0 */
	uint64_t since;	 /* its latest switch-out */
	uint64_t ran;	 /* and switch-in */
	uint64_t looked; /* when the latest look at it began */
	/* Of the latest switch-out whose stack is known to call for a look. */
	uint64_t drained_since;
	uint64_t drained_ran;
	uint32_t traits;      /* of that stack */
	uint8_t vain_looks;   /* in a row */
	bool is_beyond_looks; /* one failed though it had the stack to go by */
	struct wf_wait_history history;
	bool is_listed;
	bool is_unseen; /* only /proc has shown its present wait */
	uint64_t put_off_until;
	uint64_t last_close; /* by this thread, which was then in no other call */
	uint64_t replaced;   /* when another thread had replaced its call's descriptor; or 0 */
	int replaced_descriptor;
};

/* All zeros is none. */
struct wf_waiters {
	WF_TABLE(struct wf_waiter) rows;
	WF_VEC(int32_t) listed; /* those that may be due for a look */
	uint64_t last_sweep;
	struct wf_pace pace;
};

/* From perf's records, before their drain. Whether the thread went to sleep is not known. */
void wf_waiters_peek_out(struct wf_waiters *waiters, int32_t tid, int32_t pid, uint64_t time);
void wf_waiters_peek_in(struct wf_waiters *waiters, int32_t tid, uint64_t time);
/* With `is_pressing`, waits like this one are worth frequent looks. */
void wf_waiters_out(struct wf_waiters *waiters, int32_t tid, uint64_t time, uint32_t traits,
		    bool is_pressing);
void wf_waiters_found_asleep(struct wf_waiters *waiters, int32_t tid, uint64_t time,
			     uint32_t traits);
void wf_waiters_put_off(struct wf_waiters *waiters, struct wf_waiter *waiter, uint64_t until);
void wf_waiters_in(struct wf_waiters *waiters, struct wf_waiter *waiter, uint64_t time);
/* Takes those whose wait began before `time` off the list, up to `most`. Returns how many. */
size_t wf_waiters_take_due(struct wf_waiters *waiters, uint64_t time, int32_t *tids, size_t most);
/* The present wait has its object from perf's registers. */
void wf_waiter_is_known(struct wf_waiter *waiter);
void wf_waiter_note_look(struct wf_waiter *waiter, uint64_t time, bool was_asleep, bool has_helped);
void wf_waiters_sweep(struct wf_waiters *waiters, uint64_t now);
void wf_waiters_free(struct wf_waiters *waiters);

/* Whether `traits` are those of its present wait. perf stamps a switch just before ftrace does. */
static inline bool wf_waiter_has_stack(const struct wf_waiter *waiter)
{
	return waiter->drained_since >= waiter->since;
}

#endif
