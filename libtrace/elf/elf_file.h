#ifndef WF_ELF_BINARY_H
#define WF_ELF_BINARY_H

#include <gelf.h>
#include <sys/stat.h>

#include "binary.h"

struct region {
	uint64_t address, offset, size;
};

enum section_kind {
	SECTION_REL,
	SECTION_RELA,
	SECTION_STUBS,	   /* a procedure linkage table (PLT) */
	SECTION_GO_MODULE, /* may hold the Go runtime's description of the file */
};

struct section {
	struct region region;
	enum section_kind kind;
};

struct relocation {
	uint32_t symbol; /* its number among the dynamic symbols, or 0 */
	uint64_t addend;
};

/* The header of Go's table of functions. Offsets count from the start of the table. */
struct go_header {
	uint64_t function_count; /* 0 if there is no table that can be used */
	uint64_t text, text_size;
	uint64_t names, value_tables, functions;
	uint8_t instruction_size;
	uint8_t flags_offset; /* in a function's description */
};

struct function {
	uint64_t address;
	uint32_t size : 31;
	uint32_t is_unsized : 1; /* `size` is only the distance to whatever comes next */
	uint32_t name;		 /* offset into the symbols' strings */
};

/* As in .eh_frame_hdr. */
struct frame_entry {
	int32_t code, description;
};

struct frame_index {
	WF_VEC(struct frame_entry) entries; /* by code */
	uint64_t code_base, description_base;
	bool is_listed;
};

struct wf_binary {
	int fd; /* -1 for an image */
	const uint8_t *image;
	uint64_t size;
	struct timespec modified;
	struct wf_block_cache *cache; /* or NULL */
	uint32_t cache_owner;

	uint64_t entry;
	uint16_t machine;
	uint8_t word_size;
	bool big_endian, has_dwarf, has_all_symbols, is_go;
	struct wf_build_id id;
	WF_VEC(struct region) segments;
	struct region code; /* the first of those that is executable */
	struct region text, go_table, eh_frame, eh_frame_header, debug_frame, strings;
	struct region dynamic_symbols, dynamic_strings, relocated_constants, stub_slots;
	struct region debug_link, packed_symbols;
	WF_VEC(struct section) sections; /* of the kinds that a file can have several of */
	size_t symbol_section;

	struct go_header go;
	bool go_searched;

	WF_VEC(struct function) functions;
	bool functions_listed, variables_listed;
	WF_VEC(struct function) variables;
	uint64_t image_end;	      /* of all that is loaded, the zeroed data too */
	struct frame_index frames[2]; /* of .eh_frame and of .debug_frame */
};

/* binary.c */
Elf *wf_elf_begin(const struct wf_binary *binary);

/* reading.c */
/* Up to `size` bytes at an offset in the file. What cannot be read is missing from the cursor. */
struct wf_cursor wf_elf_read(const struct wf_binary *binary, uint64_t offset, void *room,
			     size_t size);
/* The same at an address. */
struct wf_cursor wf_elf_read_address(const struct wf_binary *binary, uint64_t address, void *room,
				     size_t size);
bool wf_elf_read_name(const struct wf_binary *binary, uint64_t offset,
		      struct wf_function_name *name);

/* functions.c: the address and size of the symbol that holds `address`. */
bool wf_elf_symbol_range(struct wf_binary *binary, uint64_t address, struct region *range);

/* eh_frame.c: the same for the code that one entry of the unwinding tables describes. */
bool wf_elf_described_range(struct wf_binary *binary, uint64_t address, struct region *range);
bool wf_elf_table_rule(struct wf_binary *binary, uint64_t address, struct wf_unwind_rule *rule);

static inline bool wf_elf_is_x86(const struct wf_binary *binary)
{
	return binary->machine == EM_X86_64 || binary->machine == EM_386;
}

/* relocations.c: what the loader is told to store at `address`. False if nothing. */
bool wf_elf_relocation(const struct wf_binary *binary, uint64_t address, struct relocation *found);
/* The word at `address`, as it would be if the file were loaded where it was linked. */
uint64_t wf_elf_pointer(const struct wf_binary *binary, uint64_t address);

/* stubs.c: the relocation that says where the PLT stub at `address` leads. */
bool wf_elf_stub_target(const struct wf_binary *binary, uint64_t address,
			struct relocation *target);

/* go_header.c: fills `go` and `go_table` on first use. False if there is no table. */
bool wf_go_find_table(struct wf_binary *binary);

/* go_table.c */
bool wf_go_function(struct wf_binary *binary, uint64_t address, struct wf_function_name *name);
bool wf_go_rule(struct wf_binary *binary, uint64_t address, struct wf_unwind_rule *rule);

#endif
