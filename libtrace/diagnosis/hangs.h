/* Finds the waits that never end, and the deadlocks among them. */
#ifndef WF_HANGS_H
#define WF_HANGS_H

#include "evidence.h"

struct wf_hang {
	uint64_t since;
	uint32_t state;	  /* in which the thread is stuck; 0 if it is not */
	wf_name deadlock; /* the group of all that are in one with it; or 0 */
	wf_name members;  /* who waits where, in words */
};

/* All zeros is none. */
struct wf_hangs {
	WF_VEC(struct wf_hang) by_thread;
	bool is_target_stuck; /* all of its threads are, and none at a site that says why */
};

/* Once the endings are corrected. It adds the deadlocks' groups to the diagnosis. */
void wf_find_hangs(struct wf_hangs *hangs, struct wf_evidence *evidence);

/* NULL unless the thread is stuck at that time. */
static inline const struct wf_hang *wf_hang_at(const struct wf_hangs *hangs, uint32_t thread,
					       uint64_t time)
{
	const struct wf_hang *hang =
		thread < hangs->by_thread.count ? &hangs->by_thread.items[thread] : NULL;

	return hang && hang->state && time >= hang->since ? hang : NULL;
}

#endif
