/*
 * What code each process had mapped, and when. Stacks are read well after they were taken, so a
 * mapping is never changed: a later one covers it. Mappings are learned either one by one as they
 * are made, or from listings of all that a process has at some moment.
 */
#ifndef WF_UNWIND_SPACES_H
#define WF_UNWIND_SPACES_H

#include "jit.h"
#include "ranges.h"

enum mapping_kind {
	MAPPING_FILE,
	MAPPING_ANONYMOUS,
	MAPPING_UNSURE, /* it changed at some time between two listings */
};

struct wf_mapping {
	uint64_t start, end, offset;
	uint64_t since;
	uint64_t seen; /* when a listing showed it; or 0 */
	struct wf_mapped_file *file;
	uint32_t serial; /* numbers the view that ends with this mapping */
	uint32_t heirs;	 /* the children that were forked while it was the latest */
	uint8_t kind;
	bool tried; /* to open its file */
};

/* One process from a fork or exec to the next exec. */
struct wf_space {
	int32_t pid, parent;
	uint64_t since, last_look, gone;
	uint32_t serial; /* numbers the view before any mapping of its own */
	WF_VEC(struct wf_mapping) mappings;
	struct range_index index;
	size_t count_when_pruned;
	struct wf_space *older;
	uint64_t possible_copy; /* anonymous code here has taken a file's place; or 0 */

	/* What it inherited is not copied: it is that view of its parent's space. */
	struct wf_space *base;
	uint32_t base_view, base_count;
	uint32_t holders; /* its process, and the spaces whose base it is */
	uint32_t last_collection;

	struct wf_jit *jit, *parents_jit; /* or NULL */
	bool is_replaced;		  /* by an exec, or by a new process with its pid */
	uint64_t stacks;
	uint64_t jit_time;    /* of the stack that is being named */
	uint32_t jit_updates; /* the version of the names at that time */
};

struct process {
	int32_t key;
	struct wf_space *newest;
};

/* Set `provider` and leave the rest zero. */
struct wf_spaces {
	struct wf_code_provider *provider;
	WF_TABLE(struct process) processes;
	struct wf_mapped_files files;
	struct wf_jits jits;
	uint32_t last_serial, collections;
	uint64_t known_since; /* changes before this time may have been missed */
};

/* The process's space at that time, or NULL. */
struct wf_space *wf_spaces_find(const struct wf_spaces *spaces, int32_t pid, uint64_t time);
/* The process starts with nothing mapped at `time`. NULL without memory. */
struct wf_space *wf_spaces_begin(struct wf_spaces *spaces, int32_t pid, uint64_t time);
void wf_spaces_fork(struct wf_spaces *spaces, int32_t parent, int32_t child, uint64_t time);
/* Sets `kind`, `file` and `serial`. Does nothing if the same is mapped there already. */
void wf_spaces_map(struct wf_spaces *spaces, struct wf_space *space, struct wf_mapping mapping,
		   const struct wf_file_identity *identity);
/* Opens the mapping's file, the first time that it is asked to. */
void wf_spaces_open(struct wf_spaces *spaces, const struct wf_space *space,
		    struct wf_mapping *mapping);
/* Whether the kernel's name for a mapping means that it has no file. */
bool wf_path_is_anonymous(const char *path);
/* Frees what no event after `horizon` can need. */
void wf_spaces_collect(struct wf_spaces *spaces, uint64_t horizon);
/* For when a change may have been missed: nothing is known of the time up to now. */
void wf_spaces_forget(struct wf_spaces *spaces);
void wf_spaces_free(struct wf_spaces *spaces);

static inline uint64_t wf_spaces_now(const struct wf_spaces *spaces)
{
	return spaces->provider->now(spaces->provider);
}

/* space.c */
/* NULL without memory. */
struct wf_space *wf_space_new(struct wf_spaces *spaces, int32_t pid, uint64_t time);
/* It is freed once no child needs it either. */
void wf_space_release(struct wf_space *space);
/* A new space starts with what its parent had mapped just then. */
void wf_space_inherit(struct wf_spaces *spaces, struct wf_space *space, struct wf_space *parent);
void wf_space_append(struct wf_spaces *spaces, struct wf_space *space, struct wf_mapping mapping);
/* After mappings have been taken out of the list. */
void wf_space_reindex(struct wf_space *space);
/* Now and then drops the mappings that nothing after `horizon` can see. */
void wf_space_prune(struct wf_space *space, uint64_t horizon);
/* A view is the space at one time. Its number is the serial of the latest change by then. */
uint32_t wf_space_view(const struct wf_space *space, uint64_t time);
/* The mapping that holds the address in that view; or NULL. */
struct wf_mapping *wf_space_mapping(const struct wf_space *space, uint32_t view, uint64_t address);

/* disguises.c */
bool wf_path_is_shared_memory(const char *path);
/* Makes a new mapping anonymous if its file holds JIT code, or a file's if it is a copy of that. */
void wf_mapping_unmask(struct wf_spaces *spaces, struct wf_space *space,
		       struct wf_mapping *mapping);
/* Memory that is mapped as executable may be filled only afterwards, so it gets a second look. */
void wf_space_check_possible_copy(struct wf_spaces *spaces, struct wf_space *space);
/* Whether anonymous memory holds that file's code, from the mapping's offset on. */
bool wf_mapping_is_copy_of(struct wf_spaces *spaces, const struct wf_space *space,
			   struct wf_mapping mapping, const struct wf_file_identity *identity);

/* space_jit.c */
/* An interpreter with fewer stacks than this is not worth a word to the user. */
#define WF_STACKS_TO_MATTER 25

void wf_space_turn_jit_to(struct wf_spaces *spaces, struct wf_space *space, uint64_t time);

/* Call it before each stack is named. */
static inline void wf_space_turn_to(struct wf_spaces *spaces, struct wf_space *space, uint64_t time)
{
	space->jit_time = time;
	if (++space->stacks == WF_STACKS_TO_MATTER || (space->jit && space->jit->is_followed))
		wf_space_turn_jit_to(spaces, space, time);
}

/* Of an address of that stack, in code with no file. */
struct wf_location wf_space_jit_location(struct wf_spaces *spaces, struct wf_space *space,
					 struct wf_trace *trace, uint64_t address);
/* Finds the place of its perf map now, in case the process ends before its stacks are read. */
void wf_space_follow_jit(struct wf_spaces *spaces, struct wf_space *space);
/* The parent's map names the code that a new space has inherited. */
void wf_space_inherit_jit(struct wf_space *space, struct wf_space *parent);

#endif
