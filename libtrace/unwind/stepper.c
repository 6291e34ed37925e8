#include "stepper.h"

#define LARGEST_STACK (64 << 20)

static struct lazy_register recorded(const struct wf_raw_stack *raw, enum wf_unwind_input input,
				     uint64_t value)
{
	return (struct lazy_register){ raw->lacks & input ? REGISTER_UNRECORDED : REGISTER_RECORDED,
				       value };
}

struct stepper wf_stepper_start(const struct wf_raw_stack *raw, struct recent_stack *notes,
				bool is_32_bit)
{
	const struct wf_registers *registers = &raw->registers;
	struct stepper stepper = { raw, notes, is_32_bit ? 4 : 8, .sp = registers->sp };

	stepper.fp = recorded(raw, WF_INPUT_FP, registers->fp);
	stepper.bx = recorded(raw, WF_INPUT_BX, registers->bx);
	stepper.link = recorded(raw, WF_INPUT_LINK, registers->link);
	return stepper;
}

static bool read_word(const struct stepper *stepper, uint64_t address, uint64_t *value)
{
	const struct wf_raw_stack *raw = stepper->raw;
	struct recent_stack *notes = stepper->notes;
	uint64_t offset = address - raw->registers.sp;
	size_t size = wf_cursor_left(&raw->memory);

	if (size < sizeof(*value) || offset > size - sizeof(*value))
		return false;
	memcpy(value, raw->memory.at + offset, sizeof(*value));
	if (notes->reads++ < RECENT_WORDS)
		notes->words[notes->reads - 1] = (struct recent_word){ offset, *value };
	if (stepper->word_size < sizeof(*value))
		*value = (uint32_t)*value;
	return true;
}

static bool load(const struct stepper *stepper, struct lazy_register *lazy,
		 enum wf_unwind_input input, uint64_t *value)
{
	if (lazy->state == REGISTER_LOST || lazy->state == REGISTER_UNRECORDED ||
	    (lazy->state == REGISTER_SAVED && !read_word(stepper, lazy->value, &lazy->value)))
		return false;
	if (lazy->state == REGISTER_RECORDED)
		stepper->notes->used |= input;
	lazy->state = REGISTER_KNOWN;
	*value = lazy->value;
	return true;
}

bool wf_stepper_fp(struct stepper *stepper, uint64_t *fp)
{
	return load(stepper, &stepper->fp, WF_INPUT_FP, fp);
}

bool wf_stepper_is_linked(struct stepper *stepper, const struct wf_unwind_rule *rule)
{
	uint64_t fp;

	return rule->keeps_fp && wf_stepper_fp(stepper, &fp) &&
	       (rule->base != WF_BASE_SP || !stepper->sp ||
		fp == stepper->sp + rule->size + rule->fp_slot);
}

static bool find_base(struct stepper *stepper, uint8_t base, uint64_t *value)
{
	*value = stepper->sp;
	if (base == WF_BASE_FP)
		return wf_stepper_fp(stepper, value);
	if (base == WF_BASE_BX)
		return load(stepper, &stepper->bx, WF_INPUT_BX, value);
	return base == WF_BASE_SP && *value;
}

/* The register as the caller had it. */
static struct lazy_register restore(struct stepper *stepper, struct lazy_register present,
				    uint8_t anchor, int32_t slot, uint64_t top)
{
	uint64_t from = anchor == WF_FROM_TOP ? top : stepper->sp;

	if (anchor == WF_SLOT_LOST || (anchor == WF_FROM_FP && !wf_stepper_fp(stepper, &from)))
		return (struct lazy_register){ REGISTER_LOST, 0 };
	/* A slot counts only once it is pushed, and until it is popped. */
	if (anchor == WF_FROM_TOP && (!slot || from + slot < stepper->sp))
		return present;
	return (struct lazy_register){ REGISTER_SAVED, from + slot };
}

enum step wf_step_by_rule(struct stepper *stepper, const struct wf_unwind_rule *rule)
{
	uint64_t top, fp;

	if (!find_base(stepper, rule->base, &top))
		return rule->base == WF_BASE_BX && stepper->bx.state == REGISTER_UNRECORDED
			       ? STEP_PAST_COPY
			       : STEP_IMPOSSIBLE;
	top += rule->size;
	if (top - stepper->raw->registers.sp > LARGEST_STACK && !rule->top_is_stored)
		return STEP_IMPOSSIBLE;
	if (rule->top_is_stored && !read_word(stepper, top, &top))
		return STEP_PAST_COPY;
	top += rule->beyond_stored;
	/* A handler may run on a stack of its own. */
	if (top < stepper->sp && !rule->is_signal)
		return STEP_IMPOSSIBLE;

	struct lazy_register caller =
		restore(stepper, stepper->link, rule->return_anchor, rule->return_slot, top);

	if (!load(stepper, &caller, WF_INPUT_LINK, &stepper->return_address))
		return caller.state == REGISTER_LOST ? STEP_IMPOSSIBLE : STEP_PAST_COPY;
	stepper->bx = restore(stepper, stepper->bx, rule->bx_anchor, rule->bx_slot, top);
	if (!rule->saves_fp_late || !wf_stepper_fp(stepper, &fp) || fp - top >= LARGEST_STACK)
		stepper->fp = restore(stepper, stepper->fp, rule->fp_anchor, rule->fp_slot, top);
	stepper->link = (struct lazy_register){ rule->link_slot ? REGISTER_SAVED : REGISTER_LOST,
						stepper->sp + rule->link_slot };
	stepper->sp = top;
	return STEP_TAKEN;
}

enum step wf_step_by_link(struct stepper *stepper, const struct wf_unwind_rule *rule, bool anywhere)
{
	uint64_t fp, lowest = WF_MAX(stepper->sp, stepper->raw->registers.sp);

	if (!wf_stepper_fp(stepper, &fp) || !fp || fp % stepper->word_size ||
	    (!anywhere && fp - lowest >= LARGEST_STACK))
		return STEP_IMPOSSIBLE;
	if (fp < lowest || !read_word(stepper, fp + stepper->word_size, &stepper->return_address))
		return STEP_PAST_COPY;
	stepper->fp = (struct lazy_register){ REGISTER_SAVED, fp };
	stepper->bx.state = stepper->link.state = REGISTER_LOST;
	/* On arm64 the link may lie anywhere in its frame. */
	if (stepper->raw->is_arm64)
		stepper->sp = rule->fp_slot ? fp - rule->fp_slot : 0;
	else
		stepper->sp = fp + 2 * stepper->word_size;
	return STEP_TAKEN;
}

size_t wf_stepper_place_in_chain(struct stepper *stepper)
{
	uint64_t wanted, fp = stepper->raw->registers.fp;
	size_t place = 1;

	if ((stepper->raw->lacks & WF_INPUT_FP) || !wf_stepper_fp(stepper, &wanted))
		return 0;
	stepper->notes->used |= WF_INPUT_FP | WF_INPUT_CHAIN;
	for (; fp != wanted; place++)
		if (place >= stepper->raw->depth || !read_word(stepper, fp, &fp))
			return 0;
	return place;
}
