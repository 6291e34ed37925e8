#include "search.h"

#define FEWEST_SECTIONS 16
#define MOST_SECTIONS 4096
#define GUESSES_FOLLOWED 6
#define LEAST_PROMISE 2.0
/* Steady loads look the same a period later, so the best alignment needs this lead. */
#define LEAD 12.0
/* Once the best alignment has met the guesses of this many sections, those of others are spared. */
#define SECTIONS_TO_CONFIRM 3

#define EFFORT_AT_LEAST 2000000
#define EFFORT_FOR_AN_ITEM 16

struct candidate {
	struct wf_guess guess;
	double promise;
};

struct search {
	const struct wf_clues *clues;
	int32_t only_domain;
	bool is_any_absence_enough;
	int64_t effort;

	struct wf_guess origin; /* of the guesses that are being made */
	struct candidate candidates[GUESSES_FOLLOWED];
	WF_VEC(struct wf_alignment) found;
	unsigned int confirmations;
};

static bool glance_at(void *context, struct wf_offsets offsets)
{
	struct search *search = context;
	struct candidate candidate = { { search->origin.domain, search->origin.clue, offsets },
				       .promise = 0 };

	candidate.promise = wf_guess_promise(search->clues, candidate.guess, &search->effort);
	for (struct candidate *place = search->candidates;
	     place < search->candidates + GUESSES_FOLLOWED; place++) {
		struct candidate placed = *place;

		if (placed.promise < candidate.promise) {
			*place = candidate;
			candidate = placed;
		}
	}
	return --search->effort > 0;
}

static bool is_found(const struct search *search, int32_t domain, struct wf_knot knot)
{
	wf_vec_for_each(known, &search->found) {
		struct wf_offsets offsets = wf_offsets_at(known, knot.time);

		if (known->domain == domain && offsets.low <= knot.offsets.high &&
		    offsets.high >= knot.offsets.low)
			return true;
	}
	return false;
}

static void follow(struct search *search, struct wf_guess guess)
{
	struct wf_knot start = { search->clues->list.items[guess.clue].start, guess.offsets };
	struct wf_alignment alignment;

	if (is_found(search, guess.domain, start) ||
	    !wf_follow_guess(search->clues, guess, &search->effort, &alignment))
		return;
	if (is_found(search, guess.domain, alignment.knots.items[alignment.knots.count / 2]) ||
	    !wf_vec_push(&search->found, alignment))
		wf_alignment_free(&alignment);
}

static void guess_from(struct search *search, const struct wf_clue *clue)
{
	memset(search->candidates, 0, sizeof(search->candidates));
	wf_vec_for_each(domain, &search->clues->host->domains) {
		search->origin =
			(struct wf_guess){ domain->key, .clue = clue - search->clues->list.items };
		if (!search->only_domain || search->only_domain == domain->key)
			wf_guess_from_clue(search->clues, clue, domain->key,
					   search->is_any_absence_enough, glance_at, search);
	}
	for (int i = 0; i < GUESSES_FOLLOWED && search->candidates[i].promise >= LEAST_PROMISE; i++)
		follow(search, search->candidates[i].guess);
}

static struct wf_alignment *best_of(const struct search *search)
{
	struct wf_alignment *best = search->found.items;

	wf_vec_for_each(other, &search->found)
		best = wf_alignment_evidence(other) > wf_alignment_evidence(best) ? other : best;
	return best;
}

static bool is_spared(struct search *search, int64_t time)
{
	const struct wf_alignment *best = best_of(search);

	return best && time >= best->knots.items[0].time &&
	       time <= best->knots.items[best->knots.count - 1].time &&
	       search->confirmations++ >= SECTIONS_TO_CONFIRM;
}

/* The longest silence has the fewest absences that are like it. */
static void search_section(struct search *search, const struct wf_clue *first,
			   const struct wf_clue *end)
{
	const struct wf_clue *request = NULL, *burst = NULL;

	if (first == end || is_spared(search, first->start))
		return;
	for (const struct wf_clue *clue = first; clue < end; clue++) {
		const struct wf_clue **chosen = clue->vcpu == WF_OF_REQUEST ? &request : &burst;

		*chosen = !*chosen || clue->pause > (*chosen)->pause ? clue : *chosen;
	}
	if (request && !search->is_any_absence_enough)
		guess_from(search, request);
	if (burst)
		guess_from(search, burst);
}

/* The host's recording may be much the shorter, and some section must lie within it. */
static void search_sections(struct search *search)
{
	const struct wf_summary *host = &search->clues->host->summary;
	const struct wf_clue *first = search->clues->list.items,
			     *last = first + search->clues->list.count - 1;
	int64_t length = last->start - first->start;
	int64_t step =
		WF_MAX(WF_MIN(length / FEWEST_SECTIONS, (int64_t)(host->end - host->start) / 3),
		       length / MOST_SECTIONS + 1);

	for (const struct wf_clue *end = first; first <= last && search->effort > 0; first = end) {
		while (end <= last && end->start < first->start + step)
			end++;
		search_section(search, first, end);
	}
}

void wf_search_alignments(const struct wf_clues *clues, int32_t domain, struct wf_alignments *found)
{
	struct search search = { clues, domain, .effort = EFFORT_AT_LEAST };

	if (!clues->list.count)
		return;
	search.effort += EFFORT_FOR_AN_ITEM * (int64_t)(clues->list.count + clues->visits.count);
	wf_vec_for_each(vcpu, &clues->host->vcpus.table)
		search.effort += EFFORT_FOR_AN_ITEM * (int64_t)vcpu->stays.count;
	search_sections(&search);
	/* A silence may hold many absences, as under --only. */
	search.is_any_absence_enough = true;
	if (!search.found.count)
		search_sections(&search);

	struct wf_alignment *best = best_of(&search);

	wf_vec_for_each(other, &search.found) {
		if (other == best)
			continue;
		if (wf_alignment_evidence(other) > wf_alignment_evidence(best) - LEAD &&
		    (!found->rival || other->domain != best->domain))
			found->rival = other->domain;
		wf_alignment_free(other);
	}
	if (best)
		found->best = *best;
	wf_vec_free(&search.found);
}
