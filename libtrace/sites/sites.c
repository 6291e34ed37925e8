#include "sites.h"

#define FLAGS_KNOWN 0x8000
/* One end is a spot's usual one if it has this many times the waits of the other. */
#define USUAL_RATIO 8

const struct wf_site_row *wf_sites_learn(struct wf_sites *sites, uint32_t id)
{
	static const struct wf_site_row without_memory;
	const struct wf_state *state = wf_store_state(sites->store, id);
	struct wf_site_source source = { state->stacks, state->resource, state->stall,
					 state->flags & WF_STATE_UNINTERRUPTIBLE };
	struct wf_site_row *row = wf_table_put(&sites->rows, &source);
	uint32_t *known = wf_vec_slot(&sites->by_state, id);

	if (!row || !known)
		return &without_memory;
	*known = wf_table_id(&sites->rows, row);
	if (row->spot)
		return row;
	row->site = wf_read_site(&sites->frames, &source);

	const struct wf_site_words *words = &row->site.words;
	struct wf_spot_key key = { row->site.place, words->purpose, words->call, words->function };
	struct wf_spot *spot = wf_table_put(&sites->spots, &key);

	row->spot = wf_table_id(&sites->spots, spot);
	return row;
}

unsigned int wf_waking_flags(struct wf_sites *sites, const struct wf_state *state)
{
	uint16_t *flags = state->hop ? wf_vec_slot(&sites->by_hop, state->hop) : NULL;

	if (!flags || *flags)
		return flags ? *flags : 0;

	const struct wf_hop *hop = wf_store_hop(sites->store, state->hop);

	for (wf_path path = hop->key.path; path;) {
		struct wf_path_key frame = wf_paths_last(sites->store->paths, path);

		if (frame.kind == WF_FRAME_KERNEL)
			*flags |= wf_rule_flags(wf_kernel_frame(&sites->frames, frame.name).rule);
		path = frame.before;
	}
	if (wf_is_user_hop(hop))
		*flags &= ~WF_RULE_IS_TIMER;
	return *flags |= FLAGS_KNOWN;
}

static enum wf_connection_end labelled_end(const struct wf_state *state)
{
	return state->flags & WF_STATE_SERVES ? WF_END_SERVES
	       : state->flags & WF_STATE_ASKS ? WF_END_ASKS
					      : WF_END_UNKNOWN;
}

enum wf_connection_end wf_usual_end(const struct wf_usage *usage)
{
	uint64_t serves = usage->at_end[WF_END_SERVES], asks = usage->at_end[WF_END_ASKS];

	return serves > asks * USUAL_RATIO   ? WF_END_SERVES
	       : asks > serves * USUAL_RATIO ? WF_END_ASKS
					     : WF_END_UNKNOWN;
}

enum wf_connection_end wf_end_of(struct wf_sites *sites, uint32_t thread, uint32_t id)
{
	enum wf_connection_end end = labelled_end(wf_store_state(sites->store, id));
	enum wf_purpose purpose = wf_purpose_of(sites, id);

	/* An event loop waits for all sorts of things at one spot. */
	if (end ||
	    (purpose != WF_FOR_DATA && (purpose != WF_FOR_EVENTS || wf_is_loop(sites, thread))))
		return end;

	const struct wf_usage *usage = wf_usage_of(sites, thread, id);

	return usage ? wf_usual_end(usage) : WF_END_UNKNOWN;
}

bool wf_next_blocked(struct wf_store *store, uint32_t thread, struct wf_stretch *span)
{
	while (span->end < UINT64_MAX) {
		*span = wf_store_span_at(store, thread, span->end);
		if (wf_store_state(store, span->value)->kind == WF_BLOCKED)
			return true;
	}
	return false;
}

/* Returns whether it differs from the first. */
static bool is_another(uint32_t *first, uint32_t waker)
{
	*first = *first ?: waker;
	return waker != *first;
}

static void note_waker(struct wf_sites *sites, struct wf_usage *usage, const struct wf_state *state)
{
	uint32_t waker = wf_state_waker(sites->store, state);

	if (waker && (state->flags & WF_STATE_SERVES) && is_another(&usage->first_requester, waker))
		sites->spots.items[usage->key.spot - 1].serves_many = true;
	/* Another machine's threads are told apart by their connections' ends at least. */
	if (!waker && labelled_end(state))
		waker = UINT32_MAX - labelled_end(state);
	if (waker)
		usage->has_many_wakers |= is_another(&usage->first_waker, waker);
}

static void survey_thread(struct wf_sites *sites, uint32_t thread)
{
	for (struct wf_stretch span = { 0 }; wf_next_blocked(sites->store, thread, &span);) {
		const struct wf_state *state = wf_store_state(sites->store, span.value);
		const struct wf_site_row *row = wf_site_of(sites, span.value);
		struct wf_usage_key key = { thread, row->spot };
		struct wf_usage *usage = row->spot ? wf_table_put(&sites->usages, &key) : NULL;

		if (!usage)
			return;
		usage->site = wf_table_id(&sites->rows, row);
		usage->ns += span.end - span.start;
		if (state->flags & WF_STATE_GOES_ON)
			continue;
		usage->waits++;
		usage->timeouts += wf_timed_out(sites, state);
		usage->at_end[labelled_end(state)]++;
		if (wf_state_waker(sites->store, state) &&
		    !(wf_waking_flags(sites, state) & WF_RULE_SENDS_SIGNAL))
			usage->longest_ended = WF_MAX(usage->longest_ended, span.end - span.start);
		note_waker(sites, usage, state);
	}
}

void wf_sites_survey(struct wf_sites *sites)
{
	sites->frames.paths = sites->store->paths;
	for (uint32_t thread = 0; thread < sites->store->histories.count; thread++)
		if (sites->store->histories.items[thread].namings.count)
			survey_thread(sites, thread);
	wf_vec_for_each(usage, &sites->usages) {
		const struct wf_site *site = &sites->rows.items[usage->site - 1].site;
		uint32_t thread = usage->key.thread, loop = 0;

		if (site->flags & WF_RULE_SCHEDULES)
			loop = sites->store->histories.items[thread].thread->leader->id;
		/* A client of several servers has no clients to keep apart. */
		else if (usage->has_many_wakers && site->words.purpose == WF_FOR_EVENTS &&
			 usage->at_end[WF_END_ASKS] < usage->waits - usage->waits / USUAL_RATIO)
			loop = thread;
		if (loop && wf_vec_slot(&sites->loops, thread))
			sites->loops.items[thread] = loop;
	}
}

void wf_sites_free(struct wf_sites *sites)
{
	wf_frames_free(&sites->frames);
	wf_table_free(&sites->rows);
	wf_vec_free(&sites->by_state);
	wf_vec_free(&sites->by_hop);
	wf_table_free(&sites->spots);
	wf_table_free(&sites->usages);
	wf_vec_free(&sites->loops);
}
