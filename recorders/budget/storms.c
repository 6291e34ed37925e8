#include "storms.h"

#define CALM_REVIEWS_TO_RELEASE 3
/* Of the budget: what the other threads may keep. */
#define QUIET_PART 0.5
/* Of the samples' rate: a thread with fewer walks would get too few samples. */
#define SMALLEST_STORM_PART 0.02

struct walker {
	int32_t key;
	uint32_t walks; /* that it would have caused without a budget */
	bool is_named, must_keep_stacks;
};

/* The limits, as walks in one review. */
struct allowance {
	double all, one_thread, smallest_storm;
};

/* On PREEMPT_RT only the stack shows that it was an interrupt that woke these. */
static bool runs_softirqs(const char *name)
{
	return wf_starts_with(name, "ksoftirqd/") || wf_starts_with(name, "ktimers/");
}

void wf_storms_count(struct wf_storms *storms, const struct wf_event *event, uint32_t times,
		     uint64_t last_time)
{
	bool is_waking = event->type == WF_EVENT_WAKING;
	int32_t tid = is_waking ? event->other : event->tid;
	struct wf_stormy *stormy = wf_table_get(&storms->stormy, &tid);

	/* If the woken thread is spared already, this stack is charged to the waker. */
	if (is_waking && stormy && event->stack && event->context == WF_CONTEXT_TASK)
		tid = event->tid;
	if (stormy && event->type == WF_EVENT_SWITCH)
		stormy->last_seen = WF_MAX(stormy->last_seen, last_time);

	struct walker *walker = tid ? wf_table_put(&storms->walkers, &tid) : NULL;

	if (!walker)
		return;

	wf_name name = is_waking && tid == event->other ? event->other_name : event->name;

	if (name && !walker->is_named) {
		walker->is_named = true;
		walker->must_keep_stacks = runs_softirqs(wf_trace_text(storms->trace, name));
	}
	walker->walks += times;
	storms->walks += event->stack && !walker->must_keep_stacks ? times : 0;
	/* A switch has a stack only in a window, and comes with a waking. */
	storms->samples += event->stack && stormy && event->type == WF_EVENT_SWITCH ? 2 * times : 0;
}

static int by_falling_walks(const void *left, const void *right)
{
	return WF_COMPARE(((const struct walker *)right)->walks,
			  ((const struct walker *)left)->walks);
}

/* False if that would take one range too many. */
static bool add_to_ranges(struct wf_spared *spared, int32_t tid)
{
	struct wf_range *before = NULL, *after = NULL;

	for (struct wf_range *range = spared->tids; range < spared->tids + spared->count; range++) {
		before = range->last == tid - 1 ? range : before;
		after = range->first - 1 == tid ? range : after;
	}
	if (before && after) {
		before->last = after->last;
		*after = spared->tids[--spared->count];
	} else if (before) {
		before->last = tid;
	} else if (after) {
		after->first = tid;
	} else if (spared->count < WF_MOST_SPARED_RANGES) {
		spared->tids[spared->count++] = (struct wf_range){ tid, tid };
	} else {
		return false;
	}
	return true;
}

static bool spare(struct wf_storms *storms, struct wf_stormy thread)
{
	struct wf_stormy *row = add_to_ranges(&storms->spared, thread.key)
					? wf_table_put(&storms->stormy, &thread.key)
					: NULL;

	if (row)
		*row = thread;
	return row;
}

static int by_tid(const void *left, const void *right)
{
	return WF_COMPARE(((const struct wf_stormy *)left)->key,
			  ((const struct wf_stormy *)right)->key);
}

/* Returns whether there were any. */
static bool release_calm_threads(struct wf_storms *storms, const struct allowance *allowed,
				 uint64_t wanted, uint64_t elapsed)
{
	struct wf_storms old = *storms;
	bool is_over = (double)wanted < allowed->all * QUIET_PART;

	memset(&storms->stormy, 0, sizeof(storms->stormy));
	storms->spared.count = 0;
	wf_vec_sort(&old.stormy, by_tid);
	wf_vec_for_each(stormy, &old.stormy) {
		const struct walker *walker = wf_table_get(&storms->walkers, &stormy->key);
		bool is_calm = !walker || walker->walks < allowed->smallest_storm / 2 ||
			       (is_over && walker->walks < allowed->one_thread * QUIET_PART);

		stormy->calm_reviews = is_calm ? stormy->calm_reviews + 1 : 0;
		if (!is_calm)
			stormy->usual_pause = elapsed / WF_MAX(walker->walks, 1);
		if (stormy->calm_reviews < CALM_REVIEWS_TO_RELEASE)
			spare(storms, *stormy);
	}

	bool any = storms->stormy.count != old.stormy.count;

	wf_table_free(&old.stormy);
	return any;
}

/* Returns the walks of those that it has not spared. The walkers cannot be looked up afterwards. */
static uint64_t spare_stormy_threads(struct wf_storms *storms, const struct allowance *allowed,
				     uint64_t unspared, uint64_t elapsed)
{
	bool are_too_many = (double)unspared > allowed->all;
	uint32_t most = 0;

	wf_vec_sort(&storms->walkers, by_falling_walks);
	wf_vec_for_each(walker, &storms->walkers) {
		if (wf_table_get(&storms->stormy, &walker->key))
			continue;
		most = most ?: walker->walks;

		/* Two that wake each other equally often must both be spared. */
		bool is_among_busiest =
			walker->walks >= most / 2 && (are_too_many || most > allowed->one_thread);
		bool is_needed = are_too_many && (double)unspared > allowed->all * QUIET_PART;

		if ((!is_among_busiest && !is_needed) || walker->walks < allowed->smallest_storm)
			break;
		if (spare(storms, (struct wf_stormy){ walker->key,
						      .usual_pause = elapsed / walker->walks }))
			unspared -= walker->walks;
	}
	return unspared;
}

struct wf_storm_review wf_storms_review(struct wf_storms *storms, uint64_t elapsed)
{
	const struct wf_budget_limits *limits = &storms->limits;
	double seconds = (double)elapsed / WF_SECOND;
	const struct allowance allowed = {
		(double)limits->all * seconds, (double)limits->one_thread * seconds,
		WF_MAX((double)limits->samples * seconds * SMALLEST_STORM_PART, 1)
	};
	struct wf_storm_review review = { .made = storms->walks, .sampled = storms->samples };
	uint64_t unspared = 0, most = 0;

	wf_vec_for_each(walker, &storms->walkers) {
		/* These cannot be spared, so they do not count against the others. */
		if (walker->must_keep_stacks)
			walker->walks = 0;
		if (wf_table_get(&storms->stormy, &walker->key)) {
			review.spared += walker->walks;
		} else {
			unspared += walker->walks;
			most = WF_MAX(most, walker->walks);
		}
	}
	review.has_changed =
		release_calm_threads(storms, &allowed, unspared + review.spared, elapsed);

	size_t count = storms->stormy.count;

	if ((double)unspared > allowed.all || (double)most > allowed.one_thread)
		unspared = spare_stormy_threads(storms, &allowed, unspared, elapsed);
	review.has_changed |= storms->stormy.count != count;
	review.is_overrun = (double)unspared > 2 * allowed.all;
	wf_table_free(&storms->walkers);
	storms->walks = storms->samples = 0;
	return review;
}

void wf_storms_free(struct wf_storms *storms)
{
	wf_table_free(&storms->walkers);
	wf_table_free(&storms->stormy);
}
