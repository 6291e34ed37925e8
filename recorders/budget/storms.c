#include "storms.h"

#define CALM_REVIEWS_TO_RELEASE 3
/* Of the budget: what the other threads may keep. */
#define QUIET_PART 0.5
/* Of the samples' rate: a thread with fewer walks would get too few samples. */
#define SMALLEST_STORM_PART 0.02
/* In seconds' worth of the samples. */
#define MOST_CREDIT 0.25
#define MOST_DEBT 2.0

struct walker {
	int32_t key;
	uint32_t walks; /* that it would have caused without a budget */
	bool is_named, must_keep_stacks, is_housekeeper;
};

/* The limits, as walks in one review. */
struct allowance {
	double all, one_thread, smallest_storm;
	uint64_t elapsed;
};

struct candidates {
	struct wf_stormy *items;
	size_t count, capacity;
};

/* On PREEMPT_RT only the stack shows that it was an interrupt that woke these. */
static bool runs_softirqs(const char *name)
{
	return wf_starts_with(name, "ksoftirqd/") || wf_starts_with(name, "ktimers/");
}

/* The recorder, and the kernel's threads that tracing keeps busy. Their stacks tell the least. */
static bool keeps_house(const char *name)
{
	return wf_starts_with(name, "wakeflame") || wf_starts_with(name, "rcu") ||
	       wf_starts_with(name, "irq_work/");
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
		const char *text = wf_trace_text(storms->trace, name);

		walker->is_named = true;
		walker->must_keep_stacks = runs_softirqs(text);
		walker->is_housekeeper = keeps_house(text);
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

static int by_tid(const void *left, const void *right)
{
	return WF_COMPARE(((const struct wf_stormy *)left)->key,
			  ((const struct wf_stormy *)right)->key);
}

struct busy_range {
	struct wf_range tids;
	double walks; /* in a nanosecond */
};

static int busiest_first(const void *left, const void *right)
{
	const struct busy_range *a = left, *b = right;

	return WF_COMPARE(b->walks, a->walks) ?: WF_COMPARE(a->tids.first, b->tids.first);
}

/* Makes these the spared threads, or as many of the busiest as the filters have room for. */
static void spare(struct wf_storms *storms, struct candidates *threads)
{
	WF_VEC(struct busy_range) ranges = { 0 };

	wf_vec_sort(threads, by_tid);
	wf_vec_for_each(thread, threads) {
		struct busy_range *last = ranges.count ? &ranges.items[ranges.count - 1] : NULL;

		if (!last || last->tids.last != thread->key - 1)
			last = wf_vec_slot(&ranges, ranges.count);
		if (!last)
			break;
		last->tids = (struct wf_range){ last->tids.first ?: thread->key, thread->key };
		/* Each change costs, so a range must be much busier to push another out. */
		last->walks += (wf_table_get(&storms->stormy, &thread->key) ? 2.0 : 1.0) /
			       (double)(thread->usual_pause + 1);
	}
	wf_vec_sort(&ranges, busiest_first);
	storms->spared.count = WF_MIN(ranges.count, WF_MOST_SPARED_RANGES);
	for (size_t i = 0; i < storms->spared.count; i++)
		storms->spared.tids[i] = ranges.items[i].tids;
	wf_vec_free(&ranges);
}

/* Returns whether the set of threads has changed. */
static bool replace_stormy(struct wf_storms *storms, const struct candidates *threads)
{
	struct wf_storms old = *storms;
	bool any_is_new = false;

	memset(&storms->stormy, 0, sizeof(storms->stormy));
	wf_vec_for_each(thread, threads) {
		struct wf_stormy *row = wf_is_spared(&storms->spared, thread->key)
						? wf_table_put(&storms->stormy, &thread->key)
						: NULL;

		if (row)
			*row = *thread;
		any_is_new |= row && !wf_table_get(&old.stormy, &thread->key);
	}

	bool has_changed = any_is_new || storms->stormy.count != old.stormy.count;

	wf_table_free(&old.stormy);
	return has_changed;
}

static void add_those_not_calm(const struct wf_storms *storms, const struct allowance *allowed,
			       uint64_t wanted, struct candidates *threads)
{
	bool is_over = (double)wanted < allowed->all * QUIET_PART;

	wf_vec_for_each(stormy, &storms->stormy) {
		const struct walker *walker = wf_table_get(&storms->walkers, &stormy->key);
		bool is_calm = !walker || walker->walks < allowed->smallest_storm / 2 ||
			       (is_over && walker->walks < allowed->one_thread * QUIET_PART);

		stormy->calm_reviews = is_calm ? stormy->calm_reviews + 1 : 0;
		if (!is_calm)
			stormy->usual_pause = allowed->elapsed / WF_MAX(walker->walks, 1);
		if (stormy->calm_reviews < CALM_REVIEWS_TO_RELEASE)
			wf_vec_push(threads, *stormy);
	}
}

static struct wf_stormy newly_stormy(const struct walker *walker, const struct allowance *allowed)
{
	return (struct wf_stormy){ walker->key, .usual_pause = allowed->elapsed / walker->walks };
}

/* Returns their walks. */
static uint64_t add_housekeepers(const struct wf_storms *storms, const struct allowance *allowed,
				 struct candidates *threads)
{
	uint64_t walks = 0;

	wf_vec_for_each(walker, &storms->walkers) {
		if (!walker->is_housekeeper || walker->walks < allowed->smallest_storm ||
		    wf_table_get(&storms->stormy, &walker->key))
			continue;
		wf_vec_push(threads, newly_stormy(walker, allowed));
		walks += walker->walks;
	}
	return walks;
}

/* The walkers cannot be looked up afterwards. */
static void add_busiest(struct wf_storms *storms, const struct allowance *allowed,
			uint64_t unspared, struct candidates *threads)
{
	bool spares_housekeepers = (double)unspared > allowed->all;
	uint32_t most = 0;

	if (spares_housekeepers)
		unspared -= add_housekeepers(storms, allowed, threads);

	bool are_too_many = (double)unspared > allowed->all;

	wf_vec_sort(&storms->walkers, by_falling_walks);
	wf_vec_for_each(walker, &storms->walkers) {
		if ((walker->is_housekeeper && spares_housekeepers) ||
		    wf_table_get(&storms->stormy, &walker->key))
			continue;
		most = most ?: walker->walks;

		/* Two that wake each other equally often must both be spared. */
		bool is_among_busiest =
			walker->walks >= most / 2 && (are_too_many || most > allowed->one_thread);
		bool is_needed = are_too_many && (double)unspared > allowed->all * QUIET_PART;

		if ((!is_among_busiest && !is_needed) || walker->walks < allowed->smallest_storm)
			break;
		wf_vec_push(threads, newly_stormy(walker, allowed));
		unspared -= walker->walks;
	}
}

static uint64_t walks_of_spared(const struct wf_storms *storms)
{
	uint64_t walks = 0;

	wf_vec_for_each(walker, &storms->walkers)
		walks += wf_table_get(&storms->stormy, &walker->key) ? walker->walks : 0;
	return walks;
}

/* By default the others have an allowance of their own. A storm's onset is nobody's debt. */
static void settle_credit(struct wf_storms *storms, double seconds, bool has_changed,
			  bool was_sparing)
{
	double rate = (double)storms->limits.samples;
	uint64_t spent = storms->limits.is_default || has_changed ? storms->samples : storms->walks;

	storms->credit += rate * seconds - (double)spent;
	storms->credit = WF_MAX(WF_MIN(storms->credit, rate * MOST_CREDIT), -rate * MOST_DEBT);
	if (has_changed)
		storms->credit = was_sparing ? WF_MIN(storms->credit, 0.0) : 0;
}

struct wf_storm_review wf_storms_review(struct wf_storms *storms, uint64_t elapsed)
{
	const struct wf_budget_limits *limits = &storms->limits;
	double seconds = (double)elapsed / WF_SECOND;
	const struct allowance allowed = {
		(double)limits->all * seconds, (double)limits->one_thread * seconds,
		WF_MAX((double)limits->samples * seconds * SMALLEST_STORM_PART, 1), elapsed
	};
	struct wf_storm_review review = { 0 };
	bool was_sparing = storms->spared.count;
	struct candidates threads = { 0 };
	uint64_t wanted = 0;

	wf_vec_for_each(walker, &storms->walkers) {
		/* These cannot be spared, so they do not count against the others. */
		if (walker->must_keep_stacks)
			walker->walks = 0;
		wanted += walker->walks;
	}
	review.spared = walks_of_spared(storms);
	add_those_not_calm(storms, &allowed, wanted, &threads);
	if ((double)(wanted - review.spared) > allowed.one_thread)
		add_busiest(storms, &allowed, wanted - review.spared, &threads);
	spare(storms, &threads);
	review.has_changed = replace_stormy(storms, &threads);
	review.is_overrun = (double)(wanted - walks_of_spared(storms)) > 2 * allowed.all;
	settle_credit(storms, seconds, review.has_changed, was_sparing);
	wf_vec_free(&threads);
	wf_table_free(&storms->walkers);
	storms->walks = storms->samples = 0;
	return review;
}

void wf_storms_free(struct wf_storms *storms)
{
	wf_table_free(&storms->walkers);
	wf_table_free(&storms->stormy);
}
