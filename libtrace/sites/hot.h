/* Finds the function that most of some samples are in. */
#ifndef WF_HOT_H
#define WF_HOT_H

#include "frames.h"

struct wf_hot_row {
	wf_name key;
	uint32_t samples, last_sample;
	uint64_t distance; /* from the innermost frame, summed */
	bool is_programs;
};

/* Set `frames`, and leave the rest zero. */
struct wf_hot_tally {
	struct wf_frames *frames;
	WF_TABLE(struct wf_hot_row) rows;
	uint32_t samples, interpreted;
};

/* Any may be 0. Each is in over half of the samples. */
struct wf_hot_code {
	wf_name innermost; /* which may be a library's, or a system call */
	wf_name caller;	   /* the innermost other one of the program's own */
	wf_name function;  /* the first of those two that is the program's own */
	bool lacks_names;  /* it is a runtime's code, for which no map was recorded */
};

void wf_hot_add(struct wf_hot_tally *tally, wf_path sample);
/* Leaves the tally empty. */
struct wf_hot_code wf_hot_finish(struct wf_hot_tally *tally);

#endif
