/*
 * Puts together the recording of the target's arguments, if this build and this kernel can do it.
 */
#ifndef WF_CAPTURE_ARGUMENTS_H
#define WF_CAPTURE_ARGUMENTS_H

#include "recorders/common/checkup.h"
#include "user_stacks.h"

/* All zeros is none. */
struct wf_arguments {
	struct wf_watcher *watcher;
	struct wf_stage *stage; /* or NULL */
};

/*
 * Once the method of user stacks is final, and before ftrace's execs are enabled, so that perf sees
 * each exec first. Where they cannot be recorded, it just leaves `stage` NULL.
 */
void wf_arguments_open(struct wf_arguments *arguments, const struct wf_user_choice *user);
void wf_arguments_close(struct wf_arguments *arguments);
void wf_arguments_diagnose(const struct wf_user_choice *user, const struct wf_checkup *checkup);

#endif
