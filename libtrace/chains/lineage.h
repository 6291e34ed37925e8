/* Which of the store's threads descend from which. */
#ifndef WF_LINEAGE_H
#define WF_LINEAGE_H

#include "store.h"

/* With the threads numbered so that descendants follow their ancestor, each family is a range. */
struct wf_family {
	uint32_t first, end;
};

/* By thread id. The caller frees it. NULL without memory. */
struct wf_family *wf_find_families(const struct wf_store *store);

static inline bool wf_descends(const struct wf_family *families, uint32_t thread, uint32_t ancestor)
{
	return families[thread].first > families[ancestor].first &&
	       families[thread].first < families[ancestor].end;
}

#endif
