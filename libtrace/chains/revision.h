/* Changes to the store's histories, which one view makes for itself and then takes back. */
#ifndef WF_REVISION_H
#define WF_REVISION_H

#include "store.h"

/* A part of one span gets another state. */
struct wf_patch {
	uint64_t from, to;
	uint32_t thread, state;
};

struct wf_original {
	uint32_t key; /* the thread */
	struct wf_track states;
};

/* Set `store`, and leave the rest zero. */
struct wf_revision {
	struct wf_store *store;
	WF_VEC(struct wf_patch) patches;
	WF_TABLE(struct wf_original) originals;
};

/* These hold from the next wf_revision_apply() on. The second changes only a wait's waker. */
void wf_revision_patch(struct wf_revision *revision, uint32_t thread, uint64_t from, uint64_t to,
		       const struct wf_state *state);
void wf_revision_redirect(struct wf_revision *revision, uint32_t thread, uint64_t from, uint64_t to,
			  uint32_t hop);
void wf_revision_apply(struct wf_revision *revision);
/* Takes back all that was applied, and frees the revision. */
void wf_revision_undo(struct wf_revision *revision);

#endif
