#include <ctype.h>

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
		uint32_t waker; /* the class of its name */
		uint32_t by_interrupt;
		uint32_t lead_up;   /* a hash of what the thread did just before */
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

/* Names that differ only in digits, as those of a pool do, have one class. */
struct name_class {
	uint32_t id;		/* 0 until it is worked out */
	bool is_some_interrupt; /* without a stack, it may not be known which */
};

struct pool_examples {
	uint32_t key;
	struct wf_examples examples;
};

/* As a `waker` or a `lead_up`. */
#define ANY 0
/* No name has an even class. */
#define SOME_INTERRUPT 2

static struct name_class class_of(struct wf_estimates *estimates, wf_name name)
{
	struct name_class *known = wf_vec_slot(&estimates->classes, name);
	const char *text;

	if (!known || known->id)
		return known ? *known : (struct name_class){ 0 };
	text = wf_trace_text(estimates->trace, name);
	known->is_some_interrupt = strcmp(text, "[irq]") == 0 || strcmp(text, "[softirq]") == 0;
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		if (!isdigit(*at))
			known->id = wf_hash((uint32_t[]){ known->id, *at }, 2 * sizeof(uint32_t));
	known->id |= 1;
	return *known;
}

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
	const struct example_kind *own = &example->kind;

	return own->user_stack == kind->user_stack && own->stack == kind->stack &&
	       own->is_wakers == kind->is_wakers && own->state == kind->state &&
	       own->by_interrupt == kind->by_interrupt &&
	       (kind->waker == ANY || own->waker == kind->waker) &&
	       (kind->lead_up == ANY || own->lead_up == ANY || own->lead_up == kind->lead_up) &&
	       length / LIKE_LENGTHS <= example->longest &&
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

/* Where one wait's stacks are learned or borrowed. */
struct lenders {
	struct wf_examples *own, *pool; /* that is NULL while the thread has had all its stacks */
	uint64_t length;
	bool waker_is_vague;
};

static void learn_for_all(const struct lenders *lenders, struct example seen, uint64_t now)
{
	fade(lenders->own, now);
	learn(lenders->own, seen, lenders->length);
	if (!lenders->pool)
		return;
	fade(lenders->pool, now);
	learn(lenders->pool, seen, lenders->length);
}

static const struct example *borrow_from_any(const struct lenders *lenders,
					     struct example_kind kind)
{
	const uint32_t lead_ups[] = { kind.lead_up, ANY };
	const struct example *example = NULL;

	kind.waker = lenders->waker_is_vague ? ANY : kind.waker;
	for (size_t i = 0; i < WF_COUNT(lead_ups) && !example; i++) {
		kind.lead_up = lead_ups[i];
		example = borrow(lenders->own, &kind, lenders->length);
		if (!example && lenders->pool)
			example = borrow(lenders->pool, &kind, lenders->length);
	}
	return example;
}

/* A preemption can come anywhere, so it is no part of a lead-up. */
static uint32_t take_lead_up(struct wf_examples *own, const struct wf_wait *wait, uint32_t waker)
{
	const uint32_t before[] = { own->last_waker, own->has_woken };

	if (wait->state != 'R') {
		/* An interrupt's name may depend on its stack. */
		own->last_waker = wait->waker.thread ? waker : SOME_INTERRUPT;
		own->has_woken = false;
	}
	return *before ? wf_hash(before, sizeof(before)) | 1 : ANY;
}

static struct wf_examples *pool_of(struct wf_estimates *estimates, wf_name name)
{
	uint32_t id = class_of(estimates, name).id;
	struct pool_examples *pool = wf_table_put(&estimates->pools, &id);

	return pool ? &pool->examples : NULL;
}

void wf_estimates_complete(struct wf_estimates *estimates, struct wf_examples *own,
			   struct wf_wait *wait)
{
	struct wf_waker *waker = &wait->waker;
	struct name_class class = class_of(estimates, waker->name);
	struct example_kind kind = { .state = (uint8_t)wait->state,
				     .waker = class.id,
				     .by_interrupt = waker->name && !waker->thread,
				     .lead_up = take_lead_up(own, wait, class.id) };
	bool was_sampled = !wait->stack_skipped;
	const struct example *example;

	own->has_lacked_stacks |= !was_sampled;

	const struct lenders lenders = { own,
					 own->has_lacked_stacks ? pool_of(estimates, wait->name)
								: NULL,
					 wait->end - wait->start, class.is_some_interrupt };

	if (was_sampled) {
		learn_for_all(&lenders,
			      (struct example){ .kind = kind,
						.stack = wait->stack,
						.user_stack = wait->user_stack },
			      wait->end);
	} else if ((example = borrow_from_any(&lenders, kind))) {
		wait->stack = example->stack;
		wait->user_stack = example->user_stack;
		wait->estimated = true;
	}
	if (!waker->name)
		return;
	/* The waker's stack must go with the sleeper's. */
	kind.is_wakers = true;
	kind.stack = wait->stack;
	kind.user_stack = wait->user_stack;
	if (!waker->stack_skipped && was_sampled) {
		learn_for_all(&lenders,
			      (struct example){ .kind = kind,
						.stack = waker->stack,
						.user_stack = waker->user_stack,
						.beyond = waker->beyond },
			      wait->end);
	} else if (waker->stack_skipped && (example = borrow_from_any(&lenders, kind))) {
		waker->stack = example->stack;
		waker->user_stack = example->user_stack;
		waker->beyond = example->beyond;
		wait->estimated = true;
	}
}

void wf_examples_free(struct wf_examples *examples)
{
	wf_vec_free(&examples->list);
}

void wf_estimates_free(struct wf_estimates *estimates)
{
	wf_vec_for_each(pool, &estimates->pools)
		wf_examples_free(&pool->examples);
	wf_table_free(&estimates->pools);
	wf_vec_free(&estimates->classes);
}
