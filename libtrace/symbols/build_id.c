#include <elf.h>

#include "libtrace/elf/build_id.h"

#define GO_NOTE_TYPE 4
#define NOTE_ALIGNMENT 4

struct wf_build_id wf_build_id_text(const uint8_t *bytes, size_t size)
{
	struct wf_build_id id = { "" };

	for (size_t i = 0; i < WF_MIN(size, sizeof(id.text) / 2 - 1); i++)
		sprintf(id.text + 2 * i, "%02x", bytes[i]);
	return id;
}

static struct wf_cursor padded(struct wf_cursor *notes, uint64_t size)
{
	struct wf_cursor part = wf_cursor_slice(notes, size);

	wf_cursor_take(notes, WF_MIN((0 - size) % NOTE_ALIGNMENT, wf_cursor_left(notes)));
	return part;
}

struct wf_build_id wf_build_id_in_notes(struct wf_cursor notes)
{
	struct wf_build_id id = { "" };

	while (wf_cursor_left(&notes)) {
		uint64_t owner_size = wf_cursor_uint(&notes, sizeof(uint32_t));
		uint64_t size = wf_cursor_uint(&notes, sizeof(uint32_t));
		uint64_t type = wf_cursor_uint(&notes, sizeof(uint32_t));
		struct wf_cursor owner = padded(&notes, owner_size), value = padded(&notes, size);

		if (notes.overrun)
			break;
		if (type == NT_GNU_BUILD_ID && wf_cursor_starts_with(owner, "GNU"))
			return wf_build_id_text(value.at, size);
		if (type == GO_NOTE_TYPE && wf_cursor_starts_with(owner, "Go"))
			id = made_up_id("go", add_to_hash(EMPTY_HASH, value.at, size));
	}
	return id;
}
