/* Reads off a wait's stacks and labels where the program waited, and what for. */
#ifndef WF_SITE_H
#define WF_SITE_H

#include "frames.h"

struct wf_site {
	struct wf_site_words words;
	uint32_t place;	   /* a hash of the program's own frames */
	wf_path program;   /* the stack up to the innermost of those; 0 if there is none */
	uint16_t depth;	   /* how many there are; 0 if that is not known */
	uint16_t wrappers; /* how many frames of libc and runtimes are inside those */
	uint16_t flags;	   /* of all rules that fit */
	uint8_t hints;	   /* the enum wf_meaning of its function */
	bool is_disk;
	bool is_tracing; /* it would not have waited there without a tracer */
	bool is_guess;	 /* only the name of its function says that it is a lock's */
	bool is_truncated, is_interpreted, is_from_before;
	bool is_runtimes; /* its whole user stack has nothing of the program */
};

/* Has no padding, so that it can be a table's key. */
struct wf_site_source {
	wf_path stacks;
	wf_name resource, stall;
	uint32_t is_uninterruptible;
};

struct wf_site wf_read_site(struct wf_frames *frames, const struct wf_site_source *source);

#endif
