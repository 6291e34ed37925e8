/* Finds the threads that cause a storm of stack walks, and spends what is left on sampling them. */
#include "budget.h"

#define REVIEW_INTERVAL (100 * WF_MS)
#define WINDOW_INTERVAL (200 * WF_MS)
#define LONGEST_WINDOW (50 * WF_MS)
#define CALM_REVIEWS_TO_RELEASE 3
/* As parts of the budget: what the other threads may keep, and the least that is worth sparing. */
#define QUIET_PART 0.5
#define SMALLEST_STORM_PART 0.02
/* In seconds' worth of the budget. */
#define MOST_CREDIT 0.25
#define MOST_DEBT 2.0

static struct stormy *find_stormy(const struct budget *budget, int32_t tid)
{
	wf_vec_for_each(stormy, &budget->stormy)
		if (stormy->tid == tid)
			return stormy;
	return NULL;
}

/* On PREEMPT_RT only the stack shows that it was an interrupt that woke these. */
static bool runs_softirqs(const char *name)
{
	return wf_starts_with(name, "ksoftirqd/") || wf_starts_with(name, "ktimers/");
}

void wf_budget_count(struct budget *budget, const struct wf_event *event, uint32_t times)
{
	bool is_waking = event->type == WF_EVENT_WAKING;
	/* A waking is spared only if both sides are stormy, so then it is the waker's doing. */
	bool by_waker = is_waking && event->stack && event->context == WF_CONTEXT_TASK &&
			find_stormy(budget, event->other);
	int32_t tid = is_waking && !by_waker ? event->other : event->tid;
	struct walker *walker = tid ? wf_table_put(&budget->walkers, &tid) : NULL;

	if (walker && !walker->walks)
		walker->must_keep_stacks = runs_softirqs(wf_trace_text(
			&budget->capture->trace, is_waking ? event->other_name : event->name));
	if (walker)
		walker->walks += times;
	if (event->stack && !(walker && walker->must_keep_stacks))
		budget->walks += times;
}

static int by_walks(const void *left, const void *right)
{
	return WF_COMPARE(((const struct walker *)right)->walks,
			  ((const struct walker *)left)->walks);
}

/* No sample could stand in for the long sleep that ends a storm, so /proc is asked. */
static void describe_sleeper(struct wf_capture *capture, int32_t tid)
{
	uint64_t before = wf_capture_now(capture);
	wf_stack stack = capture->kernel_ids ? wf_proc_stack(tid, tid, &capture->trace) : 0;

	if (stack)
		wf_capture_annotate(capture,
				    (struct wf_event){ .type = WF_EVENT_SLEEPER,
						       .tid = tid,
						       .stack = stack,
						       .value = wf_capture_now(capture) - before });
}

static bool release_calm_threads(struct budget *budget, double allowed, uint64_t wanted)
{
	size_t kept = 0, count = budget->stormy.count;

	wf_vec_for_each(stormy, &budget->stormy) {
		const struct walker *walker = wf_table_get(&budget->walkers, &stormy->tid);
		bool calm = !walker || walker->walks < allowed * SMALLEST_STORM_PART / 2 ||
			    (double)wanted < allowed * QUIET_PART;

		if (calm)
			describe_sleeper(budget->capture, stormy->tid);
		stormy->calm_reviews = calm ? stormy->calm_reviews + 1 : 0;
		if (stormy->calm_reviews < CALM_REVIEWS_TO_RELEASE)
			budget->stormy.items[kept++] = *stormy;
	}
	budget->stormy.count = kept;
	return kept != count;
}

static bool spare_stormy_threads(struct budget *budget, double allowed, uint64_t unspared)
{
	size_t count = budget->stormy.count;

	wf_vec_sort(&budget->walkers, by_walks);
	wf_vec_for_each(walker, &budget->walkers) {
		/* Two that wake each other equally often must both be spared. */
		bool is_enough = (double)unspared <= allowed * QUIET_PART &&
				 walker->walks < budget->walkers.items[0].walks / 2;

		if (is_enough || walker->walks < allowed * SMALLEST_STORM_PART ||
		    budget->stormy.count == MAX_STORMY)
			break;
		if (find_stormy(budget, walker->key))
			continue;
		wf_vec_push(&budget->stormy, (struct stormy){ .tid = walker->key });
		unspared -= walker->walks;
	}
	if ((double)unspared > 2 * allowed)
		wf_notes_add(
			&budget->capture->trace.warnings,
			"at times the stack walks came from too many threads for --budget to hold");
	return budget->stormy.count != count;
}

struct wf_error *wf_budget_review(struct budget *budget, uint64_t now)
{
	double rate = (double)budget->capture->options.budget;
	uint64_t elapsed = now - WF_MAX(budget->last_review, budget->capture->start_time);
	uint64_t wanted = 0, unspared = 0;

	if (elapsed < REVIEW_INTERVAL)
		return NULL;

	double allowed = rate * (double)elapsed / WF_SECOND;

	wf_vec_for_each(walker, &budget->walkers) {
		/* Sparing others would not make up for these. */
		if (walker->must_keep_stacks)
			walker->walks = 0;
		wanted += walker->walks;
		unspared += find_stormy(budget, walker->key) ? 0 : walker->walks;
	}

	bool changed = release_calm_threads(budget, allowed, wanted);

	budget->credit += allowed - (double)budget->walks;
	budget->credit = WF_MAX(WF_MIN(budget->credit, rate * MOST_CREDIT), -rate * MOST_DEBT);
	if ((double)unspared > allowed && spare_stormy_threads(budget, allowed, unspared)) {
		changed = true;
		budget->credit = 0;
	}
	wf_table_free(&budget->walkers);
	budget->walks = 0;
	budget->last_review = now;
	if (changed)
		return wf_budget_apply(budget);
	if (wanted == unspared || budget->credit <= 0 ||
	    now - budget->last_window < WINDOW_INTERVAL)
		return NULL;
	budget->last_window = now;

	double affordable = budget->credit * (double)elapsed / (double)(wanted - unspared);

	return wf_budget_open_window(budget, (uint64_t)WF_MIN(affordable, (double)LONGEST_WINDOW));
}
