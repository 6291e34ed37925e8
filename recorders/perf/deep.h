/*
 * Whole stacks for switches and wakings, whose own copies are small. A second perf event on each of
 * those takes a large copy, into a ring of its own. It stays on while events are few. In a storm it
 * is on only for moments, and the other stacks are completed from what those show.
 */
#ifndef WF_PERF_DEEP_H
#define WF_PERF_DEEP_H

#include "allowance.h"
#include "libtrace/unwind/completions.h"

struct deep_copy {
	uint64_t time;
	int32_t tid;
	struct wf_sighting sighting;
};

/* One CPU's, in order of time. */
struct deep_copies {
	struct deep_copy *items;
	size_t count, capacity, next;
};

/* All that a ring held at some time. */
struct ring_mark {
	uint64_t time, head;
};

struct deep {
	uint32_t copy_size; /* 0 if there are no large copies */
	bool is_on;
	uint64_t known_until; /* the rings were read after this time */
	uint64_t last_guess;
	struct wf_allowance allowance;
	struct wf_completions completions;
	size_t memory_when_collected; /* of the completions */
};

#endif
