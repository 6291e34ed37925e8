/*
 * Whole stacks for switches and wakings, whose own copies are small. A second perf event on each of
 * those takes a large copy, into a ring of its own. It stays on while events are few. In a storm it
 * is on only for moments, and the other stacks are completed from what those show.
 */
#ifndef WF_PERF_DEEP_H
#define WF_PERF_DEEP_H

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

/* What has happened since the last pause. */
struct deep_tally {
	uint64_t events; /* that would cause a copy */
	uint64_t copies;
	uint64_t short_stacks, unexplained;
};

struct deep {
	uint32_t copy_size; /* 0 if there are no large copies */
	bool is_on;
	uint64_t known_until; /* the rings were read after this time */
	uint64_t last_pause, last_need, last_guess;
	double price;  /* of one copy, in nanoseconds */
	double credit; /* the time that may still be spent on them */
	struct deep_tally tally;
	struct wf_completions completions;
};

#endif
