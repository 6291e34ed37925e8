#include "corrections.h"

/* Between two tries, a thread runs for at most this long, or a tenth of the first. */
#define LONGEST_RETRY WF_MS
/* The spans of a holder's turn that are searched for its own wait. */
#define LONGEST_TURN 64
#define MOST_HANDOVERS 64
#define STEPS_AT_LEAST 1000000
#define STEPS_FOR_A_SPAN 2

/*
 * A stripped interpreter sleeps and takes its lock at one spot, but through more or fewer frames.
 */
struct way {
	uint32_t spot, wrappers;
};

/* A thread's next wait by that way that timed out, and whose last try another thread ended. */
struct next_retry {
	struct way key;
	uint32_t hop;
};

struct correction {
	const struct wf_habits *habits;
	struct wf_sites *sites;
	struct wf_store *store;
	struct wf_revision *revision;
	int64_t effort;
	WF_TABLE(struct next_retry) next_retries; /* of the thread in hand */
};

static const struct wf_state *state_of(const struct correction *correction, struct wf_stretch span)
{
	return wf_store_state(correction->store, span.value);
}

static const struct wf_habit *habit_at(const struct correction *correction, uint32_t thread,
				       struct wf_stretch span)
{
	return wf_habit_of(correction->habits, wf_usage_of(correction->sites, thread, span.value));
}

static struct way way_of(const struct correction *correction, struct wf_stretch span)
{
	const struct wf_site_row *row = wf_site_of(correction->sites, span.value);
	bool is_unnamed = row->site.is_interpreted && row->site.words.purpose == WF_FOR_ANYTHING;

	return (struct way){ row->spot, is_unnamed ? row->site.wrappers : 0 };
}

static bool waits_in_earnest(const struct correction *correction, uint32_t thread,
			     struct wf_stretch span)
{
	enum wf_purpose purpose = wf_purpose_of(correction->sites, span.value);

	if (purpose > WF_FOR_DATA)
		return purpose != WF_FOR_KERNEL && !wf_purpose_is_idle(purpose);
	return !wf_is_loop(correction->sites, thread) &&
	       (wf_end_of(correction->sites, thread, span.value) == WF_END_ASKS ||
		(purpose == WF_FOR_ANYTHING && wf_habit_holds(habit_at(correction, thread, span))));
}

static bool was_killed(const struct correction *correction, uint32_t thread, struct wf_stretch span)
{
	return (wf_waking_flags(correction->sites, state_of(correction, span)) &
		WF_RULE_SENDS_SIGNAL) &&
	       wf_purpose_of(correction->sites, span.value) != WF_FOR_CHILD &&
	       wf_purpose_of(correction->sites, span.value) != WF_FOR_TIME &&
	       correction->store->histories.items[thread].thread->ended &&
	       wf_store_is_ending(correction->store, thread, span.end);
}

static bool is_tried_again(const struct correction *correction, uint32_t thread,
			   struct wf_stretch span, struct wf_stretch next, uint64_t ran,
			   uint32_t next_hop)
{
	if (!next.value || !wf_timed_out(correction->sites, state_of(correction, span)))
		return false;

	struct way way = way_of(correction, span), next_way = way_of(correction, next);

	/* A thread that only keeps an eye on locks times out for ever. */
	return ran <= WF_MAX(LONGEST_RETRY, (span.end - span.start) / 10) &&
	       way.spot == next_way.spot && way.wrappers == next_way.wrappers &&
	       (next_hop || !wf_site_of(correction->sites, span.value)->site.is_guess) &&
	       waits_in_earnest(correction, thread, span);
}

/* The hop of the later wait, if both are for a lock that their site names; or 0. */
static uint32_t holder_by_site(const struct correction *correction, struct wf_stretch span,
			       struct wf_stretch later)
{
	const struct wf_site *site = &wf_site_of(correction->sites, span.value)->site;

	if (!later.value || site->words.purpose != WF_FOR_LOCK || site->is_guess ||
	    memcmp(&site->words, &wf_site_of(correction->sites, later.value)->site.words,
		   sizeof(site->words)) != 0)
		return 0;
	return state_of(correction, later)->hop;
}

/* Where the site names no lock, the thread that ends such waits must have been busy just then. */
static uint32_t holder_by_habit(const struct correction *correction, struct wf_stretch span)
{
	struct way way = way_of(correction, span);
	const struct next_retry *retry = wf_table_get(&correction->next_retries, &way);

	if (!retry)
		return 0;

	uint32_t holder = wf_store_hop(correction->store, retry->hop)->key.thread;

	return state_of(correction, wf_store_span_at(correction->store, holder, span.end))->kind ==
			       WF_RUNNING
		       ? retry->hop
		       : 0;
}

/* A holder may let go just as the waiter's time runs out, and then it wakes nobody. */
static uint32_t likely_holder(const struct correction *correction, struct wf_stretch span,
			      struct wf_stretch later)
{
	const struct wf_state *state = state_of(correction, span);
	uint32_t likely = wf_timed_out(correction->sites, state)
				  ? holder_by_site(correction, span, later)
					    ?: holder_by_habit(correction, span)
				  : 0;

	if (!likely)
		return state->hop;

	struct wf_hop hop = *wf_store_hop(correction->store, likely);

	hop.key.is_inferred = true;
	return wf_store_intern_hop(correction->store, &hop);
}

static void note_retry(struct correction *correction, struct wf_stretch span,
		       const struct wf_state *corrected)
{
	struct way way = way_of(correction, span);
	struct next_retry *retry =
		wf_purpose_of(correction->sites, span.value) == WF_FOR_ANYTHING &&
				wf_state_waker(correction->store, corrected)
			? wf_table_put(&correction->next_retries, &way)
			: NULL;

	if (retry)
		retry->hop = corrected->hop;
}

static void correct_endings_of(struct correction *correction, uint32_t thread)
{
	struct wf_store *store = correction->store;
	struct wf_stretch span = { .start = wf_track_end(&store->histories.items[thread].states) },
			  next = { 0 }, let_go = { 0 };
	uint32_t next_hop = 0;
	uint64_t ran = 0;
	bool is_adjacent = true;

	while (span.start) {
		span = wf_store_span_at(store, thread, span.start - 1);

		struct wf_state state = *state_of(correction, span);

		if (state.kind == WF_RUNNING && !(state.flags & WF_STATE_STOLEN))
			ran += span.end - span.start;
		is_adjacent &= !(state.flags & WF_STATE_UNINTERRUPTIBLE);
		if (state.kind != WF_BLOCKED || (state.flags & WF_STATE_UNINTERRUPTIBLE))
			continue;
		if (!next.value && was_killed(correction, thread, span)) {
			state.hop = 0;
		} else if (is_tried_again(correction, thread, span, next, ran, next_hop)) {
			state.hop = next_hop;
			state.flags |= is_adjacent ? WF_STATE_TRIES_AGAIN : 0;
			note_retry(correction, span, &state);
		} else if (wf_state_waker(store, &state) &&
			   wf_purpose_of(correction->sites, span.value) == WF_FOR_LOCK) {
			let_go = span;
		} else {
			state.hop = likely_holder(correction, span, let_go);
		}
		if (memcmp(&state, state_of(correction, span), sizeof(state)) != 0)
			wf_revision_patch(correction->revision, thread, span.start, span.end,
					  &state);
		next = span;
		next_hop = state.hop;
		ran = 0;
		is_adjacent = true;
	}
	wf_table_free(&correction->next_retries);
}

static bool is_for_lock(const struct correction *correction, uint32_t thread,
			struct wf_stretch span)
{
	if (state_of(correction, span)->kind != WF_BLOCKED)
		return false;

	enum wf_purpose purpose = wf_purpose_of(correction->sites, span.value);

	return purpose == WF_FOR_LOCK ||
	       (purpose == WF_FOR_ANYTHING && habit_at(correction, thread, span)->is_lock);
}

static bool is_same_lock(const struct correction *correction, struct wf_stretch a,
			 struct wf_stretch b)
{
	const struct wf_site_row *row = wf_site_of(correction->sites, a.value);
	wf_name label = state_of(correction, a)->resource,
		other = state_of(correction, b)->resource;

	if (label && other && !(row->site.flags & WF_RULE_OWN_WORD) && label == other)
		return true;
	return (!label || !other || (row->site.flags & WF_RULE_OWN_WORD)) &&
	       row->spot == wf_site_of(correction->sites, b.value)->spot;
}

/* The holder's own wait for the lock, if that ended during `wait`. Otherwise its value is 0. */
static struct wf_stretch wait_of_holder(struct correction *correction, struct wf_stretch wait,
					uint32_t holder, uint64_t time)
{
	for (int i = 0;
	     holder && i < LONGEST_TURN && time > wait.start && correction->effort-- > 0;) {
		struct wf_stretch span = wf_store_span_at(correction->store, holder, time - 1);

		if (span.end == time && is_for_lock(correction, holder, span) &&
		    is_same_lock(correction, wait, span))
			return span;
		i += wf_state_steps(state_of(correction, span));
		time = span.start;
	}
	return (struct wf_stretch){ 0 };
}

static void correct_handovers_of(struct correction *correction, uint32_t thread)
{
	for (struct wf_stretch wait = { 0 }; wf_next_blocked(correction->store, thread, &wait);) {
		struct wf_stretch turn = wait;
		uint64_t covered_from = wait.end;

		if (!is_for_lock(correction, thread, wait))
			continue;
		for (int i = 0; i < MOST_HANDOVERS && covered_from > wait.start; i++) {
			uint32_t hop = state_of(correction, turn)->hop;
			struct wf_stretch earlier = wait_of_holder(
				correction, wait,
				wf_state_waker(correction->store, state_of(correction, turn)),
				turn.end);
			uint64_t from =
				earlier.value ? WF_MAX(earlier.start, wait.start) : wait.start;

			if (i && from < covered_from)
				wf_revision_redirect(correction->revision, thread, from,
						     covered_from, hop);
			covered_from = WF_MIN(covered_from, from);
			turn = earlier;
		}
	}
}

static void correct_all(const struct wf_habits *habits, struct wf_revision *revision,
			void (*correct)(struct correction *correction, uint32_t thread))
{
	struct wf_store *store = revision->store;
	struct correction correction = { habits, &habits->evidence->sites, store, revision,
					 .effort = STEPS_AT_LEAST +
						   STEPS_FOR_A_SPAN * (int64_t)store->spans };

	for (uint32_t id = 0; id < store->histories.count; id++)
		if (wf_traced_thread(habits->evidence, id) &&
		    !wf_traced_thread(habits->evidence, id)->kernel)
			correct(&correction, id);
	wf_revision_apply(revision);
}

void wf_correct_endings(const struct wf_habits *habits, struct wf_revision *revision)
{
	correct_all(habits, revision, correct_endings_of);
}

void wf_correct_handovers(const struct wf_habits *habits, struct wf_revision *revision)
{
	correct_all(habits, revision, correct_handovers_of);
}
