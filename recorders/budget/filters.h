/* Tells the kernel whose stacks to take. */
#ifndef WF_BUDGET_FILTERS_H
#define WF_BUDGET_FILTERS_H

#include "recorders/user/method.h"
#include "storms.h"

/* Set the first four members, and leave the rest zero. */
struct wf_stack_filters {
	const struct wf_instance *instance;
	struct wf_user_stage *user;		  /* or NULL */
	struct wf_error *(*drain)(void *context); /* between the slow steps */
	void *context;
	WF_VEC(struct wf_tracepoint) events;
	struct wf_spared spared;
	bool keeps_softirqs; /* their wakings get stacks all the same */
};

WF_MUST_CHECK struct wf_error *wf_stack_filters_add(struct wf_stack_filters *filters,
						    const struct wf_tracepoint *tracepoint);
/* Takes stacks from all but these threads. */
WF_MUST_CHECK struct wf_error *wf_stack_filters_spare(struct wf_stack_filters *filters,
						      const struct wf_spared *spared,
						      bool keeps_softirqs);
/* Takes them from those too, for about this long. */
WF_MUST_CHECK struct wf_error *wf_stack_filters_open_window(struct wf_stack_filters *filters,
							    uint64_t ns);
void wf_stack_filters_free(struct wf_stack_filters *filters);

#endif
