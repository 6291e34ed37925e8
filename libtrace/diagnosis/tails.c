#include "tails.h"

/* A tail has at most this part of the waits. */
#define RARITY_DIVISOR 5
/* It begins this many classes above the median, where the class below has few waits. */
#define CLASSES_ABOVE_MEDIAN 3
#define GAP_DIVISOR 4
/* On a noisy machine the ordinary waits fill that gap. It then begins this far above. */
#define CLASSES_WITHOUT_A_GAP 6

static uint64_t count_from(const struct wf_spread *spread, int class)
{
	uint64_t count = 0;

	while (class < WF_LENGTH_CLASSES)
		count += spread->counts[class ++];
	return count;
}

static bool are_rare_from(const struct wf_spread *spread, int class)
{
	return count_from(spread, class) * RARITY_DIVISOR <= count_from(spread, 0);
}

static int long_enough(int class)
{
	while (UINT64_C(1) << class < WF_SHORTEST_TAIL)
		class ++;
	return class;
}

static uint64_t start_of_tail(const struct wf_spread *spread)
{
	uint64_t total = count_from(spread, 0);
	int median = 0;

	while (count_from(spread, median + 1) > total / 2)
		median++;
	for (int class = long_enough(median + CLASSES_ABOVE_MEDIAN); count_from(spread, class);
	     class ++)
		if (are_rare_from(spread, class) &&
		    spread->counts[class - 1] * (uint64_t)GAP_DIVISOR <= count_from(spread, class))
			return UINT64_C(1) << class;

	int far = long_enough(median + CLASSES_WITHOUT_A_GAP);

	/* With the class below, lest it cut the top off waits that are common. */
	return count_from(spread, far) && are_rare_from(spread, far - 1) ? UINT64_C(1) << far
									 : UINT64_MAX;
}

static void measure(struct wf_tails *tails, struct wf_evidence *evidence,
		    const struct wf_thread *thread)
{
	struct wf_spread_key key = { wf_group_of(evidence, thread, thread->name), 0 };
	struct wf_spread *spread = NULL;

	for (struct wf_stretch span = { 0 }; wf_next_blocked(evidence->store, thread->id, &span);) {
		int class = 63 - __builtin_clzll(span.end - span.start);

		key.spot = wf_site_of(&evidence->sites, span.value)->spot;
		if (!spread || spread->key.spot != key.spot)
			spread = wf_table_put(&tails->spreads, &key);
		if (spread &&
		    !(wf_store_state(evidence->store, span.value)->flags & WF_STATE_GOES_ON))
			spread->counts[WF_MIN(class, WF_LENGTH_CLASSES - 1)]++;
	}
}

void wf_find_tails(struct wf_tails *tails, struct wf_evidence *evidence)
{
	for (uint32_t id = 0; id < evidence->store->histories.count; id++)
		if (wf_traced_thread(evidence, id) && wf_is_in_scope(evidence, id))
			measure(tails, evidence, wf_traced_thread(evidence, id));
	wf_vec_for_each(spread, &tails->spreads)
		spread->tail_from = start_of_tail(spread);
}

uint64_t wf_tail_from(const struct wf_tails *tails, wf_name group, uint32_t spot)
{
	const struct wf_spread *spread =
		wf_table_get(&tails->spreads, (&(struct wf_spread_key){ group, spot }));

	return spread ? spread->tail_from : UINT64_MAX;
}
