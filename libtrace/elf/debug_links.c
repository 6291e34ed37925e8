/* The sections that lead from a stripped file to its names. */
#include "elf_file.h"

/* The section holds a name, padding to four bytes, and the checksum. */
bool wf_binary_debug_link(const struct wf_binary *binary, struct wf_function_name *name,
			  uint32_t *checksum)
{
	const struct region *link = &binary->debug_link;
	uint8_t room[sizeof(*checksum)];

	if (!link->size || !wf_elf_read_name(binary, link->offset, name))
		return false;

	size_t padded = (strlen(name->text) / sizeof(room) + 1) * sizeof(room);
	struct wf_cursor rest = wf_elf_read(binary, link->offset + padded, room, sizeof(room));

	*checksum = (uint32_t)wf_cursor_uint(&rest, sizeof(room));
	return !rest.overrun && padded + sizeof(room) <= link->size && !strchr(name->text, '/');
}

bool wf_binary_packed_symbols(const struct wf_binary *binary, struct wf_buffer *packed)
{
	size_t size = WF_MIN(binary->packed_symbols.size, binary->size);

	if (!size || !wf_vec_reserve(packed, packed->count + size))
		return false;

	struct wf_cursor read = wf_elf_read(binary, binary->packed_symbols.offset,
					    packed->items + packed->count, size);

	packed->count += wf_cursor_left(&read);
	return true;
}
