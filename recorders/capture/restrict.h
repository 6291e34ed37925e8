/* Has the kernel trace nothing but the target, for --only. */
#ifndef WF_CAPTURE_RESTRICT_H
#define WF_CAPTURE_RESTRICT_H

#include "recorders/common/target.h"
#include "recorders/pipeline/stage.h"
#include "recorders/proc/procfs.h"
#include "recorders/tracefs/tracer.h"
#include "recorders/user/method.h"
#include "thread_set.h"

/* ftrace follows forks by itself, but not to the workers that the kernel adds to a process. */
struct wf_restriction {
	struct wf_stage stage; /* notices those */
	struct wf_tracer *tracer;
	const struct wf_target *target;
	struct wf_trace *trace;
	const struct wf_clock *clock;
	struct wf_user_stage *user; /* or NULL */
	uint64_t next_listing;	    /* of a cgroup's processes */
	struct wf_pids new_workers;
	struct wf_thread_filter filter; /* answers from a copy of the kernel's list */
	struct thread_set listed;
	uint64_t listed_at;
};

/* Set the members from `tracer` to `user`, and leave the rest zero. */
WF_MUST_CHECK struct wf_error *wf_restrict_to_target(struct wf_restriction *restriction);
void wf_restriction_free(struct wf_restriction *restriction);

#endif
