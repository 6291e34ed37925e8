/* The files that processes have mapped, held open so that they outlast a process or a rename. */
#ifndef WF_USER_FILES_H
#define WF_USER_FILES_H

#include "libtrace/elf/binary.h"
#include <wakeflame/table.h>

/* What the kernel says of a mapping's file. */
struct file_identity {
	const char *path;
	uint64_t device, inode;
};

struct mapped_file {
	uint32_t id; /* never reused */
	char *key, *path;
	struct file_identity identity;
	struct wf_binary *binary; /* NULL until it has been opened */
	bool is_missing; /* the last search found nothing; a later file may reuse its inode */
	bool in_use;
	uint64_t last_read;
};

/* All zeros is empty. */
struct mapped_files {
	struct wf_pool keys;
	WF_VEC(struct mapped_file *) by_key;
	WF_VEC(struct mapped_file *) all;
	uint32_t last_id;
	uint64_t reads;
};

/* Where a file was seen. */
struct file_sighting {
	uint64_t start, end;
	uint64_t age; /* how long ago, in nanoseconds */
};

/* NULL without memory. */
struct mapped_file *wf_files_get(struct mapped_files *files, const struct file_identity *identity);
/* Tries the same mapping in `relative`, a process, then the path under the root of that. */
bool wf_files_open(struct mapped_file *file, const struct file_sighting *sighting,
		   int32_t relative);
/* The binary, or NULL if it is not open or has been overwritten. Bounds the tables' memory. */
struct wf_binary *wf_files_read(struct mapped_files *files, struct mapped_file *file);
/* If there are many, frees those not marked `in_use`. Clears the marks. */
void wf_files_sweep(struct mapped_files *files);
void wf_files_free(struct mapped_files *files);

#endif
