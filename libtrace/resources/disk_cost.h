/*
 * Learns what a request costs a disk. One that is short of bytes takes longer for a large request,
 * and one that is short of operations does not.
 */
#ifndef WF_RESOURCES_DISK_COST_H
#define WF_RESOURCES_DISK_COST_H

#include <wakeflame/base.h>

/* Means over recent completions, to fit a line to gaps against sizes. */
struct wf_line_fit {
	double size, size_squared, gap, gap_by_size;
};

/* All zeros knows nothing yet. */
struct wf_disk_cost {
	double count;
	struct wf_line_fit by_own_size, by_previous_size;
	uint64_t previous_size; /* 0 at first */
};

/* `gap` is how long the disk has been busy since it last completed a request. */
void wf_disk_cost_learn(struct wf_disk_cost *cost, uint64_t gap, uint64_t sectors);
/* As many sectors cost as much as a request does for being one. */
double wf_disk_cost_of_a_request(const struct wf_disk_cost *cost);

#endif
