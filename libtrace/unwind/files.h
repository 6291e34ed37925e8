/* The files that processes have mapped, held open so that they outlast a process or a rename. */
#ifndef WF_UNWIND_FILES_H
#define WF_UNWIND_FILES_H

#include "libtrace/elf/binary.h"
#include <wakeflame/table.h>

/* What the kernel says of a mapping's file. */
struct wf_file_identity {
	const char *path;
	uint64_t device, inode;
	uint64_t generation;  /* of the inode; or 0 */
	const char *build_id; /* or NULL; it must outlive the files */
};

struct wf_mapped_file {
	uint32_t id; /* never reused */
	char *key, *path;
	struct wf_file_identity identity;
	struct wf_binary *binary; /* NULL until it has been opened */
	bool is_missing;    /* the last search found nothing; a later file may reuse its inode */
	bool is_jit_memory; /* shared memory that holds no ELF file */
	bool in_use;
	bool has_changed;
	uint64_t checked_after; /* the files' `round`, plus one */
	uint64_t last_read;
};

/* All zeros is empty. */
struct wf_mapped_files {
	struct wf_pool keys;
	WF_VEC(struct wf_mapped_file *) by_key;
	WF_VEC(struct wf_mapped_file *) all;
	uint32_t last_id, sweeps;
	uint64_t reads, reads_at_trim;
	uint64_t table_limit; /* in bytes, once it is needed */
	struct wf_block_cache cache;
	uint64_t round; /* a file is checked for changes once in each */
};

/* NULL without memory. */
struct wf_mapped_file *wf_files_get(struct wf_mapped_files *files,
				    const struct wf_file_identity *identity);
/* The binary, or NULL if it is not open or has been overwritten. Bounds the tables' memory. */
struct wf_binary *wf_files_read(struct wf_mapped_files *files, struct wf_mapped_file *file);
/* If there are many, frees those not marked `in_use`. Clears the marks, and drops idle tables. */
void wf_files_sweep(struct wf_mapped_files *files);
void wf_files_free(struct wf_mapped_files *files);

#endif
