#include "disk_cost.h"

#define REMEMBERED_REQUESTS 256
#define FEWEST_REQUESTS 4
#define USUAL_COST 8
#define LEAST_COST 1
#define HIGHEST_COST 1e6

static void move_mean(double *mean, double value, double count)
{
	*mean += (value - *mean) / count;
}

void wf_disk_cost_learn(struct wf_disk_cost *cost, uint64_t gap, uint64_t sectors)
{
	double time = (double)gap, size = (double)sectors;

	cost->count = WF_MIN(cost->count + 1, REMEMBERED_REQUESTS);
	move_mean(&cost->gap, time, cost->count);
	move_mean(&cost->size, size, cost->count);
	move_mean(&cost->size_squared, size * size, cost->count);
	move_mean(&cost->gap_by_size, time * size, cost->count);
	move_mean(&cost->gap_by_previous_size, time * cost->previous_size, cost->count);
	cost->previous_size = size;
}

/* Fits a line to gaps against sizes. A throttle lets a request pass, and makes the next one pay. */
double wf_disk_cost_of_a_request(const struct wf_disk_cost *cost)
{
	double variance = cost->size_squared - cost->size * cost->size;
	double covariance = WF_MAX(cost->gap_by_size, cost->gap_by_previous_size) - cost->gap * cost->size;

	if (cost->count < FEWEST_REQUESTS || variance < 1)
		return USUAL_COST;
	if (covariance <= 0)
		return HIGHEST_COST;
	return WF_MAX(WF_MIN(cost->gap * variance / covariance - cost->size, HIGHEST_COST), LEAST_COST);
}
