#include "budget.h"
#include "filters.h"

#define REVIEW_INTERVAL (100 * WF_MS)
#define WINDOW_INTERVAL (200 * WF_MS)
#define LONGEST_WINDOW (50 * WF_MS)
#define MEMORY_OF_A_DOUBT (10 * WF_SECOND)

/* A spared thread has stalled if it has not switched for this long, and far longer than usual. */
#define SHORTEST_STALL (10 * WF_MS)
#define USUAL_PAUSES_IN_A_STALL 16
#define PAUSE_IN_A_STORM (20 * WF_MS)
#define MOST_STALLS_IN_A_DRAIN 8

struct wf_budget {
	struct wf_budget_setup setup;
	struct wf_pipeline *pipeline; /* from the first review on */
	struct wf_storms storms;
	struct wf_stack_filters filters;
	uint64_t last_review, last_window;
	bool has_spared;
	bool has_described; /* a stalled thread, after the latest drain */
};

/* No sample could stand in for a rare long sleep, so /proc is asked. True if it answers. */
static bool describe_sleeper(const struct wf_budget_setup *setup, struct wf_pipeline *pipeline,
			     int32_t tid, uint64_t since)
{
	uint64_t before = wf_clock_now(setup->clock);
	struct wf_event sleeper = { .type = WF_EVENT_SLEEPER, .tid = tid };
	struct wf_proc_thread thread;
	int32_t pid = wf_target_sleepers_process(setup->target, tid, since);

	if (pid && wf_proc_thread(tid, tid, &thread) && thread.state != 'R')
		sleeper.stack = wf_proc_stack(tid, tid, &thread, wf_pipeline_symbols(pipeline),
					      setup->trace);
	sleeper.value = wf_clock_now(setup->clock) - before;
	if (sleeper.stack)
		wf_pipeline_annotate(pipeline, sleeper);
	if (sleeper.stack && !thread.kernel && setup->user && setup->user->reads_sleepers)
		wf_vec_push(&setup->user->sleepers.unseen,
			    (struct wf_unseen_sleeper){ pid, tid, thread.switches, before, true });
	return sleeper.stack;
}

static void describe_stalls(struct wf_budget *budget, uint64_t now)
{
	size_t count = 0;

	wf_vec_for_each(stormy, &budget->storms.stormy) {
		uint64_t shortest =
			WF_MAX(SHORTEST_STALL, USUAL_PAUSES_IN_A_STALL * stormy->usual_pause);

		/* A thread must not leave the storm asleep, with that wait undescribed. */
		if (stormy->last_described > stormy->last_seen ||
		    (!stormy->calm_reviews &&
		     (stormy->last_seen + shortest > now || count >= MOST_STALLS_IN_A_DRAIN)))
			continue;
		count += describe_sleeper(&budget->setup, budget->pipeline, stormy->key,
					  stormy->last_seen);
		stormy->last_described = now;
	}
	budget->has_described = count;
}

static struct wf_error *drain(void *context)
{
	struct wf_budget *budget = context;
	uint64_t now = wf_clock_now(budget->setup.clock);

	WF_TRY(wf_pipeline_drain(budget->pipeline));
	describe_stalls(budget, now);
	return NULL;
}

struct wf_budget *wf_budget_new(const struct wf_budget_setup *setup)
{
	struct wf_budget *budget = wf_alloc(1, sizeof(*budget));

	if (!budget)
		return NULL;
	budget->setup = *setup;
	budget->storms = (struct wf_storms){ setup->trace, .limits = setup->limits };
	budget->filters.instance = &setup->tracer->instances[WF_INSTANCE_MAIN];
	budget->filters.user = setup->user;
	budget->filters.drain = drain;
	budget->filters.context = budget;
	return budget;
}

void wf_budget_free(struct wf_budget *budget)
{
	if (!budget)
		return;
	wf_stack_filters_free(&budget->filters);
	wf_storms_free(&budget->storms);
	free(budget);
}

struct wf_error *wf_budget_follow(struct wf_budget *budget, const struct wf_tracepoint *tracepoint)
{
	return wf_stack_filters_add(&budget->filters, tracepoint);
}

static void count_walks(void *context, const struct wf_event *event, uint32_t times,
			uint64_t last_time)
{
	wf_storms_count(&((struct wf_budget *)context)->storms, event, times, last_time);
}

struct wf_join_observer wf_budget_observer(struct wf_budget *budget)
{
	return (struct wf_join_observer){ count_walks, budget };
}

static struct wf_error *sample(struct wf_budget *budget, uint64_t now,
			       double spared_in_a_nanosecond)
{
	if (budget->storms.credit <= 0 || now - budget->last_window < WINDOW_INTERVAL)
		return NULL;
	budget->last_window = now;
	return wf_stack_filters_open_window(
		&budget->filters, (uint64_t)WF_MIN(budget->storms.credit / spared_in_a_nanosecond,
						   (double)LONGEST_WINDOW));
}

struct wf_error *wf_budget_review(struct wf_budget *budget, struct wf_pipeline *pipeline,
				  uint64_t now)
{
	const struct wf_budget_setup *setup = &budget->setup;
	uint64_t elapsed = now - WF_MAX(budget->last_review, setup->clock->start);

	budget->pipeline = pipeline;
	describe_stalls(budget, now);
	if (elapsed < REVIEW_INTERVAL)
		return NULL;

	struct wf_storm_review review = wf_storms_review(&budget->storms, elapsed);
	uint64_t doubted_at = *setup->senders_doubted_at;
	bool keeps_softirqs = doubted_at > now - WF_MIN(now, MEMORY_OF_A_DOUBT);

	budget->last_review = now;
	if (review.is_overrun && !setup->limits.is_default)
		wf_notes_add(
			&setup->trace->warnings,
			"at times the stack walks came from too many threads for --budget to hold");
	budget->has_spared |= budget->storms.spared.count;
	if (review.has_changed ||
	    (budget->storms.spared.count && keeps_softirqs != budget->filters.keeps_softirqs))
		return wf_stack_filters_spare(&budget->filters, &budget->storms.spared,
					      keeps_softirqs);
	return review.spared ? sample(budget, now, (double)review.spared / (double)elapsed) : NULL;
}

uint64_t wf_budget_pause(const struct wf_budget *budget, uint64_t pause)
{
	/* The next drain reads the user stack of a thread that has been described. */
	if (budget->has_described)
		return 0;
	return budget->storms.stormy.count ? WF_MIN(pause, PAUSE_IN_A_STORM) : pause;
}

bool wf_budget_has_spared(const struct wf_budget *budget)
{
	return budget->has_spared;
}
