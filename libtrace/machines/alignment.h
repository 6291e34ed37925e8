/* Follows the offset of two clocks through the recordings, from one guess at it. */
#ifndef WF_MACHINES_ALIGNMENT_H
#define WF_MACHINES_ALIGNMENT_H

#include "clues.h"

/* What is known of the offset at a time of the guest's. */
struct wf_knot {
	int64_t time;
	struct wf_offsets offsets;
};

struct wf_tally {
	uint64_t fits, contradictions;
	double evidence; /* the logarithm of the odds against so many fits by chance */
};

/* All zeros is none. */
struct wf_alignment {
	int32_t domain;
	struct wf_tally of_stays, of_requests;
	WF_VEC(struct wf_knot) knots; /* by time */
};

struct wf_guess {
	int32_t domain;
	size_t clue; /* at which the offset is one of these */
	struct wf_offsets offsets;
};

/* These two take one from `effort` for each clue that they try. */

/* The evidence of just the next few clues. */
double wf_guess_promise(const struct wf_clues *clues, struct wf_guess guess, int64_t *effort);
/* False, with no knots, unless the recordings bear the guess out. */
bool wf_follow_guess(const struct wf_clues *clues, struct wf_guess guess, int64_t *effort,
		     struct wf_alignment *alignment);

static inline double wf_alignment_evidence(const struct wf_alignment *alignment)
{
	return alignment->of_stays.evidence + alignment->of_requests.evidence;
}

/* These need knots. */
struct wf_offsets wf_offsets_at(const struct wf_alignment *alignment, int64_t time);
/* The likeliest of those. */
int64_t wf_offset_at(const struct wf_alignment *alignment, int64_t time);
void wf_alignment_free(struct wf_alignment *alignment);

#endif
