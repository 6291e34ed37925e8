/*
 * What code each process had mapped, and when. Stacks are read well after they were taken, so a
 * mapping is never changed: a later one covers it.
 */
#ifndef WF_USER_SPACES_H
#define WF_USER_SPACES_H

#include "libtrace/symbols/perf_map.h"

#include "files.h"
#include "ranges.h"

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
	uint32_t heirs;	 /* the children that were forked while it was the latest */
	uint8_t kind;
	bool tried; /* to open its file */
};

/* One process from a fork or exec to the next exec. */
struct space {
	int32_t pid, parent;
	uint64_t since, last_look, gone;
	uint32_t serial; /* stands for it before any mapping of its own */
	WF_VEC(struct mapping) mappings;
	struct range_index index;
	size_t count_when_pruned;
	struct space *older;

	/* What it inherited is not copied: it is that view of its parent's space. */
	struct space *base;
	uint32_t base_view, base_count;
	uint32_t holders; /* its process, and the spaces whose base it is */
	uint32_t last_collection;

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
	WF_VEC(int32_t) stuck; /* processes that could not be looked at yet */
	uint32_t last_serial, collections;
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
/* Looks at those that were stuck before, if they no longer are. */
void wf_spaces_look_again(struct spaces *spaces);
/* Frees what no event after `horizon` can need. */
void wf_spaces_collect(struct spaces *spaces, uint64_t horizon);
/* For when a change may have been missed: nothing is known of the time up to now. */
void wf_spaces_forget(struct spaces *spaces);
void wf_spaces_free(struct spaces *spaces);

static inline uint64_t wf_spaces_now(const struct spaces *spaces)
{
	return wf_monotonic_time() + spaces->clock_offset;
}

/* space.c */
/* NULL without memory. */
struct space *wf_space_new(struct spaces *spaces, int32_t pid, uint64_t time);
/* It is freed once no child needs it either. */
void wf_space_release(struct space *space);
/* A new space starts with what its parent had mapped just then. */
void wf_space_inherit(struct spaces *spaces, struct space *space, struct space *parent);
void wf_space_append(struct spaces *spaces, struct space *space, struct mapping mapping);
/* After mappings have been taken out of the list. */
void wf_space_reindex(struct space *space);
/* Now and then drops the mappings that nothing after `horizon` can see. */
void wf_space_prune(struct space *space, uint64_t horizon);
/* A view is the space at one time. Its number is the serial of the latest change by then. */
uint32_t wf_space_view(const struct space *space, uint64_t time);
/* The mapping that holds the address in that view; or NULL. */
struct mapping *wf_space_mapping(const struct space *space, uint32_t view, uint64_t address);

/* maps_line.c: false unless the line of /proc/PID/maps is of code. The path points into the line.
 */
bool wf_parse_mapping(char *line, struct mapping *mapping, struct file_identity *identity);

/* jit.c: reads what the process has added to its perf map. */
void wf_space_update_jit(const struct spaces *spaces, struct space *space);

#endif
