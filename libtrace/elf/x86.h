/* Rules read off x86's machine code, for where a file has none. */
#ifndef WF_ELF_X86_H
#define WF_ELF_X86_H

#include "elf_file.h"

#define X86_LONGEST_INSTRUCTION 15
#define X86_NO_REGISTER 0xff

struct x86_instruction {
	uint32_t opcode; /* with 0x0f00 for those of two bytes; 0 for any longer one */
	uint8_t length;
	uint8_t reg;	 /* of ModRM; or the one in the opcode */
	uint8_t operand; /* ModRM's other register, or the base of its address */
	bool in_memory;	 /* the operand is an address, */
	bool has_index;	 /* which has a second register */
	int64_t displacement, immediate;
};

/* x86_decode.c: false for what is no instruction, or is cut off. */
bool wf_x86_decode(struct wf_cursor code, bool is_64_bit, struct x86_instruction *instruction);

/* Whether all of `code` is one call. */
bool wf_x86_is_call(struct wf_cursor code, bool is_64_bit);

/* x86_frames.c: follows the code from `address` to its return. False if it finds none. */
bool wf_x86_rule_by_return(const struct wf_binary *binary, uint64_t address, bool is_return,
			   struct wf_unwind_rule *rule);
/* Follows it from the function's start to `address`. False if that does not show the frame. */
bool wf_x86_rule_from_start(const struct wf_binary *binary, struct region function,
			    uint64_t address, bool may_use_fp, struct wf_unwind_rule *rule);

#endif
