#include "tails.h"

/* A tail has at most this part of the waits. */
#define RARITY_DIVISOR 5
/* It begins this many classes above the median, where the class below has few waits. */
#define CLASSES_ABOVE_MEDIAN 3
#define GAP_DIVISOR 4

static uint64_t start_of_tail(const struct wf_spread *spread)
{
	uint64_t total = 0, longer;
	int median = -1;

	for (int class = 0; class < WF_LENGTH_CLASSES; class ++)
		total += spread->counts[class];
	longer = total;
	for (int class = 0; class + 1 < WF_LENGTH_CLASSES && (longer -= spread->counts[class]);
	     class ++) {
		uint64_t from = UINT64_C(2) << class;

		median = median < 0 && longer <= total / 2 ? class : median;
		if (median >= 0 && class + 1 >= median + CLASSES_ABOVE_MEDIAN &&
		    from >= WF_SHORTEST_TAIL && longer * RARITY_DIVISOR <= total &&
		    spread->counts[class] * (uint64_t)GAP_DIVISOR <= longer)
			return from;
	}
	return UINT64_MAX;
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
