/* A program or library: its identity, its functions, and how to step out of their frames. */
#ifndef WAKEFLAME_BINARY_H
#define WAKEFLAME_BINARY_H

#include <wakeflame/bytes.h>

#include "rule.h"

#define WF_STUB_SUFFIX "@plt"

struct wf_function_name {
	char text[16384];
};

struct wf_build_id {
	char text[132];
};

#define WF_CACHED_BLOCK_SIZE 2048

/* Saves most of the system calls for small reads. Binaries may share one. All zeros is empty. */
struct wf_block_cache {
	struct wf_cached_block {
		uint64_t offset;
		uint32_t owner, size;
		uint8_t bytes[WF_CACHED_BLOCK_SIZE];
	} * blocks;	   /* for its owner to free */
	uint8_t doublings; /* of its usual size; set it before the first read */
};

struct wf_binary;

/* Takes over `fd`. Nothing is mapped, so a file that shrinks cannot crash its reader. */
WF_MUST_CHECK struct wf_error *wf_binary_open(int fd, struct wf_binary **binary);
/* `image` must outlive the binary. */
WF_MUST_CHECK struct wf_error *wf_binary_open_image(const void *image, size_t size,
						    struct wf_binary **binary);
void wf_binary_free(struct wf_binary *binary);
/* `owner` is not 0, and no other file ever has it in that cache. */
void wf_binary_use_cache(struct wf_binary *binary, struct wf_block_cache *cache, uint32_t owner);

/* The GNU build id in hex; else "go-" or "sum-" and a hash of Go's own id or of the code. */
const char *wf_binary_id(const struct wf_binary *binary);
struct wf_build_id wf_build_id_text(const uint8_t *bytes, size_t size);
/* From the bytes of ELF notes. Empty if they hold none. */
struct wf_build_id wf_build_id_in_notes(struct wf_cursor notes);

int wf_binary_fd(const struct wf_binary *binary);
/* Whether the file has been written to since it was opened. */
bool wf_binary_has_changed(const struct wf_binary *binary);
/* A separate debug file has none. */
bool wf_binary_has_code(const struct wf_binary *binary);
bool wf_binary_has_dwarf(const struct wf_binary *binary);
/* A stripped file has only those that it exports. */
bool wf_binary_has_all_symbols(const struct wf_binary *binary);
uint64_t wf_binary_text_address(const struct wf_binary *binary);

/* Addresses are the linker's, not those of a process. */
bool wf_binary_address_at(const struct wf_binary *binary, uint64_t offset, uint64_t *address);
/* Of the start of a mapping of its code, whose first and last pages may hold other segments too. */
bool wf_binary_code_address(const struct wf_binary *binary, uint64_t offset, uint64_t size,
			    uint64_t *address);
/* False unless a function's own range holds the address. A PLT stub is "FUNCTION@plt". */
bool wf_binary_function(struct wf_binary *binary, uint64_t address, struct wf_function_name *name);
/* variables.c: the variable that holds the address, and how far into it that is. */
bool wf_binary_variable(struct wf_binary *binary, uint64_t address, struct wf_function_name *name,
			uint64_t *offset);
/* With `is_return`, the address is the one before a return address. */
struct wf_unwind_rule wf_binary_rule(struct wf_binary *binary, uint64_t address, bool is_return);
/*
 * Turns the rule at a call into one that needs no frame pointer. False if the frame's size varies.
 */
bool wf_binary_rule_without_fp(struct wf_binary *binary, uint64_t address,
			       struct wf_unwind_rule *rule);

/* Whether this function of Go's runtime leaves a goroutine for good, and so has no caller. */
bool wf_go_leaves_goroutine(const char *function);

/* debug_links.c: the file name and CRC-32 that .gnu_debuglink gives for the debug file. */
bool wf_binary_debug_link(const struct wf_binary *binary, struct wf_function_name *name,
			  uint32_t *checksum);
/* Appends .gnu_debugdata, an ELF file of symbols packed with xz. False if there is none. */
bool wf_binary_packed_symbols(const struct wf_binary *binary, struct wf_buffer *packed);

/* Tables are built on first use. This is their size, and how to drop them until the next. */
size_t wf_binary_memory(const struct wf_binary *binary);
void wf_binary_drop_tables(struct wf_binary *binary);

#endif
