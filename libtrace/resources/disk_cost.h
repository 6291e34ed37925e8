/*
 * Learns what a request costs a disk. One that is short of bytes takes longer for a large request,
 * and one that is short of operations does not.
 */
#ifndef WF_RESOURCES_DISK_COST_H
#define WF_RESOURCES_DISK_COST_H

#include <wakeflame/base.h>

/* All zeros knows nothing yet. The means are of recent completions. */
struct wf_disk_cost {
	double count;
	double gap, size, size_squared;
	double gap_by_size, gap_by_previous_size;
	double previous_size;
};

/* `gap` is how long the disk has been busy since it last completed a request. */
void wf_disk_cost_learn(struct wf_disk_cost *cost, uint64_t gap, uint64_t sectors);
/* As many sectors cost as much as a request does for being one. */
double wf_disk_cost_of_a_request(const struct wf_disk_cost *cost);

#endif
