/* The threads whose stacks a budget skips. */
#ifndef WF_COMMON_SPARED_H
#define WF_COMMON_SPARED_H

#include <wakeflame/filter.h>

/* A filter must fit in a page. */
#define WF_MOST_SPARED_RANGES 32

/* Pools get consecutive ids, so a few ranges hold many threads. */
struct wf_spared {
	struct wf_range tids[WF_MOST_SPARED_RANGES];
	size_t count;
};

static inline bool wf_is_spared(const struct wf_spared *spared, int32_t tid)
{
	for (size_t i = 0; i < spared->count; i++)
		if (tid >= spared->tids[i].first && tid <= spared->tids[i].last)
			return true;
	return false;
}

#endif
