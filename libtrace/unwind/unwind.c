/*
 * A walk by frame pointers skips the caller of every function that keeps none. So the first frames
 * are stepped through in a copy of the stack, and the kernel's walk is taken up from there.
 */
#include "resolver.h"

#define WORD 8
/* A frame is linked if it is in the chain of frame pointers. One alone may be an exception. */
#define LINKED_FRAMES_TO_TRUST 2
#define LARGEST_STACK (64 << 20)
#define MAX_STEPS 128

#ifdef __aarch64__
#define WITHOUT_SIGNATURE(address) ((address) % (UINT64_C(1) << 48))
#else
#define WITHOUT_SIGNATURE(address) (address)
#endif

struct stepper {
	const struct wf_raw_stack *raw;
	struct recent_stack *notes;
	struct wf_registers at;
	uint64_t return_address;
	/* The kernel read chain[next] from the frame at `chain_fp`. */
	uint64_t chain_fp;
	size_t next;
	bool may_change_stack;
};

static bool read_word(const struct stepper *stepper, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - stepper->raw->registers.sp;
	size_t size = wf_cursor_left(&stepper->raw->memory);

	if (size < WORD || offset > size - WORD)
		return false;
	memcpy(value, stepper->raw->memory.at + offset, WORD);
	if (stepper->notes->reads++ < RECENT_READS) {
		stepper->notes->read[stepper->notes->reads - 1].offset = offset;
		stepper->notes->read[stepper->notes->reads - 1].value = *value;
	}
	return true;
}

/* During its prologue, a function that keeps a frame pointer has not set it yet. */
static bool is_linked(const struct stepper *stepper, const struct wf_unwind_rule *rule)
{
	return rule->keeps_fp && (rule->base != WF_BASE_SP || !stepper->at.sp ||
				  stepper->at.fp == stepper->at.sp + rule->size + rule->fp_slot);
}

static bool step_by_link(struct stepper *stepper, const struct wf_unwind_rule *rule)
{
	uint64_t fp = stepper->at.fp;

	if (!read_word(stepper, fp + WORD, &stepper->return_address) ||
	    !read_word(stepper, fp, &stepper->at.fp))
		return false;
	if (fp == stepper->chain_fp) {
		stepper->chain_fp = stepper->at.fp;
		stepper->next++;
	}
#ifdef __x86_64__
	stepper->at.sp = fp + 2 * WORD;
#else
	stepper->at.sp = rule->fp_slot ? fp - rule->fp_slot : 0;
#endif
	return true;
}

static bool step_by_rule(struct stepper *stepper, const struct wf_unwind_rule *rule)
{
	struct wf_registers at = stepper->at;
	uint64_t top = (rule->base == WF_BASE_SP ? at.sp : at.fp) + rule->size;

	stepper->return_address = at.link;
	if (rule->base == WF_BASE_ELSEWHERE || top < at.sp ||
	    (rule->return_slot
		     ? !read_word(stepper, top + rule->return_slot, &stepper->return_address)
		     : !at.link))
		return false;
	/* The saved frame pointer counts only once it is pushed, and until it is popped. */
	if (rule->fp_slot && top + rule->fp_slot >= at.sp &&
	    (!rule->saves_fp_late || at.fp - top >= LARGEST_STACK) &&
	    !read_word(stepper, top + rule->fp_slot, &stepper->at.fp))
		return false;
	stepper->at.sp = top;
	return true;
}

/* Whether the kernel's walk passed through the frame that the stepper would reach next. */
static bool meets_chain(const struct stepper *stepper)
{
	return stepper->at.fp == stepper->chain_fp && stepper->next < stepper->raw->depth &&
	       (stepper->may_change_stack ||
		stepper->at.fp - WF_MAX(stepper->at.sp, stepper->raw->registers.sp) <
			LARGEST_STACK);
}

/* Returns whether the chain goes on from where it stops. */
static bool step_through_copy(const struct view *view, struct stepper *stepper,
			      struct unwound *result)
{
	struct wf_resolver *resolver = view->resolver;
	uint64_t address = stepper->raw->chain[0];
	struct code_frame frame;

	for (unsigned int linked = 0; result->sure < MAX_STEPS; result->sure++) {
		if (!wf_view_frame(view, address, &frame))
			return false;
		if (frame.is_main || (frame.starts_program && result->sure > 1)) {
			result->whole = true;
			return false;
		}
		stepper->may_change_stack = frame.rule.changes_stack;
		linked = is_linked(stepper, &frame.rule) ? linked + 1 : 0;
		if (linked >= LINKED_FRAMES_TO_TRUST && meets_chain(stepper))
			return true;
		if (linked ? !step_by_link(stepper, &frame.rule)
			   : !step_by_rule(stepper, &frame.rule)) {
			result->whole = frame.starts_program || (linked && !stepper->at.fp);
			break;
		}
		stepper->at.link = 0;
		address = WITHOUT_SIGNATURE(stepper->return_address) - 1;
		wf_vec_push(&resolver->walk, address);
	}
	result->cut = !result->whole && !meets_chain(stepper);
	return meets_chain(stepper);
}

struct unwound wf_unwind(const struct view *view, const struct wf_raw_stack *raw,
			 struct recent_stack *notes)
{
	struct stepper stepper = { .raw = raw,
				   .notes = notes,
				   .at = raw->registers,
				   .chain_fp = raw->registers.fp,
				   .next = 1 };
	struct wf_resolver *resolver = view->resolver;
	struct unwound result = { .sure = 1 };

	wf_vec_push(&resolver->walk, raw->chain[0]);
	if ((wf_cursor_left(&raw->memory) && !step_through_copy(view, &stepper, &result)) ||
	    !wf_vec_reserve(&resolver->walk, resolver->walk.count + raw->depth))
		return result;
	for (size_t i = stepper.next; i < raw->depth; i++)
		resolver->walk.items[resolver->walk.count++] = raw->chain[i] - 1;
	result.at_limit = raw->cut;
	return result;
}
