/*
 * A walk by frame pointers skips the caller of every function that keeps none. So the frames are
 * stepped through in a copy of the stack. Where that ends in a linked frame, which is one in the
 * chain of frame pointers, the kernel's walk of that chain is taken up.
 */
#include "stepper.h"

#define MOST_WORDS (WF_MAX_STACK_DEPTH / 2 - 1)

/* How a walk goes on. */
enum course {
	GOES_ON,
	WHOLE,
	CUT,
	RAN_OUT,
};

/* How far a return address can be believed. */
enum certainty {
	BY_TABLE,  /* whatever is there, the function will return to it */
	BY_GUESS,  /* it must follow a call */
	OVER_HOLE, /* and it is some outer frame's, if this one is not linked */
	UNCHECKED, /* Go's runtime makes up calls, and a signal comes with none */
};

struct walker {
	const struct view *view;
	const struct wf_raw_stack *raw;
	struct stepper stepper;
	struct code_frame frame; /* the outermost so far */
	uint64_t word;		 /* its address */
	size_t first;		 /* of the walk's words */
	bool callee_is_linked;
};

static size_t length_of(const struct walker *walker)
{
	return walker->view->resolver->walk.count - walker->first;
}

static bool has_copy(const struct walker *walker)
{
	return walker->raw->registers.sp;
}

static void append(const struct walker *walker, uint64_t word)
{
	struct wf_resolver *resolver = walker->view->resolver;
	uint64_t sp = word < WALK_AT_LIMIT ? walker->stepper.sp : 0;
	uint16_t depth = sp ? sp % WF_DEPTH_PAGE : WF_NO_DEPTH;

	if (wf_vec_push(&resolver->depths, depth))
		wf_vec_push(&resolver->walk, word);
	if (word != WALK_CUT)
		walker->stepper.notes->result.last_depth = depth;
}

/* arm64 signs a return address in the bits above those that its kernel uses for addresses. */
static const struct code_frame *find_caller(const struct walker *walker, uint64_t *word)
{
	static const uint8_t address_bits[] = { 62, 52, 48, 47, 42, 39, 36 };
	uint64_t address = *word;

	for (size_t i = 0; i < (walker->raw->is_arm64 ? WF_COUNT(address_bits) : 1); i++) {
		*word = address % (UINT64_C(1) << address_bits[i]) - !walker->frame.rule.is_signal;
		*word |= walker->frame.rule.is_signal ? WALK_INTERRUPTED : 0;

		const struct code_frame *frame = wf_view_frame(walker->view, *word);

		if (frame)
			return frame;
	}
	return NULL;
}

/* A coroutine's first function is given the start of another to return to. */
static bool is_planted(const struct walker *walker, uint64_t word)
{
	const struct code_frame *frame = wf_view_frame(walker->view, (word + 1) | WALK_INTERRUPTED);

	return frame && (frame->rule.is_entry || frame->starts_program);
}

static bool may_be_linked(const struct wf_unwind_rule *rule)
{
	return rule->keeps_fp || rule->base == WF_BASE_UNKNOWN || rule->base == WF_BASE_ELSEWHERE;
}

static enum course enter(struct walker *walker, uint64_t return_address, enum certainty certainty)
{
	bool is_sure = certainty == BY_TABLE || certainty == UNCHECKED;
	uint64_t word = return_address;
	const struct code_frame *caller = return_address ? find_caller(walker, &word) : NULL;

	if (!caller)
		return !return_address && is_sure ? WHOLE : CUT;
	if (!caller->rule.is_call && !caller->rule.is_signal && certainty != UNCHECKED)
		return is_sure && is_planted(walker, word) ? WHOLE : CUT;
	/* Data in the frame pointer's register may point at a return address that is stale. */
	if (certainty == OVER_HOLE && has_copy(walker) && !may_be_linked(&caller->rule) &&
	    !caller->is_root)
		return CUT;
	if (caller->starts_program) {
		if (certainty != OVER_HOLE && caller->key.file == walker->frame.key.file)
			wf_resolver_add_root(walker->view->resolver, &walker->frame.key);
		return WHOLE;
	}
	if (certainty == OVER_HOLE)
		append(walker, WALK_HOLE);
	append(walker, word);
	walker->callee_is_linked = walker->frame.rule.keeps_fp;
	walker->frame = *caller;
	walker->word = word;
	return caller->is_main ? WHOLE : GOES_ON;
}

static enum certainty certainty_of(const struct wf_unwind_rule *rule)
{
	if (rule->is_go || rule->is_signal)
		return UNCHECKED;
	return rule->is_derived || rule->base == WF_BASE_UNKNOWN ? BY_GUESS : BY_TABLE;
}

/* With no copy, a thread's start cannot be told from a callback, and it is the more common. */
static bool seems_whole(const struct walker *walker, bool ran_astray)
{
	if (has_copy(walker))
		return walker->frame.rule.is_go && !ran_astray;
	return walker->frame.rule.keeps_fp ? !ran_astray : walker->callee_is_linked;
}

static enum course follow_chain(struct walker *walker, size_t next)
{
	const struct wf_raw_stack *raw = walker->raw;
	enum course course = GOES_ON;

	walker->stepper.sp = 0;
	for (; course == GOES_ON && next < raw->depth; next++) {
		const struct wf_unwind_rule *rule = &walker->frame.rule;

		/* A larger copy would show what is in the hole. */
		if (!rule->keeps_fp && !rule->is_go && has_copy(walker))
			return RAN_OUT;
		if (rule->is_signal)
			walker->frame.rule.is_signal = false;
		course = enter(walker, raw->chain[next],
			       rule->keeps_fp ? certainty_of(rule) : OVER_HOLE);
	}
	if (course == GOES_ON && raw->cut) {
		append(walker, WALK_AT_LIMIT);
		return RAN_OUT;
	}
	if (course == WHOLE || seems_whole(walker, course == CUT && raw->chain[next - 1]))
		return WHOLE;
	return RAN_OUT;
}

static enum course leave_copy(struct walker *walker)
{
	size_t next = wf_stepper_place_in_chain(&walker->stepper);

	return next ? follow_chain(walker, next) : RAN_OUT;
}

static enum course go_by_link(struct walker *walker)
{
	const struct wf_unwind_rule *rule = &walker->frame.rule;
	bool anywhere = rule->changes_stack || (walker->callee_is_linked && rule->keeps_fp);

	switch (wf_step_by_link(&walker->stepper, rule, anywhere)) {
	case STEP_TAKEN:
		return enter(walker, walker->stepper.return_address,
			     rule->keeps_fp ? certainty_of(rule) : OVER_HOLE);
	case STEP_PAST_COPY:
		/*
		 * A new thread starts with its creator's frame pointer, which leads to that stack.
		 */
		return rule->keeps_fp || rule->is_go ? leave_copy(walker) : RAN_OUT;
	default:
		return CUT;
	}
}

static enum course go_by_rule(struct walker *walker, const struct wf_unwind_rule *rule)
{
	switch (wf_step_by_rule(&walker->stepper, rule)) {
	case STEP_TAKEN:
		return enter(walker, walker->stepper.return_address, certainty_of(rule));
	case STEP_PAST_COPY:
		return wf_stepper_is_linked(&walker->stepper, rule) ? leave_copy(walker) : RAN_OUT;
	default:
		return CUT;
	}
}

/* On x86-64 it moves the stack pointer by one word, to align it or to link itself. */
static enum course leave_trampoline(struct walker *walker)
{
	struct stepper inside = walker->stepper;
	struct wf_unwind_rule rule = {
		.base = WF_BASE_SP, .size = 16, .return_slot = -8, .is_derived = true
	};
	uint64_t fp;

	if (wf_stepper_fp(&walker->stepper, &fp) && fp == inside.sp)
		return go_by_link(walker);

	enum course course = go_by_rule(walker, &rule);

	if (course != CUT || !(walker->word & WALK_INTERRUPTED))
		return course;
	walker->stepper = inside;
	rule.size = 8;
	return go_by_rule(walker, &rule);
}

static enum course go_to_caller(struct walker *walker)
{
	struct stepper *stepper = &walker->stepper;
	struct wf_unwind_rule rule = walker->frame.rule;
	uint64_t fp;

	if (walker->frame.is_trampoline && !walker->raw->is_arm64)
		return leave_trampoline(walker);
	if (rule.is_go && length_of(walker) > 1 && walker->callee_is_linked &&
	    wf_stepper_fp(stepper, &fp) && !fp)
		return WHOLE;
	if (rule.base == WF_BASE_UNKNOWN || rule.base == WF_BASE_ELSEWHERE ||
	    ((rule.is_go || !stepper->sp) && wf_stepper_is_linked(stepper, &rule)))
		return go_by_link(walker);
	if (rule.base == WF_BASE_FP && !wf_stepper_fp(stepper, &fp))
		wf_view_rule_without_fp(walker->view, walker->word, &rule);
	if (!rule.is_derived || rule.keeps_fp)
		return go_by_rule(walker, &rule);

	/* The code may have been misread, as when it leaves by a way that was not understood. */
	struct stepper before = *stepper;
	enum course course = go_by_rule(walker, &rule);

	if (course != CUT)
		return course;
	*stepper = before;
	return go_by_link(walker);
}

static enum course walk(struct walker *walker)
{
	enum course course = GOES_ON;

	if (walker->frame.is_main || walker->frame.rule.base == WF_BASE_OUTERMOST)
		return WHOLE;
	if (walker->view->resolver->distrusts_chains)
		return CUT;
	if (!has_copy(walker)) {
		walker->stepper.notes->used |= WF_INPUT_CHAIN;
		return follow_chain(walker, 1);
	}
	while (course == GOES_ON && length_of(walker) < MOST_WORDS)
		course = go_to_caller(walker);
	return course == GOES_ON ? CUT : course;
}

void wf_unwind(const struct view *view, const struct wf_raw_stack *raw, struct recent_stack *notes)
{
	struct wf_resolver *resolver = view->resolver;
	struct walker walker = { view, raw, .word = raw->chain[0] | WALK_INTERRUPTED,
				 .first = resolver->walk.count };
	const struct code_frame *innermost = wf_view_frame(view, walker.word);

	resolver->depths.count = 0;
	if (!innermost)
		return;
	walker.frame = *innermost;
	walker.stepper = wf_stepper_start(raw, notes, raw->is_32_bit || innermost->rule.is_32_bit);
	append(&walker, walker.word);

	enum course course = walk(&walker);
	bool is_marked = resolver->walk.items[resolver->walk.count - 1] == WALK_AT_LIMIT;

	notes->result.is_whole = course == WHOLE || (walker.frame.is_root && !is_marked);
	notes->result.ran_out = course == RAN_OUT && !notes->result.is_whole;
	if (!notes->result.is_whole && !is_marked)
		append(&walker, WALK_CUT);
}
