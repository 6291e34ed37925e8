/* Finds pools: the threads of one program whose names differ only in digits. */
#ifndef WF_THREAD_POOLS_H
#define WF_THREAD_POOLS_H

#include <wakeflame/filter.h>
#include <wakeflame/timeline.h>

struct wf_pool_candidate {
	struct wf_pool_candidate_key {
		uint32_t thread;
		wf_name name, executable;
	} key;
	const struct wf_thread *thread;
};

/* Set `trace`, and leave the rest zero. */
struct wf_thread_pools {
	struct wf_trace *trace;
	bool is_wanted;
	WF_VEC(struct wf_pool_candidate_key) latest; /* by thread id */
	WF_TABLE(struct wf_pool_candidate) candidates;
	WF_VEC(wf_name) pool_of; /* by name, once finished; 0 for one that is in no pool */
};

void wf_thread_pools_note(struct wf_thread_pools *pools, const struct wf_thread *thread,
			  wf_name name);
/* A name that `filter` singles out stays out of its pool, so that the filter still finds it. */
void wf_thread_pools_finish(struct wf_thread_pools *pools, const struct wf_frame_filter *filter);
void wf_thread_pools_free(struct wf_thread_pools *pools);

/* The pool's name, such as worker-*; or else `name` itself. */
static inline wf_name wf_pool_of(const struct wf_thread_pools *pools, wf_name name)
{
	return name < pools->pool_of.count && pools->pool_of.items[name]
		       ? pools->pool_of.items[name]
		       : name;
}

#endif
