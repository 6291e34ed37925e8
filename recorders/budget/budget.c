#include "budget.h"
#include "filters.h"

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

struct walker {
	int32_t key;
	uint32_t walks; /* that it would have caused without a budget, since the last review */
	bool must_keep_stacks;
};

/* A thread whose stacks are spared. */
struct stormy {
	int32_t tid;
	unsigned int calm_reviews; /* in a row */
};

struct wf_budget {
	struct wf_budget_setup setup;
	struct wf_stack_filters filters;
	WF_TABLE(struct walker) walkers;
	WF_VEC(struct stormy) stormy;
	uint64_t walks; /* that were made since the last review */
	uint64_t last_review, last_window;
	double credit; /* walks that were allowed but not made; a debt if negative */
};

struct wf_budget *wf_budget_new(const struct wf_budget_setup *setup)
{
	struct wf_budget *budget = wf_alloc(1, sizeof(*budget));

	if (!budget)
		return NULL;
	budget->setup = *setup;
	budget->filters.instance = &setup->tracer->instances[WF_INSTANCE_MAIN];
	budget->filters.user = setup->user;
	return budget;
}

void wf_budget_free(struct wf_budget *budget)
{
	if (!budget)
		return;
	wf_stack_filters_free(&budget->filters);
	wf_vec_free(&budget->stormy);
	wf_table_free(&budget->walkers);
	free(budget);
}

struct wf_error *wf_budget_follow(struct wf_budget *budget, const struct wf_tracepoint *tracepoint)
{
	return wf_stack_filters_add(&budget->filters, tracepoint);
}

static struct stormy *find_stormy(const struct wf_budget *budget, int32_t tid)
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

static void count_walks(void *context, const struct wf_event *event, uint32_t times)
{
	struct wf_budget *budget = context;
	bool is_waking = event->type == WF_EVENT_WAKING;
	/* If the woken thread is spared already, this stack is charged to the waker. */
	bool by_waker = is_waking && event->stack && event->context == WF_CONTEXT_TASK &&
			find_stormy(budget, event->other);
	int32_t tid = is_waking && !by_waker ? event->other : event->tid;
	struct walker *walker = tid ? wf_table_put(&budget->walkers, &tid) : NULL;

	if (walker && !walker->walks)
		walker->must_keep_stacks = runs_softirqs(wf_trace_text(
			budget->setup.trace, is_waking ? event->other_name : event->name));
	if (walker)
		walker->walks += times;
	if (event->stack && !(walker && walker->must_keep_stacks))
		budget->walks += times;
}

struct wf_join_observer wf_budget_observer(struct wf_budget *budget)
{
	return (struct wf_join_observer){ count_walks, budget };
}

static int by_walks(const void *left, const void *right)
{
	return WF_COMPARE(((const struct walker *)right)->walks,
			  ((const struct walker *)left)->walks);
}

/* No sample could stand in for the long sleep that ends a storm, so /proc is asked. */
static void describe_sleeper(const struct wf_budget_setup *setup, struct wf_pipeline *pipeline,
			     int32_t tid)
{
	uint64_t before = wf_clock_now(setup->clock);
	struct wf_event sleeper = { .type = WF_EVENT_SLEEPER, .tid = tid };
	struct wf_proc_thread thread;

	if (setup->kernel_ids && wf_proc_thread(tid, tid, &thread))
		sleeper.stack = wf_proc_stack(tid, tid, &thread, wf_pipeline_symbols(pipeline),
					      setup->trace);
	sleeper.value = wf_clock_now(setup->clock) - before;
	if (sleeper.stack)
		wf_pipeline_annotate(pipeline, sleeper);
	if (sleeper.stack && !thread.kernel && setup->user && setup->user->reads_sleepers)
		wf_vec_push(&setup->user->sleepers.unseen,
			    (struct wf_unseen_sleeper){ wf_proc_process_of(tid), tid,
							thread.switches, before, true });
}

static bool release_calm_threads(struct wf_budget *budget, struct wf_pipeline *pipeline,
				 double allowed, uint64_t wanted)
{
	size_t kept = 0, count = budget->stormy.count;

	wf_vec_for_each(stormy, &budget->stormy) {
		const struct walker *walker = wf_table_get(&budget->walkers, &stormy->tid);
		bool calm = !walker || walker->walks < allowed * SMALLEST_STORM_PART / 2 ||
			    (double)wanted < allowed * QUIET_PART;

		if (calm)
			describe_sleeper(&budget->setup, pipeline, stormy->tid);
		stormy->calm_reviews = calm ? stormy->calm_reviews + 1 : 0;
		if (stormy->calm_reviews < CALM_REVIEWS_TO_RELEASE)
			budget->stormy.items[kept++] = *stormy;
	}
	budget->stormy.count = kept;
	return kept != count;
}

static bool spare_stormy_threads(struct wf_budget *budget, double allowed, uint64_t unspared)
{
	size_t count = budget->stormy.count;

	wf_vec_sort(&budget->walkers, by_walks);
	wf_vec_for_each(walker, &budget->walkers) {
		/* Two that wake each other equally often must both be spared. */
		bool is_enough = (double)unspared <= allowed * QUIET_PART &&
				 walker->walks < budget->walkers.items[0].walks / 2;

		if (is_enough || walker->walks < allowed * SMALLEST_STORM_PART ||
		    budget->stormy.count == WF_MOST_SPARED)
			break;
		if (find_stormy(budget, walker->key))
			continue;
		wf_vec_push(&budget->stormy, (struct stormy){ .tid = walker->key });
		unspared -= walker->walks;
	}
	if ((double)unspared > 2 * allowed)
		wf_notes_add(
			&budget->setup.trace->warnings,
			"at times the stack walks came from too many threads for --budget to hold");
	return budget->stormy.count != count;
}

static struct wf_error *set_filters(struct wf_budget *budget)
{
	struct wf_spared spared = { 0 };

	wf_vec_for_each(stormy, &budget->stormy)
		spared.tids[spared.count++] = stormy->tid;
	return wf_stack_filters_spare(&budget->filters, &spared);
}

struct wf_error *wf_budget_review(struct wf_budget *budget, struct wf_pipeline *pipeline,
				  uint64_t now)
{
	double rate = (double)budget->setup.rate;
	uint64_t elapsed = now - WF_MAX(budget->last_review, budget->setup.clock->start);
	uint64_t wanted = 0, unspared = 0;

	if (elapsed < REVIEW_INTERVAL)
		return NULL;

	double allowed = rate * (double)elapsed / WF_SECOND;

	wf_vec_for_each(walker, &budget->walkers) {
		/* These cannot be spared, so they do not count against the others. */
		if (walker->must_keep_stacks)
			walker->walks = 0;
		wanted += walker->walks;
		unspared += find_stormy(budget, walker->key) ? 0 : walker->walks;
	}

	bool changed = release_calm_threads(budget, pipeline, allowed, wanted);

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
		return set_filters(budget);
	if (wanted == unspared || budget->credit <= 0 ||
	    now - budget->last_window < WINDOW_INTERVAL)
		return NULL;
	budget->last_window = now;

	double affordable = budget->credit * (double)elapsed / (double)(wanted - unspared);

	return wf_stack_filters_open_window(&budget->filters, pipeline,
					    (uint64_t)WF_MIN(affordable, (double)LONGEST_WINDOW));
}
