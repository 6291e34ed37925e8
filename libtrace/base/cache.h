/* For caches of a fixed size, in which a new entry replaces the one in its slot. */
#ifndef WF_BASE_CACHE_H
#define WF_BASE_CACHE_H

#include <stddef.h>
#include <stdint.h>

#define WF_CACHE_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* One of `1 << bits` slots. Keys that are close together get slots that are far apart. */
static inline size_t wf_cache_slot(uint64_t key, unsigned int bits)
{
	return key * WF_CACHE_MULTIPLIER >> (64 - bits);
}

#endif
