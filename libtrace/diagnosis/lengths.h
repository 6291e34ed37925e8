/* Lengths of time, kept for their percentiles in bounded memory. */
#ifndef WF_LENGTHS_H
#define WF_LENGTHS_H

#include <wakeflame/memory.h>

/* Up to this many are kept exactly. Past it, a percentile but the last is within 0.4%. */
#define WF_EXACT_LENGTHS 10000

/* All zeros is empty. */
struct wf_lengths {
	uint64_t count, longest;
	WF_VEC(uint64_t) items; /* the lengths; or, once they are many, the count of each class */
};

void wf_lengths_add(struct wf_lengths *lengths, uint64_t ns);
/* Call it after the last is added. */
void wf_lengths_finish(struct wf_lengths *lengths);
/* By nearest rank. There must be one at least. */
uint64_t wf_lengths_percentile(const struct wf_lengths *lengths, unsigned int percent);
void wf_lengths_free(struct wf_lengths *lengths);

#endif
