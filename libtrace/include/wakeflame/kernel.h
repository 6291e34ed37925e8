/* What wakeflame knows about the kernel's function, interrupt and state names. */
#ifndef WAKEFLAME_KERNEL_H
#define WAKEFLAME_KERNEL_H

#include <wakeflame/trace.h>

/* The parent of all kernel threads. */
#define WF_KTHREADD_TID 2

enum wf_role {
	WF_ROLE_TRACING = 1 << 0, /* takes a stack or stores an event */
	WF_ROLE_PROBE = 1 << 1,	  /* called by a tracepoint, so all that it calls is tracing */
	WF_ROLE_SWITCH_PROBE = 1 << 2,
	WF_ROLE_WAKING_PROBE = 1 << 3,
	WF_ROLE_TIMER_PROBE = 1 << 4,
	WF_ROLE_ENTRY_STUB = 1 << 5, /* an interrupt's outermost frame */
	WF_ROLE_IRQ_EXIT = 1 << 6,
	WF_ROLE_SOFTIRQ = 1 << 7, /* the loop that runs softirqs */
	WF_ROLE_BH_ENABLE = 1 << 8,
	WF_ROLE_BACKLOG = 1 << 9,
	WF_ROLE_KTHREAD = 1 << 10,
	WF_ROLE_XEN_UPCALL = 1 << 11,
	WF_ROLE_BACK_IN_TASK = 1 << 12,	 /* the task's own work on the way out of an interrupt */
	WF_ROLE_REMOTE_WAKEUP = 1 << 13, /* finishes a wakeup that another CPU began */
	WF_ROLE_SHARED_STUB = 1 << 14,	 /* handlers with names of their own run under it */
	WF_ROLE_EXEC = 1 << 15, /* the new program is mapped, but the registers are the old one's */
	WF_ROLE_ANY_ENTRY = 1 << 16, /* calls a stub, but also system calls and faults */
	WF_ROLE_FAULT_ENTRY = 1 << 17,
	WF_ROLE_HANDLER = 1 << 18, /* runs only inside a hard interrupt, on every architecture */
	WF_ROLE_TRACING_COST =
		1 << 19, /* a fork or exit does this only for inherited perf events */
};

/* The frame outside one of these is an instruction that was stopped, not a return address. */
#define WF_ROLES_OF_ENTRIES (WF_ROLE_ENTRY_STUB | WF_ROLE_ANY_ENTRY | WF_ROLE_FAULT_ENTRY)

/* The roles of a function, in any spelling: foo.isra.0, __pfx_foo, "foo+0x1c/0x40 [mod]". */
uint32_t wf_kernel_roles(const char *function);

/*
 * The name that an entry stub gives its interrupt, or 0. `*shared` says whether handlers with
 * names of their own run under it.
 */
wf_name wf_kernel_stub_name(struct wf_trace *trace, wf_name stub, bool *shared);

/* Whether it only leads into the kernel or the scheduler, and so is in nearly every stack. */
bool wf_kernel_is_boilerplate(const char *function);

/* The tick's hrtimer callbacks, ended by NULL. A kernel uses the first of them that it has. */
extern const char *const wf_kernel_tick_functions[];

/* The interrupt of an irq_vectors event, named as its entry stub names it. */
wf_name wf_kernel_vector_name(struct wf_trace *trace, const char *event, size_t length);
wf_name wf_kernel_softirq_name(struct wf_trace *trace, uint32_t vector);
/* Whether this interrupt line or vector is a CPU's local timer. */
bool wf_kernel_is_timer(const char *handler);
/* For traces that cannot tell otherwise: whether only kernel threads have such a name. */
bool wf_kernel_is_thread_name(const char *name);
/* The letter of ps for a state as the kernel prints it: "S", "R+", "D|K", "x". */
char wf_kernel_state_letter(const char *flags);

/* What a kernel stack says about the code that took it. Each part is a stack of the same trace. */
struct wf_stack_parts {
	wf_stack code;		 /* the stack without tracing's own frames */
	wf_stack stub;		 /* where the innermost interrupt was entered, or 0 */
	wf_stack beyond_hardirq; /* the code that this interrupt stopped */
	wf_stack beyond_softirq; /* the same for a softirq, wherever it ran */
	wf_stack sampled;	 /* beyond_hardirq, less any tracing that it was doing */
	uint32_t roles;		 /* of all frames */
	uint8_t context;	 /* enum wf_context, as far as the frames tell */
	bool loopback;		 /* a task delivers its own packet */
	bool known;
};

/* Remembers the parts of each stack. All zeros is empty; free it with wf_vec_free(). */
struct wf_stack_cache {
	struct wf_stack_parts *items;
	size_t count, capacity;
};

struct wf_stack_parts wf_stack_dissect(const struct wf_trace *trace, wf_stack stack);

static inline struct wf_stack_parts wf_stack_parts(struct wf_stack_cache *cache,
						   const struct wf_trace *trace, wf_stack stack)
{
	struct wf_stack_parts *parts = wf_vec_slot(cache, stack);

	if (!parts)
		return wf_stack_dissect(trace, stack);
	if (!parts->known)
		*parts = wf_stack_dissect(trace, stack);
	return *parts;
}

#endif
