#include <math.h>

#include "alignment.h"

#define MOST_EVIDENCE_OF_A_FIT 4.0
#define COST_OF_A_CONTRADICTION 3.0
#define LEAST_EVIDENCE 20.0
/*
 * The ticks of any two guests keep step, and so gather evidence by chance. Only what happens
 * between the ticks then contradicts, so each such contradiction must be outweighed by this much.
 */
#define EVIDENCE_FOR_A_CONTRADICTION 7.0
/* Three strong fits would outweigh one, yet a true guess is not wrong that often. */
#define FITS_FOR_A_CONTRADICTION 10
/* A guess is given up once its evidence has fallen this far below its best. */
#define FALL_OF_A_GLANCE 8.0
#define FALL_OF_A_WALK 40.0
#define FITS_IN_A_GLANCE 48
#define CLUES_IN_A_GLANCE 2048
#define VCPU_SLOTS 64

struct walk {
	const struct wf_clues *clues;
	struct wf_alignment *alignment;
	struct wf_knot known;
	double best;
	/* All bursts in one stay or one absence count once. */
	size_t last_counted[VCPU_SLOTS];
};

static struct wf_offsets carry(struct wf_knot knot, int64_t time)
{
	int64_t drift = llabs(time - knot.time) / WF_DRIFT_DIVISOR;

	return (struct wf_offsets){ knot.offsets.low - drift, knot.offsets.high + drift };
}

static struct wf_offsets narrowest(struct wf_offsets a, struct wf_offsets b)
{
	struct wf_offsets both = { WF_MAX(a.low, b.low), WF_MIN(a.high, b.high) };

	return both.low <= both.high ? both : (struct wf_offsets){ both.high, both.low };
}

static void count(struct walk *walk, const struct wf_clue *clue, const struct wf_fit *fit,
		  struct wf_offsets known)
{
	bool is_request = clue->vcpu == WF_OF_REQUEST;
	struct wf_tally *tally =
		is_request ? &walk->alignment->of_requests : &walk->alignment->of_stays;
	size_t *last = &walk->last_counted[(uint32_t)clue->vcpu % VCPU_SLOTS];
	size_t mark = 2 * fit->index + 1 + (fit->verdict == WF_FITS);
	double leeway = (double)(known.high - known.low + fit->offsets.high - fit->offsets.low + 1);

	if (!is_request && *last == mark)
		return;
	*last = mark;
	if (fit->verdict == WF_CONTRADICTS) {
		tally->contradictions++;
		/* Another of the guest's disks may have the same sector. */
		tally->evidence -= is_request ? 0 : COST_OF_A_CONTRADICTION;
		return;
	}
	tally->fits++;
	if ((double)fit->spacing > leeway)
		tally->evidence +=
			WF_MIN(log((double)fit->spacing / leeway), MOST_EVIDENCE_OF_A_FIT);
}

static bool is_unsteady(const struct wf_host_machine *host, const struct wf_clue *clue,
			struct wf_offsets known)
{
	return wf_unsteady_time(host, (uint64_t)WF_MAX(clue->start + known.low, 0),
				(uint64_t)WF_MAX(clue->end + known.high + 1, 0));
}

/* Returns whether it fits. */
static bool step(struct walk *walk, size_t index)
{
	const struct wf_clue *clue = &walk->clues->list.items[index];
	struct wf_offsets known = carry(walk->known, clue->start);

	if (is_unsteady(walk->clues->host, clue, known))
		return false;

	struct wf_fit fit = wf_try_clue(walk->clues, clue, walk->alignment->domain, known);

	if (fit.verdict != WF_SAYS_NOTHING)
		count(walk, clue, &fit, known);
	if (fit.verdict == WF_FITS)
		walk->known = (struct wf_knot){ clue->start, narrowest(known, fit.offsets) };
	walk->best = WF_MAX(walk->best, wf_alignment_evidence(walk->alignment));
	return fit.verdict == WF_FITS;
}

static bool has_fallen(const struct walk *walk, double fall)
{
	return wf_alignment_evidence(walk->alignment) < walk->best - fall;
}

static struct walk begin(const struct wf_clues *clues, struct wf_guess guess,
			 struct wf_alignment *alignment)
{
	*alignment = (struct wf_alignment){ .domain = guess.domain };
	return (struct walk){ clues, alignment,
			      .known = { clues->list.items[guess.clue].start, guess.offsets } };
}

double wf_guess_promise(const struct wf_clues *clues, struct wf_guess guess, int64_t *effort)
{
	struct wf_alignment so_far;
	struct walk walk = begin(clues, guess, &so_far);
	size_t end = WF_MIN(clues->list.count, guess.clue + CLUES_IN_A_GLANCE);

	for (size_t i = guess.clue + 1;
	     i < end && so_far.of_stays.fits + so_far.of_requests.fits < FITS_IN_A_GLANCE &&
	     so_far.of_requests.contradictions < FITS_IN_A_GLANCE &&
	     !has_fallen(&walk, FALL_OF_A_GLANCE);
	     i++, --*effort)
		step(&walk, i);
	return wf_alignment_evidence(&so_far);
}

static bool is_borne_out(const struct wf_alignment *alignment)
{
	const struct wf_tally *stays = &alignment->of_stays, *requests = &alignment->of_requests;

	return stays->contradictions * FITS_FOR_A_CONTRADICTION <= stays->fits &&
	       stays->evidence + (requests->fits > requests->contradictions ? requests->evidence
									    : 0) >=
		       LEAST_EVIDENCE +
			       EVIDENCE_FOR_A_CONTRADICTION * (double)stays->contradictions;
}

/* The walk has left the knots from the last to the first, and each knows only of the later ones. */
static void settle_knots(struct wf_alignment *alignment)
{
	struct wf_knot *knots = alignment->knots.items;

	for (size_t i = 0, last = alignment->knots.count - 1; i < last - i; i++) {
		struct wf_knot later = knots[i];

		knots[i] = knots[last - i];
		knots[last - i] = later;
	}
	for (size_t i = 1; i < alignment->knots.count; i++)
		knots[i].offsets = narrowest(knots[i].offsets, carry(knots[i - 1], knots[i].time));
}

bool wf_follow_guess(const struct wf_clues *clues, struct wf_guess guess, int64_t *effort,
		     struct wf_alignment *alignment)
{
	struct walk walk = begin(clues, guess, alignment);

	for (size_t i = guess.clue + 1; i < clues->list.count; i++, --*effort) {
		guess = step(&walk, i) ? (struct wf_guess){ guess.domain, i, walk.known.offsets }
				       : guess;
		if (has_fallen(&walk, FALL_OF_A_WALK))
			return false;
	}

	/* Only the way back counts, since that passes every clue. */
	walk = begin(clues, guess, alignment);
	for (size_t i = clues->list.count; i-- > 0 && !has_fallen(&walk, FALL_OF_A_WALK); --*effort)
		if (step(&walk, i))
			wf_vec_push(&alignment->knots, walk.known);
	if (has_fallen(&walk, FALL_OF_A_WALK) || !is_borne_out(alignment) ||
	    !alignment->knots.count) {
		wf_alignment_free(alignment);
		return false;
	}
	settle_knots(alignment);
	return true;
}

struct wf_offsets wf_offsets_at(const struct wf_alignment *alignment, int64_t time)
{
	const struct wf_knot *knots = alignment->knots.items;
	size_t next = WF_FIRST_WHERE(alignment->knots.count, i, knots[i].time > time);

	return narrowest(carry(knots[next ? next - 1 : 0], time),
			 carry(knots[WF_MIN(next, alignment->knots.count - 1)], time));
}

int64_t wf_offset_at(const struct wf_alignment *alignment, int64_t time)
{
	struct wf_offsets offsets = wf_offsets_at(alignment, time);

	return offsets.low + (offsets.high - offsets.low) / 2;
}

void wf_alignment_free(struct wf_alignment *alignment)
{
	wf_vec_free(&alignment->knots);
}
