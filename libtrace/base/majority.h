/* Boyer and Moore's vote: finds the candidate that has most of the weight, in constant memory. */
#ifndef WF_MAJORITY_H
#define WF_MAJORITY_H

#include <wakeflame/base.h>

/* All zeros is no votes. */
struct wf_majority {
	uint64_t leader;
	uint64_t lead; /* the leader has at least this much of the weight */
};

static inline void wf_majority_vote(struct wf_majority *majority, uint64_t candidate,
				    uint64_t weight)
{
	if (majority->leader == candidate)
		majority->lead += weight;
	else if (majority->lead > weight)
		majority->lead -= weight;
	else
		*majority = (struct wf_majority){ candidate, weight - majority->lead };
}

#endif
