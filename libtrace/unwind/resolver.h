/* Turns what the kernel gives of a user stack into named frames. */
#ifndef WF_UNWIND_RESOLVER_H
#define WF_UNWIND_RESOLVER_H

#include <wakeflame/kernel.h>

#include "libtrace/base/cache.h"
#include "spaces.h"

#ifdef __aarch64__
#define WF_IS_ARM64 true
#else
#define WF_IS_ARM64 false
#endif

#if defined(__x86_64__) || defined(__aarch64__)
#define WF_CAN_UNWIND true
#else
#define WF_CAN_UNWIND false
#endif

struct wf_registers {
	uint64_t sp, fp, bx;
	uint64_t link; /* where a return address may be: arm64's x30, or x86-64's rdi in vfork */
};

/* What unwinding reads, beside the stack and its pointer. */
enum wf_unwind_input {
	WF_INPUT_FP = 1 << 0,
	WF_INPUT_BX = 1 << 1,
	WF_INPUT_LINK = 1 << 2,
	WF_INPUT_CHAIN = 1 << 3,
};

struct wf_raw_stack {
	int32_t pid;
	uint64_t time;
	const uint64_t *chain; /* the instruction, then return addresses by frame pointer */
	size_t depth;
	bool cut; /* the chain is as long as its source allows */
	bool is_32_bit;
	bool is_arm64; /* whose return addresses may be signed */
	uint8_t lacks; /* the registers that were not recorded, as enum wf_unwind_input */
	struct wf_registers registers; /* all zeros if no copy was asked for */
	struct wf_cursor memory; /* from the stack pointer up, as far as its pages are present */
};

struct wf_resolved {
	wf_stack stack; /* 0 if not even its innermost frame is known to be code */
	bool is_whole;
	bool ran_out;  /* a larger copy of the stack may show more */
	bool is_fresh; /* it was no repeat, so the resolver's `walk` and `depths` are its own */
	uint16_t last_depth; /* that of its outermost frame */
	uint32_t walk;	     /* in the resolver's `walks` */
	uint64_t hash;	     /* of the process, the frames' addresses and the stack's depth */
};

/*
 * A walk is a stack as words, innermost first. A frame is an address inside its instruction; the
 * other words are marks.
 */
#define WALK_INTERRUPTED (UINT64_C(1) << 62) /* added to an address that is no return's */
#define WALK_HOLE UINT64_MAX		     /* frames are missing here */
#define WALK_CUT (UINT64_MAX - 1)	     /* the outer frames are missing */
#define WALK_AT_LIMIT (UINT64_MAX - 2)	     /* the same, since no more were allowed */

/* A frame's depth is its stack pointer within a page, so that threads that do the same agree. */
#define WF_DEPTH_PAGE 4096
#define WF_NO_DEPTH UINT16_MAX

struct code_frame {
	struct code_key {
		uint64_t file, offset;
	} key;
	uint32_t location;
	struct wf_unwind_rule rule;
	bool starts_program; /* left out, so that all walks of a program have one root */
	bool is_main;	     /* its callers are left out, for the same reason */
	bool is_root;	     /* its caller is known to start a program or a thread */
	bool is_trampoline;  /* Python's, which may or may not be linked */
};

#define KNOWN_ADDRESS_BITS 12

struct known_address {
	uint64_t word, view;
	uint32_t frame; /* its id in `frames` */
};

#define RECENT_STACK_BITS 8
#define RECENT_WORDS 96

/* Caches a stack with every input that unwinding used, so that a repeat needs no unwinding. */
struct recent_stack {
	struct wf_resolved result; /* no stack in a free slot */
	uint64_t view, ip;
	size_t memory_size;
	struct wf_registers registers;
	uint32_t used, reads, depth;
	uint8_t lacks;
	struct recent_word {
		uint64_t offset, value;
	} words[RECENT_WORDS]; /* those read from the stack, then the chain */
};

#define KNOWN_VARIABLE_BITS 9

struct wf_variable {
	wf_name name; /* 0 if the address is in none */
	uint64_t offset;
};

struct known_variable {
	uint64_t address;
	uint32_t view;
	struct wf_variable variable;
};

/* Set `trace` and `spaces.provider`, and leave the rest zero. */
struct wf_resolver {
	struct wf_trace *trace;
	struct wf_spaces spaces;
	/* This process's stacks are not unwound, since that work would make more of them. Or 0. */
	int32_t recorder;
	bool distrusts_chains; /* of frame pointers, so a stack is just its innermost function */
	wf_stack recorders_stack;
	uint64_t last_collection;
	WF_TABLE(struct code_frame) frames;
	WF_VEC(struct code_key) roots; /* the frames with `is_root` */
	struct wf_pool walks;	       /* a view's id, then a walk; the value is its stack */
	WF_VEC(uint64_t) walk;
	WF_VEC(uint16_t) depths; /* one for each word of the walk */
	WF_VEC(uint32_t) locations;
	struct wf_stack_cache kernel_stacks;
	uint32_t misses;
	struct known_address known[1 << KNOWN_ADDRESS_BITS];
	struct known_variable variables[1 << KNOWN_VARIABLE_BITS];
	struct recent_stack recent[1 << RECENT_STACK_BITS];
};

/* A process's code at one moment. */
struct view {
	struct wf_resolver *resolver;
	struct wf_space *space;
	uint32_t number; /* of wf_space_view() */
	uint64_t id;	 /* also changes with the names of JIT code */
};

/* Whether any view would show this event's user stack, and the registers can be believed. */
bool wf_resolver_wants(struct wf_resolver *resolver, const struct wf_event *event);
struct wf_resolved wf_resolver_resolve(struct wf_resolver *resolver,
				       const struct wf_raw_stack *raw);
/* The words of the `walk` of a result. They hold until the ids are forgotten. */
struct wf_cursor wf_resolver_walk(const struct wf_resolver *resolver, uint32_t walk);
/* False if nothing is known of the process. */
bool wf_resolver_view(struct wf_resolver *resolver, int32_t pid, uint64_t time, struct view *view);
wf_stack wf_view_stack(const struct view *view, struct wf_cursor walk);
/* Call it between drains. No stack before `horizon` is still to come. */
void wf_resolver_next_round(struct wf_resolver *resolver, uint64_t horizon);
void wf_resolver_forget_ids(struct wf_resolver *resolver);
size_t wf_resolver_memory(const struct wf_resolver *resolver);
void wf_resolver_free(struct wf_resolver *resolver);

/* variables.c: the global variable of a process that holds an address */
struct wf_variable wf_resolver_variable(struct wf_resolver *resolver, int32_t pid, uint64_t time,
					uint64_t address);

/* frames.c */
const struct code_frame *wf_view_find_frame(const struct view *view, uint64_t word);
/* Finds a rule for a frame whose frame pointer is not known. */
bool wf_view_rule_without_fp(const struct view *view, uint64_t word, struct wf_unwind_rule *rule);
void wf_resolver_add_root(struct wf_resolver *resolver, const struct code_key *key);

static inline struct known_address *wf_view_known(const struct view *view, uint64_t word)
{
	return &view->resolver->known[wf_cache_slot(word + view->id, KNOWN_ADDRESS_BITS)];
}

/* For a word of a walk. NULL if that is not code. It holds until the next call. */
static inline const struct code_frame *wf_view_frame(const struct view *view, uint64_t word)
{
	const struct known_address *known = wf_view_known(view, word);

	return known->word == word && known->view == view->id && known->frame
		       ? &view->resolver->frames.items[known->frame - 1]
		       : wf_view_find_frame(view, word);
}

/*
 * unwind.c: appends a walk to the resolver's `walk`, and sets how it ends in the
 * result of `notes`. That also gets the inputs used; the number of reads may pass its room.
 */
void wf_unwind(const struct view *view, const struct wf_raw_stack *raw, struct recent_stack *notes);

#endif
