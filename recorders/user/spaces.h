/*
 * What code each process had mapped, and when. Stacks are read well after they were taken, so a
 * mapping is never changed: a later one covers it.
 */
#ifndef WF_USER_SPACES_H
#define WF_USER_SPACES_H

#include <wakeflame/perf_map.h>

#include "files.h"

enum mapping_kind {
	MAPPING_FILE,
	MAPPING_ANONYMOUS,
	MAPPING_UNSURE, /* it changed at some time between two looks at /proc */
};

struct mapping {
	uint64_t start, end, offset;
	uint64_t since;
	uint64_t seen; /* when /proc showed it; or 0 */
	struct mapped_file *file;
	uint32_t serial; /* stands for this mapping and all before it in its space */
	uint8_t kind;
	bool tried; /* to open its file */
};

/* One process from a fork or exec to the next exec. */
struct space {
	int32_t pid, parent;
	uint64_t since, last_look, gone;
	WF_VEC(struct mapping) mappings;
	size_t count_when_pruned;
	struct space *older;

	struct wf_perf_map *jit_names;
	int32_t own_pid;    /* as it knows itself; 0 until JIT code has been met */
	uint32_t jit_round; /* when `jit_names` was last updated */
	uint32_t jit_updates;
};

struct process {
	int32_t key;
	struct space *newest;
};

/* All zeros is empty. */
struct spaces {
	WF_TABLE(struct process) processes;
	struct mapped_files files;
	uint32_t last_serial;
	uint64_t known_since; /* changes before this time may have been missed */
	uint64_t clock_offset;
};

/* The process's space at that time, or NULL. */
struct space *wf_spaces_find(const struct spaces *spaces, int32_t pid, uint64_t time);
/* The process starts with nothing mapped at `time`. NULL without memory. */
struct space *wf_spaces_begin(struct spaces *spaces, int32_t pid, uint64_t time);
void wf_spaces_fork(struct spaces *spaces, int32_t parent, int32_t child, uint64_t time);
/* Sets `kind`, `file` and `serial`. Does nothing if the same is mapped there already. */
void wf_spaces_map(struct spaces *spaces, struct space *space, struct mapping mapping,
		   const struct file_identity *identity);
/* Opens the mapping's file, the first time that it is asked to. */
void wf_spaces_open(struct spaces *spaces, const struct space *space, struct mapping *mapping);
/* Adds what /proc shows now. What is new there counts from the previous look. */
void wf_spaces_look(struct spaces *spaces, int32_t pid);
/* Frees what no event after `horizon` can need. */
void wf_spaces_collect(struct spaces *spaces, uint64_t horizon);
/* For when a change may have been missed: nothing is known of the time up to now. */
void wf_spaces_forget(struct spaces *spaces);
void wf_spaces_free(struct spaces *spaces);

static inline uint64_t wf_spaces_now(const struct spaces *spaces)
{
	return wf_monotonic_time() + spaces->clock_offset;
}

/* How many of the space's mappings had been made by `time`. */
static inline size_t wf_space_view(const struct space *space, uint64_t time)
{
	size_t count = space->mappings.count;

	while (count && space->mappings.items[count - 1].since > time)
		count--;
	return count;
}

/* The mapping, among the first `view`, that holds the address; or NULL. */
static inline struct mapping *wf_space_mapping(const struct space *space, size_t view,
					       uint64_t address)
{
	for (struct mapping *mapping = space->mappings.items + view; view--;)
		if (--mapping, address - mapping->start < mapping->end - mapping->start)
			return mapping->kind == MAPPING_UNSURE ? NULL : mapping;
	return NULL;
}

/* maps_line.c: false unless the line of /proc/PID/maps is of code. The path points into the line.
 */
bool wf_parse_mapping(char *line, struct mapping *mapping, struct file_identity *identity);

/* jit.c: reads what the process has added to its perf map. */
void wf_space_update_jit(const struct spaces *spaces, struct space *space);

#endif
