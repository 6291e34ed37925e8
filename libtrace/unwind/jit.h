/*
 * The names of one process's JIT code over time. Its perf map may grow, be rewritten, or appear
 * only at the exit. So a stack that is already stored can gain a name or lose one, and those
 * changes go into the trace's `late_names`.
 */
#ifndef WF_UNWIND_JIT_H
#define WF_UNWIND_JIT_H

#include <wakeflame/trace.h>

#include "libtrace/symbols/perf_map.h"
#include "libtrace/symbols/runtimes.h"

#include "provider.h"

/* Code that is replaced has no name from one look at its map to the next. */
#define WF_GROWING_MAP_INTERVAL (10 * WF_MS)

/* An address that a stored stack has, and what it was called there. */
struct jit_question {
	uint64_t key;
	uint32_t name_hash;
	wf_name name; /* a hint, since the trace may have been renumbered */
	bool is_named, is_settled;
};

/* The map from one rewriting to the next. */
struct jit_edition {
	uint32_t number; /* unique in a recording; 0 until an address is asked for */
	struct wf_perf_map *map;
	WF_TABLE(struct jit_question) questions;
	WF_VEC(uint32_t) nameless; /* the rows of the questions that wait for a name */
};

struct wf_jit {
	struct wf_jit_home home;
	uint32_t holders;
	bool is_followed; /* its home has been looked for */
	bool is_closed;	  /* the map, if it changes, is another program's */
	bool has_ended;
	uint64_t last_read, last_growth, next_opening, rewritten_by;
	uint32_t first_version; /* of the present edition */
	struct jit_edition present, previous;
	struct wf_trace *trace; /* that has the addresses of the questions */
	size_t asked, unnamed;	/* addresses, in all editions */
	const struct wf_runtime *runtime;

	struct wf_jit *parent; /* whose code it inherited at `forked`; or NULL */
	uint64_t forked;
	uint32_t ancestors;
};

/* Set `provider` and leave the rest zero. */
struct wf_jits {
	struct wf_code_provider *provider;
	WF_VEC(struct wf_jit *) followed;
	uint32_t editions;
	bool lacks_names[WF_RUNTIMES];
};

/* It has one holder. `parent` may be NULL. NULL without memory. */
struct wf_jit *wf_jit_new(int32_t pid, struct wf_jit *parent, uint64_t forked);
void wf_jit_release(struct wf_jit *jit);
/* From now on its map is looked for, even after the process has ended. */
void wf_jit_follow(struct wf_jits *jits, struct wf_jit *jit);
/* Reads what has changed in the map, if it is followed. */
void wf_jit_update(struct wf_jits *jits, struct wf_jit *jit);
/* Stacks of the same version get the same locations. Updates the map, if that is older. */
uint32_t wf_jit_version(struct wf_jits *jits, struct wf_jit *jit, uint64_t time);
/* `mapped` is when the memory at the address was mapped. */
struct wf_location wf_jit_locate(struct wf_jits *jits, struct wf_jit *jit, struct wf_trace *trace,
				 uint64_t address, uint64_t time, uint64_t mapped);

/* Updates the maps that have grown of late, if their interval is over. False if there are none. */
bool wf_jits_update_growing(struct wf_jits *jits);
/* Updates every map, and lets go of the processes that ended before the previous call. */
void wf_jits_collect(struct wf_jits *jits);
/* Updates every map, and gives the remedy for each runtime of the target that lacks names. */
void wf_jits_finish(struct wf_jits *jits, struct wf_notes *warnings);
void wf_jits_free(struct wf_jits *jits);

#endif
