/*
 * A closer look at some of a finding's own waits: which code was running at the end of their
 * chains, or who had the CPU there.
 */
#ifndef WF_CLOSER_H
#define WF_CLOSER_H

#include "evidence.h"

/* Waits that are spread evenly over a finding's time. All zeros is none. */
struct wf_excerpts {
	WF_VEC(struct wf_excerpt) list;
	uint64_t ns, spacing, until_next;
};

static inline bool wf_needs_closer_look(enum wf_cause_kind kind)
{
	return kind == WF_CAUSE_RUNNING || kind == WF_CAUSE_RUNNABLE;
}

/* The wait has given `ns` to the finding. */
void wf_excerpts_offer(struct wf_excerpts *excerpts, struct wf_excerpt wait, uint64_t ns);
void wf_look_closer(struct wf_evidence *evidence, const struct wf_excerpt *waits, size_t count,
		    struct wf_story *story);
/* Names the groups that ran most, and their functions. */
void wf_find_cpu_users(struct wf_evidence *evidence);

#endif
