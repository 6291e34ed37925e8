/* Steps from one frame to its caller's, in a copy of the stack. */
#ifndef WF_UNWIND_STEPPER_H
#define WF_UNWIND_STEPPER_H

#include "resolver.h"

/* A register is read only once a rule needs it, since most hold data that differs every time. */
struct lazy_register {
	enum {
		REGISTER_LOST,
		REGISTER_UNRECORDED, /* a large copy would have it */
		REGISTER_RECORDED,   /* `value` is as the kernel gave it */
		REGISTER_SAVED,	     /* `value` is the address of its slot */
		REGISTER_KNOWN,
	} state;
	uint64_t value;
};

struct stepper {
	const struct wf_raw_stack *raw;
	struct recent_stack *notes;
	uint64_t word_size;
	uint64_t sp; /* 0 if it is not known */
	struct lazy_register fp, bx, link;
	uint64_t return_address; /* that the last step found */
};

enum step {
	STEP_TAKEN,
	STEP_PAST_COPY,
	STEP_IMPOSSIBLE,
};

struct stepper wf_stepper_start(const struct wf_raw_stack *raw, struct recent_stack *notes,
				bool is_32_bit);
/* False if the frame pointer is not known. */
bool wf_stepper_fp(struct stepper *stepper, uint64_t *fp);
/* Whether the frame pointer points at this frame. It does not yet during a prologue. */
bool wf_stepper_is_linked(struct stepper *stepper, const struct wf_unwind_rule *rule);

/* These leave the stepper in its frame unless the step is taken. */
enum step wf_step_by_rule(struct stepper *stepper, const struct wf_unwind_rule *rule);
/* With `anywhere`, the frame pointer may lead to another stack. */
enum step wf_step_by_link(struct stepper *stepper, const struct wf_unwind_rule *rule,
			  bool anywhere);

/* Where in its chain the kernel has the return address of the present link; or 0. */
size_t wf_stepper_place_in_chain(struct stepper *stepper);

#endif
