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
	uint64_t rate; /* stack walks a second */
	const struct wf_tracer *tracer;
	struct wf_trace *trace;
	const struct wf_clock *clock;
	struct wf_user_stage *user; /* or NULL */
	bool kernel_ids;	    /* /proc's thread ids are the trace's */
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

#endif
