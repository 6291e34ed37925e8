/* Finds which of a growing list of address ranges hold an address, newest first. */
#ifndef WF_UNWIND_RANGES_H
#define WF_UNWIND_RANGES_H

#include <wakeflame/memory.h>

/* A range, as one of those that lie on top of each other somewhere. Layers count from 1. */
struct layer {
	uint32_t range; /* its place in the owner's list */
	uint32_t under; /* the next older layer there, or 0 */
};

/* All zeros is empty. */
struct range_index {
	void *pieces; /* a tree of tsearch(): disjoint ranges, each with its top layer */
	WF_VEC(struct layer) layers;
};

/* Ranges must be added in the order of their list. */
void wf_range_index_cover(struct range_index *index, uint64_t start, uint64_t end, uint32_t range);
/* The newest layer that overlaps these addresses, or NULL. */
const struct layer *wf_range_index_top(const struct range_index *index, uint64_t start,
				       uint64_t end);
/* Visits the top layer of each piece. */
void wf_range_index_walk(const struct range_index *index,
			 void (*visit)(void *context, const struct layer *top), void *context);
void wf_range_index_free(struct range_index *index);

static inline const struct layer *wf_range_index_under(const struct range_index *index,
						       const struct layer *layer)
{
	return layer->under ? &index->layers.items[layer->under - 1] : NULL;
}

#endif
