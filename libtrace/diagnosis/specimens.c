#include "specimens.h"

#define FEWEST 32
#define MOST 1024
#define SHARED_BY_ALL 100000

uint64_t wf_specimens_weight(const struct wf_specimens *specimens)
{
	uint64_t sum = 0;

	wf_vec_for_each(specimen, specimens)
		sum += specimen->weight;
	return sum;
}

/* Lays them end to end, and keeps those that evenly spaced points fall on. */
static void thin_out(struct wf_specimens *specimens, size_t points)
{
	uint64_t spacing = wf_specimens_weight(specimens) / points + 1, passed = spacing / 2;
	size_t kept = 0;

	wf_vec_for_each(specimen, specimens) {
		passed += specimen->weight;
		specimen->weight = passed - passed % spacing;
		passed %= spacing;
		if (specimen->weight)
			specimens->items[kept++] = *specimen;
	}
	specimens->count = kept;
}

void wf_specimens_add(struct wf_specimens *specimens, struct wf_specimen part, size_t findings)
{
	struct wf_specimen *last =
		specimens->count ? &specimens->items[specimens->count - 1] : NULL;
	size_t most = WF_MIN(WF_MAX(SHARED_BY_ALL / findings, FEWEST), MOST);

	part.weight = part.ns;
	if (last && last->shown.thread == part.shown.thread && last->start == part.start) {
		part.weight = part.ns += last->ns;
		*last = part;
		return;
	}
	if (specimens->count >= most)
		thin_out(specimens, most / 2);
	if ((last = wf_vec_slot(specimens, specimens->count)))
		*last = part;
}

static bool is_mainly_of_finding(const struct wf_specimen *specimen)
{
	return specimen->ns >= (specimen->shown.to - specimen->shown.from) / 2;
}

static int by_fit_and_time(const void *left, const void *right)
{
	const struct wf_specimen *a = left, *b = right;

	return WF_COMPARE(is_mainly_of_finding(b), is_mainly_of_finding(a)) ?: WF_COMPARE(a->ns, b->ns) ?: WF_COMPARE(a->start, b->start);
}

const struct wf_specimen *wf_typical_specimen(struct wf_specimens *specimens)
{
	uint64_t fitting = 0, passed = 0;

	wf_vec_sort(specimens, by_fit_and_time);
	wf_vec_for_each(specimen, specimens)
		if (is_mainly_of_finding(specimen) == is_mainly_of_finding(specimens->items))
			fitting += specimen->weight;
	wf_vec_for_each(specimen, specimens)
		if ((passed += specimen->weight) > fitting / 2)
			return specimen;
	return NULL;
}
