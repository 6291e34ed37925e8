/*
 * A call to another file goes through a stub in the procedure linkage table (PLT), which has no
 * symbol. The stub jumps through a slot, and the slot's relocation names the function. Linkers
 * order stubs and relocations differently, so the slot is read from the stub's instructions.
 */
#include "elf_file.h"

#define X86_STUB_SIZE 16
#define X86_SHORT_STUB_SIZE 8
#define ARM64_INSTRUCTION_SIZE 4
#define ARM64_LONGEST_STUB 6
#define ARM64_PAGE_SIZE 4096

static bool skip(struct wf_cursor *code, const char *bytes)
{
	return wf_cursor_starts_with(*code, bytes) && wf_cursor_take(code, strlen(bytes));
}

/* The slot of the stub that starts at `start`, or 0. `code` is left just after its jump. */
static uint64_t decode_x86(const struct wf_binary *binary, uint64_t start, struct wf_cursor *code)
{
	const uint8_t *first = code->at;

	if (!skip(code, "\xf3\x0f\x1e\xfa")) /* endbr64 */
		skip(code, "\xf3\x0f\x1e\xfb");
	if (skip(code, "\x41\xbb")) /* mov $NUMBER, %r11d */
		wf_cursor_take(code, sizeof(uint32_t));
	skip(code, "\xf2"); /* bnd */

	bool from_ebx = binary->machine == EM_386 && skip(code, "\xff\xa3");

	if (!from_ebx && !skip(code, "\xff\x25")) /* jmp *SLOT */
		return 0;

	int32_t offset = (int32_t)wf_cursor_uint(code, sizeof(offset));

	if (code->overrun)
		return 0;
	if (binary->machine == EM_X86_64)
		return start + (code->at - first) + offset;
	return (uint32_t)((from_ebx ? binary->stub_slots.address : 0) + offset);
}

static uint64_t x86_slot(const struct wf_binary *binary, const struct region *stubs,
			 uint64_t address)
{
	uint8_t room[X86_STUB_SIZE];
	uint64_t start = address - (address - stubs->address) % X86_SHORT_STUB_SIZE;
	struct wf_cursor code = wf_elf_read_address(binary, start, room, X86_SHORT_STUB_SIZE);
	uint64_t slot = decode_x86(binary, start, &code);

	/* A short stub is a jump and its padding. */
	if (slot && (skip(&code, "\x66\x90") || skip(&code, "\x90")))
		return slot;
	start = address - (address - stubs->address) % X86_STUB_SIZE;
	code = wf_elf_read_address(binary, start, room, X86_STUB_SIZE);
	return decode_x86(binary, start, &code);
}

static uint32_t arm64_instruction(const struct wf_binary *binary, uint64_t address)
{
	uint8_t room[ARM64_INSTRUCTION_SIZE];
	struct wf_cursor code = wf_elf_read_address(binary, address, room, sizeof(room));

	code.big_endian = false;
	return (uint32_t)wf_cursor_uint(&code, sizeof(room));
}

/* A stub is "adrp x16, PAGE; ldr x17, [x16, OFFSET]; ...; br x17", perhaps after a "bti c". */
static uint64_t arm64_slot(const struct wf_binary *binary, uint64_t address)
{
	const uint32_t bti_c = 0xd503245f, br_x17 = 0xd61f0220;
	uint64_t at = address - address % ARM64_INSTRUCTION_SIZE;

	if (arm64_instruction(binary, at) == bti_c)
		at += ARM64_INSTRUCTION_SIZE;
	for (int i = 0; i < ARM64_LONGEST_STUB; i++, at -= ARM64_INSTRUCTION_SIZE) {
		uint32_t adrp = arm64_instruction(binary, at);
		uint32_t ldr = arm64_instruction(binary, at + ARM64_INSTRUCTION_SIZE);

		if (i && adrp == br_x17)
			break;
		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;

		/* 21 bits with a sign, of which the lowest two lie apart. */
		int64_t pages = (adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3);

		pages -= (pages & 0x100000) * 2;
		return at - at % ARM64_PAGE_SIZE + pages * ARM64_PAGE_SIZE +
		       (ldr >> 10 & 0xfff) * sizeof(uint64_t);
	}
	return 0;
}

bool wf_elf_stub_target(const struct wf_binary *binary, uint64_t address, struct relocation *target)
{
	uint64_t slot = 0;

	wf_vec_for_each(section, &binary->sections) {
		if (section->kind != SECTION_STUBS ||
		    address - section->region.address >= section->region.size)
			continue;
		if (binary->machine == EM_X86_64 || binary->machine == EM_386)
			slot = x86_slot(binary, &section->region, address);
		else if (binary->machine == EM_AARCH64)
			slot = arm64_slot(binary, address);
	}
	return slot && wf_elf_relocation(binary, slot, target);
}
