#include "habits.h"

/* In a long run queue, every thread waits for all the others. That has a limit. */
#define HOLDERS_FOR_A_WAIT 16
#define HOLDERS_AT_LEAST 2000000
#define HOLDERS_FOR_A_SPAN 2

uint64_t wf_name_pairs_sum(const struct wf_name_pairs *pairs, wf_name first, wf_name second)
{
	struct wf_name_pair_key key = { first, second };
	const struct wf_name_pair *pair = wf_table_get(&pairs->table, &key);

	return pair ? pair->sum : 0;
}

static void pairs_add(struct wf_name_pairs *pairs, struct wf_name_pair_key key, uint64_t amount)
{
	struct wf_name_pair *pair = wf_table_put(&pairs->table, &key);

	if (pair)
		pair->sum += amount;
}

static void add_holding(const struct wf_evidence *evidence, struct wf_holdings *holdings,
			struct wf_tenure tenure, uint64_t ns)
{
	struct wf_holding part = { wf_host_pool(evidence->host, tenure.name), tenure.idle, ns };
	struct wf_holding *parts = holdings->parts.items;
	size_t count = holdings->parts.count;

	if (count && parts[count - 1].group == part.group && parts[count - 1].idle == part.idle)
		parts[count - 1].ns += ns;
	else
		wf_vec_push(&holdings->parts, part);
}

void wf_find_holdings(const struct wf_evidence *evidence, int32_t cpu, uint64_t from, uint64_t to,
		      struct wf_holdings *holdings)
{
	struct wf_store *store = evidence->store;
	struct wf_tenure tenure = wf_store_holder(store, cpu, from, to);
	uint32_t count = tenure.end < to ? wf_store_count_holders(store, cpu, from, to) : 1;

	holdings->parts.count = 0;
	holdings->spent += count - WF_MIN(count, HOLDERS_FOR_A_WAIT);
	holdings->estimated =
		count > HOLDERS_FOR_A_WAIT &&
		holdings->spent > HOLDERS_AT_LEAST + HOLDERS_FOR_A_SPAN * store->spans;
	if (holdings->estimated) {
		/* Nothing is saved by sharing instants here, so each wait shifts them its own way.
		 */
		uint64_t shift = to < INT64_MAX ? wf_hash(&from, sizeof(from)) : 0;

		wf_instants_cover(&holdings->instants,
				  wf_instants_spacing(to - from, HOLDERS_FOR_A_WAIT / 2),
				  from + shift, to + shift);
		wf_vec_for_each(instant, &holdings->instants)
			add_holding(evidence, holdings,
				    wf_store_holder(store, cpu, instant->time - shift, to),
				    instant->ns);
		return;
	}
	for (;; tenure = wf_store_holder(store, cpu, tenure.end, to)) {
		add_holding(evidence, holdings, tenure, tenure.end - tenure.start);
		if (tenure.end == to)
			return;
	}
}

void wf_holdings_free(struct wf_holdings *holdings)
{
	wf_vec_free(&holdings->parts);
	wf_vec_free(&holdings->instants);
}

struct learning {
	const struct wf_evidence *evidence;
	struct wf_habits *habits;
	struct wf_name_pairs held_by; /* how long the first was kept off a CPU by the second */
	struct wf_holdings holdings;
};

static void learn_from_thread(struct learning *learning, uint32_t thread)
{
	const struct wf_evidence *evidence = learning->evidence;
	struct wf_store *store = evidence->store;

	for (struct wf_stretch span = { 0 }; span.end < UINT64_MAX;) {
		span = wf_store_span_at(store, thread, span.end);

		const struct wf_state *state = wf_store_state(store, span.value);

		if (state->kind == WF_RUNNABLE ? state->stall != 0
					       : state->kind != WF_BLOCKED || !state->hop)
			continue;

		wf_name group = wf_host_pool(evidence->host,
					     wf_store_naming(store, thread, span.start).name);

		if (state->kind == WF_BLOCKED) {
			wf_name waker = wf_store_hop(store, state->hop)->name;

			pairs_add(&learning->habits->wakings,
				  (struct wf_name_pair_key){ wf_host_pool(evidence->host, waker),
							     group },
				  1);
			continue;
		}
		wf_find_holdings(evidence, state->cpu, span.start, span.end, &learning->holdings);
		wf_vec_for_each(part, &learning->holdings.parts)
			pairs_add(&learning->held_by,
				  (struct wf_name_pair_key){ group, part->group }, part->ns);
	}
}

struct wf_habits wf_learn_habits(const struct wf_evidence *evidence)
{
	struct wf_habits habits = { 0 };
	struct learning learning = { evidence, .habits = &habits };

	for (uint32_t thread = 0; thread < evidence->store->histories.count; thread++)
		if (evidence->store->histories.items[thread].namings.count)
			learn_from_thread(&learning, thread);
	wf_vec_for_each(pair, &learning.held_by.table) {
		wf_name *holder = wf_vec_slot(&habits.main_holders, pair->key.first);

		if (holder &&
		    pair->sum > wf_name_pairs_sum(&learning.held_by, pair->key.first, *holder))
			*holder = pair->key.second;
	}
	wf_table_free(&learning.held_by.table);
	wf_holdings_free(&learning.holdings);
	return habits;
}

void wf_habits_free(struct wf_habits *habits)
{
	wf_table_free(&habits->wakings.table);
	wf_vec_free(&habits->main_holders);
}
