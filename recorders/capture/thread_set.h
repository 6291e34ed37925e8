/* The threads that have been dealt with, where a listing may show one again. */
#ifndef WF_CAPTURE_THREAD_SET_H
#define WF_CAPTURE_THREAD_SET_H

#include <wakeflame/table.h>

struct listed_thread {
	int32_t key;
};

/* All zeros is empty. */
struct thread_set {
	WF_TABLE(struct listed_thread) tids;
};

/* False if it was there already, or without memory. */
static inline bool thread_set_add(struct thread_set *set, int32_t tid)
{
	return !wf_table_get(&set->tids, &tid) && wf_table_put(&set->tids, &tid);
}

static inline void thread_set_free(struct thread_set *set)
{
	wf_table_free(&set->tids);
}

#endif
