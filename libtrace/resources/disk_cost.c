#include "disk_cost.h"

#define REMEMBERED_REQUESTS 256
#define FEWEST_REQUESTS 4
#define USUAL_COST 8
#define LEAST_COST 1
#define HIGHEST_COST 1e6

static void add_point(struct wf_line_fit *fit, double count, double size, double gap)
{
	fit->size += (size - fit->size) / count;
	fit->size_squared += (size * size - fit->size_squared) / count;
	fit->gap += (gap - fit->gap) / count;
	fit->gap_by_size += (gap * size - fit->gap_by_size) / count;
}

void wf_disk_cost_learn(struct wf_disk_cost *cost, uint64_t gap, uint64_t sectors)
{
	/* A flush has no size to go by, and a throttle lets it pass. */
	if (!sectors)
		return;
	if (cost->previous_size) {
		cost->count = WF_MIN(cost->count + 1, REMEMBERED_REQUESTS);
		add_point(&cost->by_own_size, cost->count, (double)sectors, (double)gap);
		add_point(&cost->by_previous_size, cost->count, (double)cost->previous_size,
			  (double)gap);
	}
	cost->previous_size = sectors;
}

/* Where the line meets size 0, over its slope. */
static double fixed_part(const struct wf_line_fit *fit)
{
	double variance = fit->size_squared - fit->size * fit->size;
	double covariance = fit->gap_by_size - fit->gap * fit->size;

	if (variance < 1)
		return USUAL_COST;
	return covariance > 0 ? fit->gap * variance / covariance - fit->size : HIGHEST_COST;
}

/* A device spends time on a request before it completes it. A throttle makes the next one pay. */
double wf_disk_cost_of_a_request(const struct wf_disk_cost *cost)
{
	double own = fixed_part(&cost->by_own_size), previous = fixed_part(&cost->by_previous_size);
	double least = WF_MIN(own, previous);

	return cost->count < FEWEST_REQUESTS ? USUAL_COST
					     : WF_MAX(WF_MIN(least, HIGHEST_COST), LEAST_COST);
}
