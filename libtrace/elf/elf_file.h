#ifndef WF_ELF_BINARY_H
#define WF_ELF_BINARY_H

#include <gelf.h>
#include <sys/stat.h>

#include "binary.h"

struct region {
	uint64_t address, offset, size;
};

struct function {
	uint64_t address;
	uint32_t size;
	uint32_t name; /* offset into the symbols' strings */
};

/* As in .eh_frame_hdr; here both count from the start of .eh_frame. */
struct frame_entry {
	int32_t code, description;
};

struct wf_binary {
	int fd; /* -1 for an image */
	const uint8_t *image;
	uint64_t size;
	struct timespec modified;

	uint16_t machine;
	bool big_endian, has_dwarf;
	struct wf_build_id id;
	WF_VEC(struct region) segments;
	struct region text, go_table, eh_frame, eh_frame_header, strings;
	size_t symbol_section;

	WF_VEC(struct function) functions;
	WF_VEC(struct frame_entry) frames; /* where the file has no index of its own */
	bool functions_listed, frames_listed;
};

/* binary.c */
Elf *wf_elf_begin(const struct wf_binary *binary);
/* Up to `size` bytes at an offset in the file. What cannot be read is missing from the cursor. */
struct wf_cursor wf_elf_read(const struct wf_binary *binary, uint64_t offset, void *room,
			     size_t size);
/* The same at an address. */
struct wf_cursor wf_elf_read_address(const struct wf_binary *binary, uint64_t address, void *room,
				     size_t size);
bool wf_elf_read_name(const struct wf_binary *binary, uint64_t offset,
		      struct wf_function_name *name);

/* go_table.c */
bool wf_go_function(const struct wf_binary *binary, uint64_t address,
		    struct wf_function_name *name);
bool wf_go_rule(const struct wf_binary *binary, uint64_t address, struct wf_unwind_rule *rule);

#endif
