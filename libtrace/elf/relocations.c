/* What the loader will store in a word of the file. */
#include "elf_file.h"

#define ENTRIES_PER_READ 256

static uint64_t stored_word(const struct wf_binary *binary, uint64_t address)
{
	uint8_t room[sizeof(uint64_t)];
	struct wf_cursor word = wf_elf_read_address(binary, address, room, binary->word_size);

	return wf_cursor_uint(&word, binary->word_size);
}

static bool search_block(const struct wf_binary *binary, struct wf_cursor entries, bool has_addends,
			 uint64_t address, struct relocation *found)
{
	const size_t word = binary->word_size;

	while (wf_cursor_left(&entries)) {
		uint64_t place = wf_cursor_uint(&entries, word);
		uint64_t info = wf_cursor_uint(&entries, word);
		uint64_t addend = has_addends ? wf_cursor_uint(&entries, word) : 0;

		if (place != address || entries.overrun)
			continue;
		found->symbol = (uint32_t)(word == 4 ? ELF32_R_SYM(info) : ELF64_R_SYM(info));
		found->addend = has_addends ? addend : stored_word(binary, address);
		return true;
	}
	return false;
}

static bool search_section(const struct wf_binary *binary, const struct section *section,
			   uint64_t address, struct relocation *found)
{
	uint8_t room[ENTRIES_PER_READ * sizeof(Elf64_Rela)];
	bool has_addends = section->kind == SECTION_RELA;
	size_t entry_size = (size_t)binary->word_size * (has_addends ? 3 : 2);

	for (uint64_t left = WF_MIN(section->region.size, binary->size) / entry_size; left;) {
		size_t count = WF_MIN(left, ENTRIES_PER_READ);

		left -= count;
		if (search_block(binary,
				 wf_elf_read(binary, section->region.offset + left * entry_size,
					     room, count * entry_size),
				 has_addends, address, found))
			return true;
	}
	return false;
}

/* A large program has megabytes of them. Those of functions come last, so this reads backwards. */
bool wf_elf_relocation(const struct wf_binary *binary, uint64_t address, struct relocation *found)
{
	for (size_t i = binary->sections.count; i-- > 0;) {
		const struct section *section = &binary->sections.items[i];

		if ((section->kind == SECTION_REL || section->kind == SECTION_RELA) &&
		    search_section(binary, section, address, found))
			return true;
	}
	return false;
}

/* Some linkers store the address as well as relocating it, and others leave a zero. */
uint64_t wf_elf_pointer(const struct wf_binary *binary, uint64_t address)
{
	uint64_t stored = stored_word(binary, address);
	struct relocation relocation;

	if (!stored && wf_elf_relocation(binary, address, &relocation) && !relocation.symbol)
		return relocation.addend;
	return stored;
}
