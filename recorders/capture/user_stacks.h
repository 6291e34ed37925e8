/* Chooses the method of getting user stacks. With `auto`, it tries the next where one fails. */
#ifndef WF_CAPTURE_USER_STACKS_H
#define WF_CAPTURE_USER_STACKS_H

#include "recorders/user/method.h"

/* All zeros is none. */
struct wf_user_choice {
	struct wf_user_stage *stage; /* or NULL */
	struct wf_user_setup setup;
	size_t tried;
	char refusals[512]; /* why the better methods do not work */
};

/* Before any event is enabled. */
WF_MUST_CHECK struct wf_error *wf_user_choice_open(struct wf_user_choice *choice,
						   const struct wf_user_setup *setup);
/* Once the buffers' size is known. After this, the choice is final. */
WF_MUST_CHECK struct wf_error *wf_user_choice_arm(struct wf_user_choice *choice);
/* Says how they are taken, and why in no better way. */
void wf_user_choice_describe(const struct wf_user_choice *choice, char *text, size_t size);
void wf_user_choice_close(struct wf_user_choice *choice);

#endif
