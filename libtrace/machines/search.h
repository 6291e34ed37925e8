/* Finds which of the host's domains is the guest, and how their clocks differ. */
#ifndef WF_MACHINES_SEARCH_H
#define WF_MACHINES_SEARCH_H

#include "alignment.h"

/* All zeros is empty. */
struct wf_alignments {
	struct wf_alignment best; /* it has no knots if none was borne out */
	int32_t rival;		  /* the domain of another that is nearly as good, or 0 */
};

/* `domain` is 0 for any. */
void wf_search_alignments(const struct wf_clues *clues, int32_t domain,
			  struct wf_alignments *found);

#endif
