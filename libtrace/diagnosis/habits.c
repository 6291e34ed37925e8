#include "habits.h"

/* Each thread's waiting at a spot is judged at about this many instants. */
#define INSTANTS 8
/* One thing goes with another if it comes at least this part as often. */
#define COMPANY_DIVISOR 4
#define LONGEST_CONVOY 64
#define SPANS_OF_A_WAKING 8

enum vote {
	FOR_IDLE = -1,
	FOR_HELD = 1,
};

static struct wf_sites *sites_of(const struct wf_habits *habits)
{
	return &habits->evidence->sites;
}

static const struct wf_site *site_of(const struct wf_habits *habits, const struct wf_usage *usage)
{
	return &sites_of(habits)->rows.items[usage->site - 1].site;
}

static const struct wf_usage *usage_at(const struct wf_habits *habits, uint32_t id)
{
	return id ? &sites_of(habits)->usages.items[id - 1] : NULL;
}

static struct wf_routine routine_of(const struct wf_habits *habits, uint32_t thread)
{
	return thread < habits->routines.count ? habits->routines.items[thread]
					       : (struct wf_routine){ 0 };
}

static bool takes_requests(const struct wf_habits *habits, const struct wf_usage *usage)
{
	return site_of(habits, usage)->words.purpose == WF_FOR_CALLER ||
	       wf_usual_end(usage) == WF_END_SERVES;
}

static void learn_routines(struct wf_habits *habits)
{
	wf_vec_for_each(usage, &sites_of(habits)->usages) {
		enum wf_purpose purpose = site_of(habits, usage)->words.purpose;
		struct wf_routine *routine = wf_vec_slot(&habits->routines, usage->key.thread);
		bool rests = purpose == WF_FOR_TIME || takes_requests(habits, usage);

		if (!routine || (!rests && (purpose > WF_FOR_DATA || !usage->first_waker)))
			continue;

		uint32_t *chosen = rests ? &routine->rest : &routine->open_wait;

		if (!*chosen || usage_at(habits, *chosen)->waits < usage->waits)
			*chosen = wf_table_id(&sites_of(habits)->usages, usage);
	}
}

/* Letting go of a lock asks nothing of the next thread. */
static void count_wakings(struct wf_habits *habits, const struct wf_thread *thread)
{
	struct wf_store *store = habits->evidence->store;
	wf_name group = wf_group_of(habits->evidence, thread, thread->name);

	for (struct wf_stretch span = { 0 }; wf_next_blocked(store, thread->id, &span);) {
		struct wf_waking_count_key key = {
			wf_state_waker(store, wf_store_state(store, span.value)), group
		};
		struct wf_waking_count *row =
			key.waker && !wf_purpose_holds(wf_purpose_of(sites_of(habits), span.value))
				? wf_table_put(&habits->wakings, &key)
				: NULL;

		if (row)
			row->count++;
	}
}

static bool goes_with(uint64_t count, const struct wf_usage *usage)
{
	return count * COMPANY_DIVISOR >= usage->waits - usage->timeouts;
}

static bool wakes_in_return(const struct wf_habits *habits, const struct wf_usage *usage,
			    const struct wf_thread *waker)
{
	struct wf_waking_count_key key = { usage->key.thread,
					   wf_group_of(habits->evidence, waker, waker->name) };
	const struct wf_waking_count *row = wf_table_get(&habits->wakings, &key);

	return row && goes_with(row->count, usage);
}

/* The thread's rest, if it comes about as often as these waits; or NULL. */
static const struct wf_usage *rest_beside(const struct wf_habits *habits,
					  const struct wf_usage *usage)
{
	const struct wf_usage *rest = usage_at(habits, routine_of(habits, usage->key.thread).rest);

	return rest && rest != usage && goes_with(rest->waits, usage) ? rest : NULL;
}

/* A thread rests near the top of its loop, so a wait that is deeper is a part of a job. */
static bool is_inside_job(const struct wf_habits *habits, const struct wf_usage *usage)
{
	const struct wf_usage *rest = rest_beside(habits, usage);

	return rest && site_of(habits, rest)->depth &&
	       site_of(habits, rest)->depth < site_of(habits, usage)->depth;
}

static bool has_started(const struct wf_thread *thread, const struct wf_thread *other)
{
	return other->parent == thread || (other->leader == thread && other != thread);
}

/* Two threads wake each other, and one of them works for the other. */
static enum vote judge_partners(const struct wf_habits *habits, const struct wf_usage *usage,
				const struct wf_thread *partner)
{
	const struct wf_thread *thread = wf_traced_thread(habits->evidence, usage->key.thread);
	const struct wf_usage *theirs = usage_at(habits, routine_of(habits, partner->id).open_wait);

	if (theirs && (site_of(habits, theirs)->hints & WF_MEANS_WORK))
		return FOR_HELD;
	if (theirs && (wf_usual_end(theirs) == WF_END_ASKS ||
		       (site_of(habits, theirs)->hints & WF_MEANS_RESULT)))
		return FOR_IDLE;
	if (wf_is_loop(sites_of(habits), partner->id) &&
	    site_of(habits, usage)->words.purpose != WF_FOR_DATA)
		return is_inside_job(habits, usage) ? FOR_HELD : FOR_IDLE;
	if (has_started(thread, partner) != has_started(partner, thread))
		return has_started(thread, partner) ? FOR_HELD : FOR_IDLE;
	return theirs && is_inside_job(habits, theirs) && !is_inside_job(habits, usage) ? FOR_IDLE
											: FOR_HELD;
}

/* Whether a thread had nothing to do, as far as its site shows. */
static bool is_unemployed(const struct wf_habits *habits, uint32_t thread, uint64_t time)
{
	struct wf_stretch span = wf_store_span_at(habits->evidence->store, thread, time);
	enum wf_span_kind kind = wf_store_state(habits->evidence->store, span.value)->kind;

	if (kind != WF_BLOCKED)
		return kind == WF_UNBORN;

	enum wf_purpose purpose = wf_purpose_of(sites_of(habits), span.value);

	return purpose == WF_FOR_WORK || purpose == WF_FOR_CALLER ||
	       (purpose <= WF_FOR_DATA &&
		wf_end_of(sites_of(habits), thread, span.value) != WF_END_ASKS);
}

/*
 * Whether the waker waits at the same spot. One of another group must do so as a habit. Without
 * user stacks even that proves nothing, since all reads of pipes are then at one spot.
 */
static bool are_equals(const struct wf_habits *habits, const struct wf_usage *usage,
		       const struct wf_hop *hop)
{
	const struct wf_thread *thread = wf_traced_thread(habits->evidence, usage->key.thread);
	const struct wf_usage *theirs =
		wf_table_get(&sites_of(habits)->usages,
			     (&(struct wf_usage_key){ hop->key.thread, usage->key.spot }));

	return theirs && ((site_of(habits, usage)->program && goes_with(theirs->waits, usage)) ||
			  wf_group_of(habits->evidence, thread, thread->name) ==
				  wf_group_of(habits->evidence, hop->thread, hop->thread->name));
}

/* The first waker that was not itself waiting at that spot. */
static const struct wf_hop *behind_equals(const struct wf_habits *habits,
					  const struct wf_usage *usage, uint32_t id, uint64_t time)
{
	struct wf_store *store = habits->evidence->store;
	const struct wf_state *own = wf_store_state(store, id), *state = own;

	for (int passed = 0; passed < LONGEST_CONVOY && wf_state_waker(store, state) &&
			     are_equals(habits, usage, wf_state_hop(store, state));
	     passed++) {
		uint32_t next = wf_store_span_at(store, wf_state_waker(store, state), time).value;

		if (wf_store_state(store, next)->kind != WF_BLOCKED ||
		    wf_site_of(sites_of(habits), next)->spot != usage->key.spot)
			break;
		state = wf_store_state(store, next);
		if (!passed && (state->resource == own->resource ||
				(site_of(habits, usage)->flags & WF_RULE_OWN_WORD)))
			wf_habit_of(habits, usage)->handed_on++;
	}
	return wf_state_hop(store, state);
}

/*
 * A thread that asks nothing of its waker is a consumer, if it waits as one does. A bare futex may
 * just as well be a lock, so that holds work up unless its chain ends at rest.
 */
static enum vote judge_by_end(const struct wf_habits *habits, const struct wf_site *site,
			      uint32_t thread, uint64_t time)
{
	struct wf_store *store = habits->evidence->store;
	struct wf_stretch span = wf_store_span_at(store, thread, time);

	if (site->words.noun || (site->flags & WF_RULE_BRINGS_WORK))
		return FOR_IDLE;
	for (int i = 0; i < LONGEST_CONVOY &&
			(thread = wf_state_waker(store, wf_store_state(store, span.value)));
	     i++)
		span = wf_store_span_at(store, thread, time);
	if (wf_store_state(store, span.value)->kind == WF_BLOCKED)
		return wf_purpose_holds(wf_purpose_of(sites_of(habits), span.value)) ? FOR_HELD
										     : FOR_IDLE;
	return site->program || wf_store_state(store, span.value)->kind > WF_BLOCKED ? FOR_IDLE
										     : FOR_HELD;
}

/*
 * A lock's holder has taken it since this thread last got through. So a waker that has been in one
 * sleep ever since is a producer, and one that has woken meanwhile may be a holder.
 */
static void test_for_turns(const struct wf_habits *habits, struct wf_habit *habit, uint32_t waker,
			   uint64_t time)
{
	struct wf_store *store = habits->evidence->store;
	struct wf_stretch span = wf_store_span_at(store, waker, habit->last_through);

	if (!habit->last_through || wf_store_state(store, span.value)->kind == WF_UNKNOWN)
		return;
	for (int i = 0; i < SPANS_OF_A_WAKING && span.end <= habit->last_start &&
			wf_store_state(store, span.value)->kind != WF_BLOCKED;
	     span = wf_store_span_at(store, waker, span.end))
		i += wf_state_steps(wf_store_state(store, span.value));
	if (wf_store_state(store, span.value)->kind != WF_BLOCKED)
		return;
	if (span.end > habit->last_start || is_unemployed(habits, waker, time))
		habit->rules_out_lock++;
	else
		habit->fits_lock++;
}

static enum vote vote_at(const struct wf_habits *habits, const struct wf_usage *usage,
			 uint32_t state, uint64_t time)
{
	const struct wf_evidence *evidence = habits->evidence;
	const struct wf_site *site = site_of(habits, usage);
	const struct wf_hop *hop = behind_equals(habits, usage, state, time);
	bool is_first_thread = wf_traced_thread(evidence, usage->key.thread) ==
			       wf_host_summary(evidence->host)->target;
	bool is_traced = wf_is_user_hop(hop) && wf_traced_thread(evidence, hop->key.thread);
	const struct wf_hop *nearest =
		wf_state_hop(evidence->store, wf_store_state(evidence->store, state));

	wf_habit_of(habits, usage)->asks_nearest |=
		wf_is_user_hop(nearest) && wakes_in_return(habits, usage, nearest->thread);
	wf_habit_of(habits, usage)->asks |=
		is_traced && wakes_in_return(habits, usage, hop->thread);
	if (site->is_runtimes || (site->hints & WF_MEANS_WORK) ||
	    (site->is_from_before && !site->program && !is_first_thread &&
	     site->words.purpose != WF_FOR_DATA))
		return FOR_IDLE;
	if (site->hints & WF_MEANS_RESULT)
		return FOR_HELD;
	if (site->words.purpose == WF_FOR_EVENTS && !is_inside_job(habits, usage))
		return FOR_IDLE;
	if (is_first_thread && wf_trace_fact(evidence->diagnosis->trace, "command"))
		return FOR_HELD;
	if (!is_traced)
		return site->words.purpose == WF_FOR_DATA || is_first_thread ? FOR_HELD : FOR_IDLE;

	const struct wf_usage *rest = rest_beside(habits, usage);

	/* It is one of those who take turns there, so it was busy with what this one waits for. */
	if (are_equals(habits, usage, hop))
		return is_unemployed(habits, hop->key.thread, time) ? FOR_IDLE : FOR_HELD;
	test_for_turns(habits, wf_habit_of(habits, usage), hop->key.thread, time);
	if (rest && takes_requests(habits, rest) && is_inside_job(habits, usage))
		return FOR_HELD;
	return wakes_in_return(habits, usage, hop->thread)
		       ? judge_partners(habits, usage, hop->thread)
		       : judge_by_end(habits, site, hop->key.thread, time);
}

static void judge_thread(struct wf_habits *habits, uint32_t thread)
{
	struct wf_store *store = habits->evidence->store;

	for (struct wf_stretch span = { 0 }; wf_next_blocked(store, thread, &span);) {
		const struct wf_state *state = wf_store_state(store, span.value);

		if (wf_purpose_of(sites_of(habits), span.value) > WF_FOR_DATA || !state->hop ||
		    wf_timed_out(sites_of(habits), state))
			continue;

		const struct wf_usage *usage = wf_usage_of(sites_of(habits), thread, span.value);
		struct wf_habit *habit = wf_habit_of(habits, usage);
		uint64_t spacing = usage->ns / INSTANTS + 1, length = span.end - span.start;

		habit->last_start = span.start;
		/* The first is in the middle of the first wait, so that each habit gets one. */
		habit->next_instant =
			habit->instants ? habit->next_instant : WF_MIN(length, spacing) / 2;
		for (; habit->next_instant < length;
		     habit->next_instant += spacing, habit->instants++)
			habit->votes += vote_at(habits, usage, span.value,
						span.start + habit->next_instant);
		habit->next_instant -= length;
		habit->last_through = span.end;
	}
}

static bool may_be_lock(const struct wf_site *site)
{
	return (site->flags & WF_RULE_COUNTS) && !site->is_runtimes &&
	       !(site->hints & WF_MEANS_WORK);
}

/*
 * A semaphore is a lock if its waiters pass it on, or take turns with a holder between their jobs.
 */
static unsigned int instants_at_lock(const struct wf_habits *habits, const struct wf_usage *usage)
{
	const struct wf_habit *habit = wf_habit_of(habits, usage);
	bool has_rest = rest_beside(habits, usage);
	unsigned int handed_on = has_rest || !(site_of(habits, usage)->flags & WF_RULE_OWN_WORD)
					 ? habit->handed_on
					 : 0;

	return WF_MAX(handed_on * 2, has_rest && !habit->asks ? habit->fits_lock : 0U);
}

/* The threads at a spot do the same, and a pool's vote is surer than one thread's. */
static void pool_votes(struct wf_habits *habits)
{
	wf_vec_for_each(usage, &sites_of(habits)->usages) {
		const struct wf_habit *habit = wf_habit_of(habits, usage);
		struct wf_spot_habit *sum = &habits->by_spot[usage->key.spot];

		sum->instants += habit->instants;
		sum->at_lock +=
			may_be_lock(site_of(habits, usage)) ? instants_at_lock(habits, usage) : 0;
		sum->ruled_out += habit->rules_out_lock;
		sum->held_lead += habit->votes > 0 ? (int64_t)usage->ns : -(int64_t)usage->ns;
	}
	wf_vec_for_each(usage, &sites_of(habits)->usages) {
		struct wf_spot_habit *sum = &habits->by_spot[usage->key.spot];

		sum->is_lock = sum->at_lock > sum->instants / 2 &&
			       sum->ruled_out * COMPANY_DIVISOR < sum->instants;
		wf_habit_of(habits, usage)->is_lock =
			sum->is_lock &&
			(rest_beside(habits, usage) || instants_at_lock(habits, usage));
	}
}

/* A wait from before the trace may have ended before its user stack was read. */
static void learn_sole_functions(struct wf_habits *habits)
{
	wf_vec_for_each(usage, &sites_of(habits)->usages) {
		const struct wf_thread *thread =
			wf_traced_thread(habits->evidence, usage->key.thread);
		const struct wf_site_words *words = &site_of(habits, usage)->words;
		struct wf_sole_function_key key = {
			wf_group_of(habits->evidence, thread, thread->name), words->call
		};
		struct wf_sole_function *row =
			words->function ? wf_table_put(&habits->sole_functions, &key) : NULL;

		if (row) {
			row->has_others |= row->function && row->function != words->function;
			row->function = words->function;
		}
	}
}

wf_name wf_sole_function(const struct wf_habits *habits, wf_name group, wf_name call)
{
	const struct wf_sole_function *row = wf_table_get(
		&habits->sole_functions, (&(struct wf_sole_function_key){ group, call }));

	return row && !row->has_others ? row->function : 0;
}

struct wf_site_words wf_words_by_habit(const struct wf_habits *habits,
				       const struct wf_site_row *row)
{
	struct wf_site_words words = row->site.words;

	if (words.purpose != WF_FOR_ANYTHING || !words.noun || row->spot >= habits->spots)
		return words;
	if (habits->by_spot[row->spot].is_lock) {
		words.purpose = WF_FOR_LOCK;
		words.noun = 0;
	} else if (habits->by_spot[row->spot].held_lead > 0) {
		words.purpose = WF_FOR_RESULT;
	}
	return words;
}

void wf_learn_habits(struct wf_habits *habits)
{
	const struct wf_evidence *evidence = habits->evidence;

	habits->by_usage = wf_alloc(evidence->sites.usages.count + 1, sizeof(*habits->by_usage));
	habits->by_spot = wf_alloc(evidence->sites.spots.count + 1, sizeof(*habits->by_spot));
	if (!habits->by_usage || !habits->by_spot)
		return;
	habits->spots = evidence->sites.spots.count + 1;
	learn_sole_functions(habits);
	learn_routines(habits);
	for (uint32_t id = 0; id < evidence->store->histories.count; id++)
		if (wf_traced_thread(evidence, id))
			count_wakings(habits, wf_traced_thread(evidence, id));
	for (uint32_t id = 0; id < evidence->store->histories.count; id++)
		if (wf_traced_thread(evidence, id) && !wf_traced_thread(evidence, id)->kernel)
			judge_thread(habits, id);
	pool_votes(habits);
}

void wf_habits_free(struct wf_habits *habits)
{
	free(habits->by_usage);
	free(habits->by_spot);
	wf_table_free(&habits->sole_functions);
	wf_vec_free(&habits->routines);
	wf_table_free(&habits->wakings);
}
