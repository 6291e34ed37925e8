/* How much of what a view shows is unknown, estimated or cut short, for its warnings. */
#ifndef WF_COVERAGE_H
#define WF_COVERAGE_H

#include <wakeflame/timeline.h>

struct wf_stack_weight {
	uint64_t of_kind[2]; /* waits, samples */
};

/* All zeros is empty. */
struct wf_coverage {
	uint64_t unknown_ns, waited_ns, estimated_ns, inferred_ns, short_ns, estimated_steal_ns;
	bool may_show_estimated_steal;		    /* of a waker's */
	WF_VEC(struct wf_stack_weight) user_stacks; /* by stack */
};

static inline void wf_coverage_add_stack(struct wf_coverage *coverage, wf_stack stack, bool sampled,
					 uint64_t weight)
{
	struct wf_stack_weight *sums = stack ? wf_vec_slot(&coverage->user_stacks, stack) : NULL;

	if (sums)
		sums->of_kind[sampled] += weight;
}

static inline void wf_coverage_add_wait(struct wf_coverage *coverage, const struct wf_wait *wait,
					uint64_t ns)
{
	coverage->waited_ns += ns;
	coverage->estimated_ns += wait->estimated ? ns : 0;
	coverage->short_ns += wait->is_short ? ns : 0;
	coverage->inferred_ns += wait->callers_inferred ? ns : 0;
	wf_coverage_add_stack(coverage, wait->user_stack, false, ns);
}

void wf_coverage_warn_of_short_stacks(const struct wf_coverage *coverage, struct wf_trace *trace,
				      struct wf_notes *warnings);

#endif
