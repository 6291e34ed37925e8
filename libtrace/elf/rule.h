/* How to step from one frame of a stack to its caller. */
#ifndef WF_ELF_RULE_H
#define WF_ELF_RULE_H

#include <wakeflame/base.h>

enum wf_frame_base {
	WF_BASE_UNKNOWN, /* the file does not say; only a frame pointer can help */
	WF_BASE_SP,
	WF_BASE_FP,
	WF_BASE_BX,	   /* x86's, in which the dynamic linker keeps its frame */
	WF_BASE_ELSEWHERE, /* a register that is not recorded */
	WF_BASE_OUTERMOST,
};

/* What a slot counts from. */
enum wf_slot_anchor {
	WF_FROM_TOP,
	WF_FROM_SP,
	WF_FROM_FP,
	WF_SLOT_LOST,
};

/*
 * At one address. The frame's top, which is the caller's stack pointer, is base + `size`; or, if it
 * is stored there, that word + `beyond_stored`. A slot of 0 from the top means that the register
 * still has the caller's value, or that the return address is in the link register.
 */
struct wf_unwind_rule {
	int32_t size, beyond_stored;
	int32_t return_slot, fp_slot, bx_slot;
	int32_t link_slot; /* from the stack pointer, in a signal's frame; or 0 */
	uint8_t base, return_anchor, fp_anchor, bx_anchor;
	bool top_is_stored;
	bool keeps_fp;	    /* the function links itself into the chain of frame pointers */
	bool saves_fp_late; /* in the prologue, `fp_slot` may not be filled yet */
	bool changes_stack; /* the frame pointer may lead to another stack, which is its callers' */
	bool is_go;	 /* whose runtime makes up calls, and keeps its frame pointers in order */
	bool is_derived; /* from the machine code, since the file has no rule */
	bool is_signal;	 /* the caller was interrupted, and made no call */
	bool is_entry;	 /* the address is its function's first */
	bool is_call;	 /* the address is the last byte of a call */
	bool is_32_bit;
};

#endif
