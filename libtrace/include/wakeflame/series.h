/* A view's result kept apart by thread and by time, so that a reader can narrow it later. */
#ifndef WAKEFLAME_SERIES_H
#define WAKEFLAME_SERIES_H

#include <wakeflame/table.h>

/* Shared by the series of one pass. The width doubles as the trace grows. All zeros at first. */
struct wf_timescale {
	uint64_t origin, end, width;
};

struct wf_cell {
	struct wf_cell_key {
		/* Of the view's profile, which stays unfinished; 0 if filtered out. */
		uint32_t branch;
		int32_t tid; /* 0 for time that is no thread's */
		/*
		 * Running time in cells with 2n is shared among the samples in cells with 2n + 1.
		 */
		uint32_t share;
		uint32_t bucket;
		uint32_t length; /* the class of its wait's; see wf_length_class() */
	} key;
	uint64_t value;
};

/* Set `scale` and leave the rest zero. */
struct wf_series {
	struct wf_timescale *scale;
	uint64_t width; /* of the buckets that the cells count */
	uint32_t shares;
	WF_TABLE(struct wf_cell) cells;
};

#define WF_SERIES_LENGTHS 17

/* 0 for time that is no wait; 1 below 10 us; and one more from each of 10 us, 30 us, 100 us... */
uint32_t wf_length_class(uint64_t wait_ns);

/* Makes the scale reach `time`. Buckets only ever merge, so their edges were edges before. */
void wf_timescale_reach(struct wf_timescale *scale, uint64_t origin, uint64_t time);
/* Spreads `value` evenly over the time from `start` to `end`. */
void wf_series_add(struct wf_series *series, struct wf_cell_key key, uint64_t start, uint64_t end,
		   uint64_t value);
/* Merges cells to the scale's present width. */
void wf_series_rescale(struct wf_series *series);
void wf_series_free(struct wf_series *series);

#endif
