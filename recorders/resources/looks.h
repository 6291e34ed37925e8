/* Reads what some sleeping threads' calls are on, without the risk of getting stuck. */
#ifndef WF_RESOURCES_LOOKS_H
#define WF_RESOURCES_LOOKS_H

#include "recorders/common/clock.h"
#include "recorders/proc/call_object.h"

#define WF_LOOKS_AT_ONCE 16

struct wf_look {
	int32_t pid, tid;
	enum wf_call_hint hint;
	bool is_stale;	/* another thread has closed the descriptor since the wait began */
	uint64_t since; /* the thread has slept from then on, if it is still in the same wait */
	uint64_t began, ended; /* the look itself */
	struct wf_call_object object;
	uint64_t left_call; /* when the thread last closed one itself, as far as is known */
};

/* False, with nothing found, if one of the processes keeps its locks. */
bool wf_take_looks(struct wf_look *looks, size_t count, const struct wf_clock *clock);

#endif
