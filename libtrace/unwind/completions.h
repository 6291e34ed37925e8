/*
 * What lies beyond a small copy of a stack, as learned from large ones. Two callers can agree in
 * all that a small copy shows, so this is an estimate, and is given only where no large copy has
 * differed.
 */
#ifndef WF_UNWIND_COMPLETIONS_H
#define WF_UNWIND_COMPLETIONS_H

#include "callers.h"

struct completion {
	uint64_t key;	/* the hash of the small copy's result */
	uint32_t space; /* its serial */
	uint32_t walk;
	uint32_t sightings;
	bool is_ambiguous;
	uint64_t view; /* in which the walk is `stack` */
	wf_stack stack;
};

#define WF_RECENT_GUESSES 256

/* What `callers` gave for a stack, which may be nothing. */
struct recent_guess {
	uint64_t hash, view;
	uint32_t version;
	wf_stack stack;
};

/* All zeros is empty. */
struct wf_completions {
	struct wf_pool walks;
	WF_TABLE(struct completion) by_hash;
	struct wf_callers callers; /* for the stacks that `by_hash` has too few sightings of */
	struct recent_guess recent[WF_RECENT_GUESSES];
};

/* What one large copy showed. */
struct wf_sighting {
	uint64_t hash;
	bool ran_out;  /* of the large copy too */
	uint32_t walk; /* 0 if a small copy would have shown as much */
};

/* The last two describe the small copies. */
struct wf_sighting wf_completions_learn(struct wf_completions *completions,
					struct wf_resolver *resolver,
					const struct wf_raw_stack *large, size_t small_size,
					uint8_t small_lacks);
wf_stack wf_completions_stack(const struct wf_completions *completions, const struct view *view,
			      struct wf_sighting sighting);
/* 0 unless enough large copies have been seen, and all agree. */
wf_stack wf_completions_guess(struct wf_completions *completions, const struct view *view,
			      const struct wf_resolved *part);
/* Drops what it knows of spaces that are gone. The walks of earlier sightings move to `old`. */
void wf_completions_collect(struct wf_completions *completions, const struct wf_spaces *spaces,
			    struct wf_pool *old);
/* Returns the new id of a walk in `old`. */
uint32_t wf_completions_adopt(struct wf_completions *completions, const struct wf_pool *old,
			      uint32_t walk);
void wf_completions_forget_ids(struct wf_completions *completions);
size_t wf_completions_memory(const struct wf_completions *completions);
void wf_completions_free(struct wf_completions *completions);

#endif
