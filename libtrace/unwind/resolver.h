/* Turns what the kernel gives of a user stack into named frames. */
#ifndef WF_UNWIND_RESOLVER_H
#define WF_UNWIND_RESOLVER_H

#include <wakeflame/kernel.h>

#include "spaces.h"

struct wf_registers {
	uint64_t sp, fp, link;
};

struct wf_raw_stack {
	int32_t pid;
	uint64_t time;
	const uint64_t *chain; /* the instruction, then return addresses by frame pointer */
	size_t depth;
	bool cut; /* the chain is as long as its source allows */
	struct wf_registers registers;
	struct wf_cursor memory; /* from the stack pointer up; if empty, there are no registers */
};

struct code_frame {
	struct code_key {
		uint64_t file, offset;
	} key;
	uint32_t location;
	struct wf_unwind_rule rule;
	bool starts_program; /* left out, so that all walks of a program have one root */
	bool is_main;	     /* its callers are left out, for the same reason */
	uint8_t after_call;  /* 0 until asked, then 1 + the answer */
};

#define RECENT_STACK_BITS 7
#define RECENT_DEPTH 48
#define RECENT_READS 16

/* Caches a stack with every input that unwinding read, so that a repeat needs no unwinding. */
struct recent_stack {
	wf_stack stack; /* 0 in a free slot */
	uint32_t depth, reads;
	uint64_t view;
	size_t memory_size;
	struct wf_registers registers;
	struct {
		uint64_t offset, value;
	} read[RECENT_READS];
	uint64_t chain[RECENT_DEPTH];
};

/* Set `trace` and `spaces.provider`, and leave the rest zero. */
struct wf_resolver {
	struct wf_trace *trace;
	struct wf_spaces spaces;
	uint64_t last_collection;
	WF_TABLE(struct code_frame) frames;
	struct wf_pool walks; /* each blob's value is its stack */
	WF_VEC(uint64_t) walk;
	WF_VEC(uint32_t) locations;
	struct wf_stack_cache kernel_stacks;
	struct recent_stack recent[1 << RECENT_STACK_BITS];
};

/* A process's code at one moment. */
struct view {
	struct wf_resolver *resolver;
	struct wf_space *space;
	uint32_t number; /* of wf_space_view() */
};

/* Whether any view would show this event's user stack, and the registers can be believed. */
bool wf_resolver_wants(struct wf_resolver *resolver, const struct wf_event *event);
/* 0 if not even its innermost frame is known to be code. */
wf_stack wf_resolver_stack(struct wf_resolver *resolver, const struct wf_raw_stack *raw);
/* Call it between drains. No stack before `horizon` is still to come. */
void wf_resolver_next_round(struct wf_resolver *resolver, uint64_t horizon);
void wf_resolver_forget_ids(struct wf_resolver *resolver);
size_t wf_resolver_memory(const struct wf_resolver *resolver);
void wf_resolver_free(struct wf_resolver *resolver);

/* frames.c: false if the address is not code. */
bool wf_view_frame(const struct view *view, uint64_t address, struct code_frame *frame);
bool wf_view_follows_call(const struct view *view, uint64_t address);

/* unwind.c */
struct unwound {
	size_t sure;   /* this many addresses were found without trusting a stale frame pointer */
	bool whole;    /* it is known to end here */
	bool cut;      /* the copy of the stack ran out, and no frame pointer leads on */
	bool at_limit; /* of the kernel's walk */
};

/* Appends to the resolver's `walk` an address inside each frame's instruction, innermost first. */
/* `notes` gets the words of the stack that it read; their number may pass its room. */
struct unwound wf_unwind(const struct view *view, const struct wf_raw_stack *raw,
			 struct recent_stack *notes);

#endif
