#include "estimates.h"

#define MAX_EXAMPLES 128
#define HALF_LIFE WF_SECOND
#define FAINTEST 1e-30
/* Taking a stack can make a short wait several times longer, so lengths this far apart match. */
#define LIKE_LENGTHS 16
/* But a sample that is this much longer than the usual ones was stretched by something else. */
#define STRETCHED 8
/*
 * What an example is owed is counted apart for each class of length, and each class is four times
 * as long as the one before. Classes share these accounts in turn, which is safe because no example
 * matches lengths that far apart.
 */
#define DEBT_ACCOUNTS 8

struct example {
	struct example_kind {
		uint32_t state;
		wf_name waker;
		uint32_t is_wakers; /* the example is of the waker's stack, not the sleeper's */
		wf_stack stack, user_stack; /* if so, the sleeper's stacks that it went with */
	} kind;
	wf_stack stack, user_stack, beyond;
	uint32_t magnitude; /* of its lengths */
	uint64_t shortest, longest;
	double weight;		    /* the nanoseconds sampled, fading with age */
	double count;		    /* of the waits sampled, fading likewise */
	double owed[DEBT_ACCOUNTS]; /* nanoseconds that it should have been given, but was not */
};

static bool is_like(const struct example *example, const struct example_kind *kind)
{
	return memcmp(&example->kind, kind, sizeof(*kind)) == 0;
}

static void fade(struct wf_examples *examples, uint64_t now)
{
	uint64_t halvings = WF_MIN((now - examples->last_fade) / HALF_LIFE, 32);

	if (!halvings)
		return;
	examples->last_fade = now;
	wf_vec_for_each(example, &examples->list) {
		/* Over days, it would fade to nothing that could be divided by. */
		if (example->count < FAINTEST)
			continue;
		example->weight /= (double)(UINT64_C(1) << halvings);
		example->count /= (double)(UINT64_C(1) << halvings);
	}
}

/* Lengths are learned apart, or one stalled wait would outweigh all the samples of short ones. */
static uint32_t magnitude_of(uint64_t length)
{
	uint32_t magnitude = 0;

	while (length /= LIKE_LENGTHS)
		magnitude++;
	return magnitude;
}

static void learn(struct wf_examples *examples, struct example seen, uint64_t length)
{
	struct example *found = NULL, *lightest = NULL;

	seen.magnitude = magnitude_of(length);
	wf_vec_for_each(example, &examples->list) {
		if (is_like(example, &seen.kind) && example->stack == seen.stack &&
		    example->user_stack == seen.user_stack && example->magnitude == seen.magnitude)
			found = example;
		if (!lightest || example->weight < lightest->weight)
			lightest = example;
	}
	if (!found) {
		found = examples->list.count < MAX_EXAMPLES
				? wf_vec_slot(&examples->list, examples->list.count)
				: lightest;
		if (!found)
			return;
		*found = seen;
		found->shortest = length;
	}
	found->weight += (double)length + 1;
	found->count++;
	found->shortest = WF_MIN(found->shortest, length);
	found->longest = WF_MAX(found->longest, length);
}

static bool resembles(const struct example *example, const struct example_kind *kind,
		      uint64_t length)
{
	return is_like(example, kind) && length / LIKE_LENGTHS <= example->longest &&
	       example->shortest / LIKE_LENGTHS <= length;
}

static double mean_length(const struct example *example)
{
	return example->weight / example->count;
}

/*
 * Every candidate earns its share of this wait, and the one that is owed most gets all of it. Debts
 * are settled among waits of one length, or the heaviest stack would get all the long ones.
 */
static const struct example *borrow(struct wf_examples *examples, const struct example_kind *kind,
				    uint64_t length)
{
	int account = __builtin_clzll(length | 1) / 2 % DEBT_ACCOUNTS;
	struct example *candidates[MAX_EXAMPLES], *usual = NULL, *chosen = NULL;
	size_t count = 0, kept = 0;
	double total = 0;

	wf_vec_for_each(example, &examples->list) {
		if (!resembles(example, kind, length))
			continue;
		candidates[count++] = example;
		usual = !usual || example->count > usual->count ? example : usual;
	}
	for (size_t i = 0; i < count; i++) {
		if (count > 1 && mean_length(candidates[i]) >
					 STRETCHED * WF_MAX(mean_length(usual), (double)length))
			continue;
		total += candidates[i]->weight;
		candidates[kept++] = candidates[i];
	}
	for (size_t i = 0; i < kept; i++) {
		struct example *example = candidates[i];

		example->owed[account] += (double)length * example->weight / total;
		if (!chosen || example->owed[account] > chosen->owed[account])
			chosen = example;
	}
	if (chosen)
		chosen->owed[account] -= (double)length;
	return chosen;
}

void wf_estimates_complete(struct wf_examples *examples, struct wf_wait *wait)
{
	struct example_kind kind = { .state = (uint8_t)wait->state, .waker = wait->waker.name };
	struct wf_waker *waker = &wait->waker;
	uint64_t length = wait->end - wait->start;
	bool was_sampled = !wait->stack_skipped;
	const struct example *example;

	if (was_sampled) {
		fade(examples, wait->end);
		learn(examples,
		      (struct example){
			      .kind = kind, .stack = wait->stack, .user_stack = wait->user_stack },
		      length);
	} else if ((example = borrow(examples, &kind, length))) {
		wait->stack = example->stack;
		wait->user_stack = example->user_stack;
		wait->estimated = true;
	}
	if (!waker->name)
		return;
	/* The waker's stack must go with the sleeper's. */
	kind = (struct example_kind){ kind.state, kind.waker, true, wait->stack, wait->user_stack };
	if (!waker->stack_skipped && was_sampled) {
		learn(examples,
		      (struct example){ .kind = kind,
					.stack = waker->stack,
					.user_stack = waker->user_stack,
					.beyond = waker->beyond },
		      length);
	} else if (waker->stack_skipped && (example = borrow(examples, &kind, length))) {
		waker->stack = example->stack;
		waker->user_stack = example->user_stack;
		waker->beyond = example->beyond;
		wait->estimated = true;
	}
}

void wf_estimates_free(struct wf_examples *examples)
{
	wf_vec_free(&examples->list);
}
