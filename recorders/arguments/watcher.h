/* A thread that wakes at each exec, and finds out its arguments before the process can end. */
#ifndef WF_ARGUMENTS_WATCHER_H
#define WF_ARGUMENTS_WATCHER_H

#include "recorders/common/clock.h"
#include "recorders/common/target.h"
#include "recorders/tracefs/tracer.h"

/* There is one for each exec that perf saw. Those of one CPU come in order of time. */
struct wf_sighting {
	uint64_t time;
	int32_t cpu, tid;
	char *arguments; /* NULL if they are not known, or not the target's */
	char *subject;	 /* or NULL */
};

struct wf_watcher_setup {
	const struct wf_tracer *tracer;
	const struct wf_target *target;
	const struct wf_clock *clock;
	/* perf's events are the target's own. That spares other processes, but slows its forks. */
	bool follows_target;
};

struct wf_watcher;

/* Close the watcher even if this fails. */
WF_MUST_CHECK struct wf_error *wf_watcher_open(const struct wf_watcher_setup *setup,
					       struct wf_watcher **watcher);
/* The watcher ends once it has dealt with the execs so far. */
void wf_watcher_stop(struct wf_watcher *watcher);
/* False if there is none now; after the stop, if there will be no more. The caller frees it. */
bool wf_watcher_next(struct wf_watcher *watcher, struct wf_sighting *sighting);
void wf_sighting_free(struct wf_sighting *sighting);
void wf_watcher_close(struct wf_watcher *watcher);

#endif
