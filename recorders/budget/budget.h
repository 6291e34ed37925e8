/*
 * Keeps the stack walks within --budget. It watches the events that the pipeline joins, and sets
 * the kernel's filters to spare the threads that cause a storm of them. What is left of the budget
 * pays for windows: short times in which those threads' stacks are taken too, as examples of the
 * rest.
 */
#ifndef WF_BUDGET_BUDGET_H
#define WF_BUDGET_BUDGET_H

#include "recorders/pipeline/pipeline.h"
#include "recorders/user/method.h"

/* All that these point to must outlive the budget. */
struct wf_budget_setup {
	struct wf_budget_limits limits;
	const struct wf_tracer *tracer;
	struct wf_trace *trace;
	const struct wf_clock *clock;
	struct wf_user_stage *user; /* or NULL */
	const struct wf_target *target;
	/*
	 * When a softirq's waking last needed its stack to show who sent its packet. 0 if none has,
	 * and UINT64_MAX if any may.
	 */
	const uint64_t *senders_doubted_at;
};

struct wf_budget;

/* NULL without memory. */
struct wf_budget *wf_budget_new(const struct wf_budget_setup *setup);
void wf_budget_free(struct wf_budget *budget);
/* Before an event is enabled whose stacks may be spared. */
WF_MUST_CHECK struct wf_error *wf_budget_follow(struct wf_budget *budget,
						const struct wf_tracepoint *tracepoint);
struct wf_join_observer wf_budget_observer(struct wf_budget *budget);
/* After a drain that began at `now`. It may open a window, and drains the pipeline during that. */
WF_MUST_CHECK struct wf_error *wf_budget_review(struct wf_budget *budget,
						struct wf_pipeline *pipeline, uint64_t now);
/* Shortens the pause before the next drain, so that a spared thread's stall is seen in time. */
uint64_t wf_budget_pause(const struct wf_budget *budget, uint64_t pause);
bool wf_budget_has_spared(const struct wf_budget *budget);

#endif
