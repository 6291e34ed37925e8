/* Tells a program's own frames from those of libc and runtimes. Each name is looked up once. */
#ifndef WF_FRAMES_H
#define WF_FRAMES_H

#include "libtrace/paths/paths.h"
#include "rules.h"
#include "words.h"

enum wf_frame_code {
	WF_CODE_UNSEEN,
	WF_CODE_WRAPPER,
	WF_CODE_NAMED,	     /* a function of the program */
	WF_CODE_STRIPPED,    /* one without a name */
	WF_CODE_INTERPRETED, /* one without a name, or even a frame to itself */
	WF_CODE_MISSING,     /* it stands for frames that were lost */
};

struct wf_user_frame {
	const struct wf_rule *rule; /* or NULL */
	uint8_t code, meanings;
};

struct wf_kernel_frame {
	const struct wf_rule *rule; /* or NULL */
	wf_name call;		    /* if it is a system call's entry */
	bool is_seen;
};

/* Set `paths`, and leave the rest zero. */
struct wf_frames {
	struct wf_paths *paths;
	WF_VEC(struct wf_user_frame) user;     /* by name */
	WF_VEC(struct wf_kernel_frame) kernel; /* by name */
};

struct wf_user_frame wf_user_frame(struct wf_frames *frames, wf_name name);
struct wf_kernel_frame wf_kernel_frame(struct wf_frames *frames, wf_name name);
void wf_frames_free(struct wf_frames *frames);

static inline unsigned int wf_rule_flags(const struct wf_rule *rule)
{
	return rule ? rule->flags : 0;
}

#endif
