/* A finding's waits take several routes, and have several labels. Its story has those of most. */
#ifndef WF_STORIES_H
#define WF_STORIES_H

#include "gists.h"

/* One kind of wait, and one kind of chain behind it. */
struct wf_variant {
	struct wf_variant_key {
		uint32_t finding;
		uint32_t doing;	  /* the waiter's own */
		wf_name resource; /* its label, even if that is only an address */
		uint32_t gist;	  /* 0 for a runnable time */
	} key;
	uint64_t ns;
};

/* All zeros is empty. */
struct wf_variants {
	WF_TABLE(struct wf_variant) table;
	uint32_t last_finding;
};

void wf_variants_add(struct wf_variants *variants, struct wf_variant_key key, uint64_t ns);
/* But for its cause, and for what needs a closer look. */
struct wf_story wf_story_of(const struct wf_gists *gists, wf_name group,
			    struct wf_variant_key variant);
void wf_tell_stories(const struct wf_variants *variants, const struct wf_gists *gists);

#endif
