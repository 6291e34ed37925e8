/*
 * A thread's stack in /proc leaves out the scheduler's functions, such as io_schedule and
 * mutex_lock, which tell what kind of wait it is. The innermost frame that remains returns to just
 * after a call of the first of them, and /proc/kcore shows that instruction.
 */
#ifndef WF_PROC_HIDDEN_CALL_H
#define WF_PROC_HIDDEN_CALL_H

#include "libtrace/symbols/kallsyms.h"

/* Thousands of threads can hang at one place, so each is looked up once. All zeros is empty. */
struct wf_hidden_calls {
	struct wf_pool places;
	WF_VEC(uint64_t) callees; /* by place, from 0 */
};

/*
 * The address of the function that the first line of `stack` has called, or 0 if that is not
 * certain. `core` is the path of the kernel's memory.
 */
uint64_t wf_hidden_callee(struct wf_hidden_calls *calls, const struct wf_kallsyms *kallsyms,
			  const char *core, const char *stack);
void wf_hidden_calls_free(struct wf_hidden_calls *calls);

#endif
