/* Groups and sums what a view emits. */
#ifndef WF_RESULTS_H
#define WF_RESULTS_H

#include "job.h"
#include "libtrace/paths/paths.h"
#include "scope.h"
#include "thread_pools.h"

struct wf_line_total {
	struct wf_line_key {
		uint32_t group;
		wf_path path;
	} key;
	uint64_t weight;
	uint32_t branch; /* in the profile, once it is there */
};

/* In a line's path, this bit makes the rest the id of a joint. */
#define WF_JOINTED (UINT32_C(1) << 31)

/* A path that goes on from an earlier joint. Unlike a joined path, it copies no frames. */
struct wf_joint {
	uint32_t before;
	wf_path frames;
	uint32_t branch; /* in the profile, once it is there */
};

struct wf_group {
	struct wf_group_key {
		uint32_t thread;
		wf_name name;
		int32_t cpu;
	} key;
	const struct wf_thread *thread; /* NULL for time that is no thread's */
};

/* Set the first four members, and leave the rest zero. */
struct wf_results {
	const struct wf_job *job;
	const struct wf_scope *scope;
	struct wf_paths *paths;
	const struct wf_thread_pools *pools;

	WF_TABLE(struct wf_group) groups;
	WF_VEC(uint32_t) group_by_name; /* spares the usual grouping a lookup */
	WF_TABLE(struct wf_line_total) totals;
	WF_VEC(struct wf_joint) joints;

	/*
	 * The profile's frames: the last of each path, and the latest of each name. 0 until made.
	 */
	WF_VEC(uint32_t) frame_by_path, frame_by_name;
	WF_VEC(uint32_t) line; /* the frames of the line in hand */
};

void wf_results_free(struct wf_results *results);

/* <wakeflame/view.h> describes these, as wf_host_group() and so on. */
int32_t wf_results_cpu_group(const struct wf_results *results, int32_t cpu);
uint32_t wf_results_group(struct wf_results *results, const struct wf_slice *slice);
uint64_t wf_results_cut(struct wf_results *results, struct wf_slice *rest, struct wf_slice *part);
wf_name wf_results_pool(const struct wf_results *results, wf_name name);

/* `share` is as in a struct wf_cell. */
void wf_results_add(struct wf_results *results, const struct wf_slice *slice, uint32_t share);
uint32_t wf_results_joint(struct wf_results *results, uint32_t before, wf_path frames);
/* Once the totals have their branches. */
void wf_results_finish_series(struct wf_results *results);

#endif
