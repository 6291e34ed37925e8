/*
 * A call keeps its file when another thread closes or replaces the descriptor, and /proc then shows
 * the wrong one. So such calls are traced. That slows every system call, so it ends soon after the
 * start unless a process with several threads needs it.
 */
#ifndef WF_RESOURCES_CLOSES_H
#define WF_RESOURCES_CLOSES_H

#include "recorders/common/clock.h"
#include "recorders/tracefs/tracer.h"

struct wf_kin {
	int32_t key;
	int32_t pid; /* or some earlier thread of its process */
	bool has_ended;
};

struct wf_close {
	struct wf_close_key {
		int32_t pid, descriptor;
	} key;
	uint64_t time;
	int32_t tid;
};

/* Set `tracer`, and leave the rest zero. */
struct wf_closes {
	struct wf_tracer *tracer;
	uint64_t traced_since; /* 0 while they are not */
	bool are_needed;
	WF_TABLE(struct wf_kin) kin; /* the threads of the processes that have several */
	size_t ended;
	WF_VEC(struct wf_close) fresh; /* by thread, until every CPU's forks are known */
	WF_TABLE(struct wf_close) latest;
};

bool wf_closes_can_be_traced(const struct wf_tracer *tracer);
/* For THREAD, FORK, EXIT and CLOSE. */
void wf_closes_note(struct wf_closes *closes, const struct wf_event *event);
int32_t wf_closes_process_of(const struct wf_closes *closes, int32_t tid);
void wf_closes_trace(struct wf_closes *closes, bool on, const struct wf_clock *clock);

static inline bool wf_closes_can_affect(const struct wf_closes *closes, int32_t pid, int32_t tid)
{
	return pid != tid || wf_table_get(&closes->kin, &pid);
}

/* Between two drains: passes on each close since the last time, and keeps it as the latest. */
void wf_closes_settle(struct wf_closes *closes,
		      void (*take)(void *context, const struct wf_close *close), void *context);
uint64_t wf_closes_latest(const struct wf_closes *closes, struct wf_close_key key);
void wf_closes_free(struct wf_closes *closes);

#endif
