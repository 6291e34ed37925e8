/* What a kernel stack says about the object of a wait, or about the source of a waking. */
#ifndef WF_RESOURCES_TRAITS_H
#define WF_RESOURCES_TRAITS_H

#include <wakeflame/trace.h>

enum wf_trait {
	WF_TRAIT_NAMED = 1 << 0, /* some frame has a name, so a missing trait means something */
	WF_TRAIT_DESCRIPTOR = 1 << 1, /* the call's first argument is one */
	WF_TRAIT_POLL = 1 << 2,
	WF_TRAIT_FUTEX = 1 << 3,
	WF_TRAIT_MANY_FUTEXES = 1 << 4,
	WF_TRAIT_FAULT = 1 << 5,
	WF_TRAIT_FILE_FAULT = 1 << 6,
	WF_TRAIT_FILE_LOCK = 1 << 7,
	WF_TRAIT_PIPE = 1 << 8,
	WF_TRAIT_TCP = 1 << 9,
	WF_TRAIT_UDP = 1 << 10,
	WF_TRAIT_UNIX = 1 << 11,
	WF_TRAIT_SOCKET = 1 << 12,
	WF_TRAIT_NAMELESS = 1 << 13, /* an eventfd, a timerfd and their like */
	WF_TRAIT_IO = 1 << 14,
	WF_TRAIT_JOURNAL = 1 << 15,
	WF_TRAIT_DIRTY_PAGES = 1 << 16,
	WF_TRAIT_RECLAIM = 1 << 17,
	WF_TRAIT_MEMORY_HIGH = 1 << 18,
	WF_TRAIT_AWAITS_HANDSHAKE = 1 << 19,

	WF_TRAIT_ENDS_REQUEST = 1 << 20,
	WF_TRAIT_ENDS_IO = 1 << 21, /* a work item that finishes what a request began */
	WF_TRAIT_TAKES_SEGMENT = 1 << 22,
	WF_TRAIT_HANDSHAKE = 1 << 23, /* a segment that has no event */
};

/* All zeros is empty. Free it when the trace's ids change. */
struct wf_trait_cache {
	WF_VEC(uint32_t) by_stack;
	WF_VEC(uint32_t) by_function;
};

uint32_t wf_stack_traits(struct wf_trait_cache *cache, const struct wf_trace *trace,
			 wf_stack stack);
void wf_trait_cache_free(struct wf_trait_cache *cache);

/* What follows a prefix such as "__x64_sys_" in a function's name, or NULL. */
const char *wf_system_call_of(const char *function);

/* Whether the thread sleeps on the word that is its call's first argument. */
static inline bool wf_traits_are_of_futex(uint32_t traits)
{
	return (traits & (WF_TRAIT_FUTEX | WF_TRAIT_MANY_FUTEXES | WF_TRAIT_FAULT)) ==
	       WF_TRAIT_FUTEX;
}

#endif
