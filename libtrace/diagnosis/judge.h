/* Gives each shown wait's time to findings, by the causes that its chains end in. */
#ifndef WF_JUDGE_H
#define WF_JUDGE_H

#include "closer.h"
#include "holders.h"
#include "specimens.h"
#include "stances.h"
#include "stories.h"
#include "tails.h"

/* A wait's part that is shown, and goes to one gist. */
struct wf_part {
	uint32_t gist;
	uint64_t ns;
	struct wf_cause cause;
};

struct wf_ranked_wait {
	struct wf_long_wait wait;
	struct wf_excerpt excerpt;
	struct wf_variant_key variant; /* of its largest part */
};

/* The first span of a wait stands for its later ones of that kind. */
struct wf_judged {
	uint64_t blocked_to, runnable_to;
};

/* Set the first two members, and leave the rest zero but for those of `gists`. */
struct wf_judge {
	struct wf_evidence *evidence;
	const struct wf_stances *stances;
	struct wf_tails tails;
	struct wf_gists gists;

	struct wf_variants variants;
	WF_VEC(struct wf_excerpts) excerpts;   /* by the finding's id */
	WF_VEC(struct wf_specimens) specimens; /* likewise, if lanes are wanted */
	struct wf_ranked_wait longest[WF_LONGEST_WAITS];
	bool left_out_names, estimated, met_scheduler;

	struct wf_holdings holdings;
	WF_VEC(struct wf_part) parts;
	WF_VEC(bool) is_recorders; /* by name */
	WF_VEC(int64_t) held_lead; /* by usage: how much more of its time was held than idle */
	WF_VEC(struct wf_judged) judged; /* by thread */
};

/* Once the store is revised, and the gists are started. */
void wf_judge_waits(struct wf_judge *judge);
/* Whether that moment of a blocked wait went to the finding. */
bool wf_judge_instant(struct wf_judge *judge, const struct wf_finding *finding,
		      const struct wf_specimen *wait, uint64_t time);
void wf_judge_free(struct wf_judge *judge);

#endif
