/* Chooses where an address's rule comes from: Go's table, DWARF's tables, or the machine code. */
#include "elf_file.h"
#include "x86.h"

#define LONGEST_X86_CALL 7
/* The few instructions at a file's entry point often have no rule. They have no caller either. */
#define ENTRY_CODE_SIZE 64

/* The code that a signal's handler returns to, and where the kernel has left the registers. */
static const struct signal_frame {
	uint16_t machine;
	char code[10];
	uint8_t code_size;
	int32_t sp, ip, fp, bx, link;
} signal_frames[] = {
	{ EM_X86_64, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, 160, 168, 120, 128, 0 },
	{ EM_386, "\x58\xb8\x77\0\0\0\xcd\x80", 8, 32, 60, 28, 36, 0 },
	{ EM_386, "\xb8\xad\0\0\0\xcd\x80", 7, 188, 216, 184, 192, 0 },
	{ EM_AARCH64, "\x68\x11\x80\xd2\x01\0\0\xd4", 8, 560, 568, 544, 0, 552 },
};

/* glibc for x86 describes those frames, but musl, Go and some vDSOs do not. */
static bool signal_rule(const struct wf_binary *binary, uint64_t address,
			struct wf_unwind_rule *rule)
{
	uint8_t code[sizeof(signal_frames->code)] = { 0 };

	wf_elf_read_address(binary, address, code, sizeof(code));
	for (size_t i = 0; i < WF_COUNT(signal_frames); i++) {
		const struct signal_frame *frame = &signal_frames[i];

		if (frame->machine != binary->machine ||
		    memcmp(code, frame->code, frame->code_size) != 0)
			continue;
		*rule = (struct wf_unwind_rule){ .base = WF_BASE_SP,
						 .size = frame->sp,
						 .top_is_stored = true,
						 .return_slot = frame->ip,
						 .fp_slot = frame->fp,
						 .bx_slot = frame->bx,
						 .link_slot = frame->link,
						 .return_anchor = WF_FROM_SP,
						 .fp_anchor = WF_FROM_SP,
						 .bx_anchor = WF_FROM_SP,
						 .is_signal = true,
						 .is_32_bit = binary->machine == EM_386 };
		return true;
	}
	return false;
}

/* True where the instructions are not known. */
static bool follows_call(const struct wf_binary *binary, uint64_t address)
{
	uint8_t code[LONGEST_X86_CALL];
	struct wf_cursor read =
		wf_elf_read_address(binary, address - sizeof(code), code, sizeof(code));

	if (wf_cursor_left(&read) < sizeof(code))
		return true;
	if (binary->machine == EM_AARCH64) {
		uint64_t last =
			wf_load(code + sizeof(code) - sizeof(uint32_t), sizeof(uint32_t), false);

		return last >> 26 == 0x25 /* bl */ || (last & 0xfefff000) == 0xd63f0000; /* blr */
	}
	for (size_t length = 2; length <= sizeof(code); length++)
		if (wf_x86_is_call(wf_cursor_over(code + sizeof(code) - length, length),
				   binary->machine == EM_X86_64))
			return true;
	return false;
}

/* `address` is that of the next instruction to run. */
static struct wf_unwind_rule derive(struct wf_binary *binary, uint64_t address, bool is_return)
{
	struct wf_unwind_rule rule = { .base = WF_BASE_UNKNOWN };
	struct region function;

	if (address - binary->entry < ENTRY_CODE_SIZE && binary->entry &&
	    !(wf_elf_symbol_range(binary, address - 1, &function) &&
	      function.address > binary->entry))
		return (struct wf_unwind_rule){ .base = WF_BASE_OUTERMOST };
	if (!wf_elf_is_x86(binary))
		return (struct wf_unwind_rule){ .base = WF_BASE_UNKNOWN, .keeps_fp = true };
	if (!wf_x86_rule_by_return(binary, address, is_return, &rule) &&
	    wf_elf_symbol_range(binary, address - 1, &function))
		wf_x86_rule_from_start(binary, function, address, true, &rule);
	rule.is_derived = true;
	return rule;
}

struct wf_unwind_rule wf_binary_rule(struct wf_binary *binary, uint64_t address, bool is_return)
{
	struct wf_unwind_rule rule = { .base = WF_BASE_UNKNOWN, .keeps_fp = true, .is_call = true };

	if (!wf_elf_is_x86(binary) && binary->machine != EM_AARCH64)
		return rule;
	if (is_return && signal_rule(binary, address + 1, &rule))
		return rule;
	if (wf_go_rule(binary, address, &rule))
		rule.is_go = true;
	else if (!wf_elf_table_rule(binary, address, &rule))
		rule = derive(binary, address + is_return, is_return);
	rule.is_call = is_return && follows_call(binary, address + 1);
	rule.is_32_bit = binary->machine == EM_386;
	return rule;
}

bool wf_binary_rule_without_fp(struct wf_binary *binary, uint64_t address,
			       struct wf_unwind_rule *rule)
{
	struct region function;

	if (binary->machine != EM_X86_64 || !rule->keeps_fp ||
	    !(wf_elf_described_range(binary, address, &function) ||
	      wf_elf_symbol_range(binary, address, &function)) ||
	    !wf_x86_rule_from_start(binary, function, address + 1, false, rule))
		return false;
	rule->is_derived = true;
	return true;
}
