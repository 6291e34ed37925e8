#include "stories.h"

/* Past this many, only the variants that are known by then get more time. */
#define MOST_VARIANTS 200000

/* After the places of labels. */
#define THE_ROUTE WF_LABEL_PLACES

struct route_row {
	struct wf_route key;
};

struct ballot {
	struct ballot_key {
		uint32_t finding, question, answer;
	} key;
	uint64_t ns;
};

/* Of one finding, by question. */
struct outcome {
	uint64_t most[THE_ROUTE + 1], answered[THE_ROUTE + 1];
	uint32_t answers[THE_ROUTE + 1];
	uint64_t ns;
	wf_name first_function;
	bool has_other_function;
};

void wf_variants_add(struct wf_variants *variants, struct wf_variant_key key, uint64_t ns)
{
	struct wf_variant *variant = wf_table_get(&variants->table, &key);

	/* Each finding gets its first. */
	if (!variant &&
	    (variants->table.count < MOST_VARIANTS || key.finding > variants->last_finding))
		variant = wf_table_put(&variants->table, &key);
	variants->last_finding = WF_MAX(variants->last_finding, key.finding);
	if (variant)
		variant->ns += ns;
}

/* Those of the waiter's own group only pass the wait along, unless the chain ends at one. */
static uint32_t via_of(struct wf_diagnosis *diagnosis, wf_name group, const struct wf_doing *own,
		       const struct wf_gist *gist)
{
	/* Or unless it has the lock, and is not in the queue for that. */
	if (own->words.purpose == WF_FOR_LOCK && !gist->hold)
		return gist->via;
	struct wf_names names = wf_names_of(diagnosis, gist->via);
	wf_name via[WF_MOST_NAMES_IN_A_CAUSE];
	size_t count = 0;

	for (size_t i = 0; i < names.count; i++)
		if (wf_names_at(names, i) != group || i + 1 == names.count || gist->left_out)
			via[count++] = wf_names_at(names, i);
	return count ? wf_pool_intern(&diagnosis->name_lists, via, count * sizeof(*via)) : 0;
}

struct wf_story wf_story_of(const struct wf_gists *gists, wf_name group,
			    struct wf_variant_key variant)
{
	const struct wf_gist *gist =
		variant.gist ? wf_gist_at(gists, variant.gist) : &(struct wf_gist){ 0 };
	const struct wf_doing *own = wf_doing_at(gists, variant.doing),
			      *end = gist->last ? wf_doing_at(gists, gist->last) : own,
			      *hold = gist->hold ? wf_doing_at(gists, gist->hold) : NULL;
	struct wf_story story = {
		.route = { own->words, end->words,
			   .via = via_of(gists->evidence->diagnosis, group, own, gist),
			   gist->left_out, end->is_disk, end->timed_out },
		.labels = { { .name = variant.resource },
			    { .name = own->stall },
			    { .name = end == own ? variant.resource : end->resource },
			    { .name = end->stall } }
	};

	/* Others in the same queue are no news. */
	if (hold && (gist->held != group || own->words.purpose != hold->words.purpose ||
		     own->words.noun != hold->words.noun)) {
		story.route.hold = hold->words;
		story.route.held = gist->held;
		story.labels[WF_HOLD_RESOURCE].name = hold->resource;
	}
	return story;
}

struct election {
	WF_TABLE(struct route_row) routes;
	WF_TABLE(struct ballot) ballots;
	struct outcome *outcomes; /* by the finding's id */
};

static void vote(struct election *election, struct ballot_key key, uint64_t ns)
{
	struct outcome *outcome = &election->outcomes[key.finding];
	struct ballot *ballot = key.answer ? wf_table_put(&election->ballots, &key) : NULL;

	if (!ballot)
		return;
	outcome->answered[key.question] += ns;
	if ((ballot->ns += ns) > outcome->most[key.question]) {
		outcome->most[key.question] = ballot->ns;
		outcome->answers[key.question] = key.answer;
	}
}

static void count_variant(struct election *election, const struct wf_gists *gists,
			  const struct wf_variant *variant)
{
	uint32_t id = variant->key.finding;
	struct wf_story story = wf_story_of(
		gists, gists->evidence->diagnosis->findings.items[id - 1].key.group, variant->key);
	struct route_row *route = wf_table_put(&election->routes, &story.route);
	struct outcome *outcome = &election->outcomes[id];

	outcome->first_function = outcome->ns ? outcome->first_function : story.route.own.function;
	outcome->has_other_function |= outcome->first_function != story.route.own.function;
	outcome->ns += variant->ns;
	vote(election, (struct ballot_key){ id, THE_ROUTE, wf_table_id(&election->routes, route) },
	     variant->ns);
	for (uint32_t place = 0; place < WF_LABEL_PLACES; place++)
		vote(election, (struct ballot_key){ id, place, story.labels[place].name },
		     variant->ns);
}

void wf_tell_stories(const struct wf_variants *variants, const struct wf_gists *gists)
{
	struct wf_diagnosis *diagnosis = gists->evidence->diagnosis;
	struct election election = { .outcomes = wf_alloc(diagnosis->findings.count + 1,
							  sizeof(struct outcome)) };

	if (!election.outcomes)
		return;
	wf_vec_for_each(variant, &variants->table)
		count_variant(&election, gists, variant);
	wf_vec_for_each(finding, &diagnosis->findings) {
		const struct outcome *outcome = &election.outcomes[finding->id];

		if (outcome->answers[THE_ROUTE] && election.routes.items)
			finding->story.route =
				election.routes.items[outcome->answers[THE_ROUTE] - 1].key;
		finding->has_one_site = !outcome->has_other_function;
		for (int place = 0; place < WF_LABEL_PLACES; place++)
			if (outcome->answered[place] > outcome->ns / 2)
				finding->story.labels[place] =
					(struct wf_label){ outcome->answers[place],
							   outcome->most[place] <=
								   outcome->ns / 2 };
	}
	wf_table_free(&election.routes);
	wf_table_free(&election.ballots);
	free(election.outcomes);
}
