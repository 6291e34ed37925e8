/* Finds where a few waits are far longer than the many others that a group has at one spot. */
#ifndef WF_TAILS_H
#define WF_TAILS_H

#include "evidence.h"

#define WF_LENGTH_CLASSES 40
#define WF_SHORTEST_TAIL (10 * WF_MS)

struct wf_spread {
	struct wf_spread_key {
		wf_name group;
		uint32_t spot;
	} key;
	uint32_t counts[WF_LENGTH_CLASSES]; /* each class is twice as long as the last */
	uint64_t tail_from;
};

/* All zeros is empty. */
struct wf_tails {
	WF_TABLE(struct wf_spread) spreads;
};

/* Before any wait is cut into parts. */
void wf_find_tails(struct wf_tails *tails, struct wf_evidence *evidence);
/* The length from which waits there are of a tail; UINT64_MAX if there is none. */
uint64_t wf_tail_from(const struct wf_tails *tails, wf_name group, uint32_t spot);

#endif
