/* Runs one view: gives it the trace's spans, and answers its calls from the parts beside this. */
#ifndef WF_HOST_H
#define WF_HOST_H

#include "job.h"
#include "libtrace/chains/store.h"
#include "thread_pools.h"

/* What all views of one trace share. */
struct wf_common {
	const struct wf_filter *filter;
	const struct wf_summary *summary;
	struct wf_paths *paths;
	struct wf_store *store;
	struct wf_thread_pools *pools;
	struct wf_progress_sink progress;
	struct wf_pair *pair; /* or NULL */
};

/* Calls the view's `begin`. NULL without memory. */
struct wf_host *wf_host_new(const struct wf_job *job, const struct wf_common *common);
void wf_host_free(struct wf_host *host);

void wf_host_take_span(struct wf_host *host, const struct wf_span *span);
void wf_host_take_sample(struct wf_host *host, const struct wf_sample *sample);
void wf_host_take_handler(struct wf_host *host, const struct wf_handler *handler);
void wf_host_take_event(struct wf_host *host, const struct wf_event *event);
void wf_host_take_marker(struct wf_host *host, const struct wf_event *marker);
/* Whether the rest of the trace can change nothing in the view's result. */
bool wf_host_has_enough(struct wf_host *host, const struct wf_timeline *timeline);
/* Ends the view, and hands its result to the job. */
WF_MUST_CHECK struct wf_error *wf_host_finish(struct wf_host *host, bool stopped_early);

/* The rest is for the library's own views. */

/* Call it in `begin`, with the enum wf_store_part bits that the view will ask about. */
struct wf_store *wf_host_store(struct wf_host *host, unsigned int parts);
/* Call it in `begin`, to have the pools in `end` whatever the grouping is. */
const struct wf_thread_pools *wf_host_thread_pools(struct wf_host *host);
/* The join to the recording of the machine that ran this one; or NULL. */
struct wf_pair *wf_host_pair(const struct wf_host *host);
const struct wf_job *wf_host_job(const struct wf_host *host);
/* Says how far `end` has come, in any unit. It is cheap enough to call for each wait. */
void wf_host_progress(struct wf_host *host, uint64_t done, uint64_t total);
/* `share` is as in a struct wf_cell. */
void wf_host_emit_share(struct wf_host *host, const struct wf_slice *slice, uint32_t share);

/*
 * wf_host_keeps_line() in steps, for lines that are never joined into one path: combine with | the
 * matches of a line's start and of its other parts. Without --focus and --ignore, all are 0.
 */
bool wf_host_has_patterns(const struct wf_host *host);
unsigned int wf_host_slice_matches(struct wf_host *host, const struct wf_slice *slice);
unsigned int wf_host_path_matches(struct wf_host *host, wf_path path);
bool wf_host_keeps_matches(struct wf_host *host, unsigned int matches);

/*
 * Long lines are cheaper as joints, each with the frames that follow the joint `before`, or 0.
 * A joint serves one group only. --focus and --ignore are left to the view.
 */
uint32_t wf_host_joint(struct wf_host *host, uint32_t before, wf_path frames);
void wf_host_emit_joint(struct wf_host *host, struct wf_slice slice, uint32_t joint);
/* How many distinct lines have been emitted; and, in `end`, the weight of those that are kept. */
size_t wf_host_count_lines(const struct wf_host *host);
uint64_t wf_host_weigh_lines(struct wf_host *host);

#endif
