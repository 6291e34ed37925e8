#include "errands.h"

/* The spans that may be looked at. */
#define STEPS_AT_LEAST 4000000
#define STEPS_FOR_A_SPAN 8
/* Of the threads that finished something while the loop was awake, the latest are tried. */
#define MOST_CANDIDATES 32
/* A thread may finish this long after the reply that its answer led to. */
#define TIME_TO_FINISH WF_MS
/* A backend may be an event loop too. */
#define MOST_LOOPS 4

/* A thread has ended, or has begun to wait for its next job. */
struct finish {
	uint64_t time;
	uint32_t thread;
};

/* A thread that only stands for one state of a loop, such as its wait for a remote peer. */
struct stand_in {
	uint32_t key;
	uint32_t thread;
};

struct search {
	struct wf_sites *sites;
	struct wf_store *store;
	struct wf_revision *revision;
	WF_VEC(struct finish) finishes; /* by time */
	WF_VEC(struct finish) requests; /* when a client began to wait for a loop, and that loop */
	WF_TABLE(struct stand_in) stand_ins;
	int64_t effort;
};

/* A time for which `client` waited for `loop`. */
struct request {
	uint32_t client, loop;
	uint32_t hop; /* that leads to the loop */
	uint64_t from, to;
};

struct errand {
	uint32_t thread; /* 0 if there is none */
	uint64_t from, to;
	uint32_t outside; /* the loop's state, if the errand is a timer's or another machine's */
};

static struct wf_stretch span_before(struct search *search, uint32_t thread, uint64_t time)
{
	search->effort--;
	return wf_store_span_at(search->store, thread, time - 1);
}

static const struct wf_state *state_of(const struct search *search, struct wf_stretch span)
{
	return wf_store_state(search->store, span.value);
}

static bool is_poll(const struct search *search, struct wf_stretch span)
{
	return state_of(search, span)->kind == WF_BLOCKED &&
	       wf_purpose_of(search->sites, span.value) == WF_FOR_EVENTS;
}

static bool is_idle(const struct search *search, struct wf_stretch span)
{
	return is_poll(search, span) ||
	       (state_of(search, span)->kind == WF_BLOCKED &&
		(wf_site_of(search->sites, span.value)->site.flags & WF_RULE_SCHEDULES));
}

static bool is_of_loop(const struct search *search, const struct request *request, uint32_t thread)
{
	return wf_runs_loop(search->sites, thread, request->loop);
}

/* Whether a blocked span may be the thread's wait for its next job. */
static bool may_await_job(const struct search *search, uint32_t thread, struct wf_stretch span)
{
	enum wf_purpose purpose = wf_purpose_of(search->sites, span.value);

	return (purpose <= WF_FOR_DATA || purpose == WF_FOR_WORK || purpose == WF_FOR_CALLER) &&
	       wf_end_of(search->sites, thread, span.value) != WF_END_ASKS;
}

static int by_time(const void *left, const void *right)
{
	const struct finish *a = left, *b = right;

	return a->time != b->time ? WF_COMPARE(a->time, b->time) : WF_COMPARE(a->thread, b->thread);
}

static void list_finishes(struct search *search)
{
	for (uint32_t id = 0; id < search->store->histories.count; id++) {
		const struct wf_history *history = &search->store->histories.items[id];

		if (!history->namings.count || history->thread->kernel)
			continue;
		for (struct wf_stretch span = { 0 }; wf_next_blocked(search->store, id, &span);) {
			uint32_t waker = wf_state_waker(search->store, state_of(search, span));

			if (state_of(search, span)->flags & WF_STATE_GOES_ON)
				continue;
			if (may_await_job(search, id, span))
				wf_vec_push(&search->finishes, (struct finish){ span.start, id });
			else if (wf_is_loop(search->sites, waker))
				wf_vec_push(&search->requests,
					    (struct finish){ span.start, waker });
		}
		if (history->thread->ended)
			wf_vec_push(&search->finishes,
				    (struct finish){ wf_track_end(&history->states), id });
	}
	wf_vec_sort(&search->finishes, by_time);
	wf_vec_sort(&search->requests, by_time);
}

/* Its value is 0 if the loop was awake all the time. */
static struct wf_stretch last_poll(struct search *search, const struct request *request)
{
	uint32_t thread = request->loop;

	for (uint64_t time = request->to, moved_at = 0;
	     time > request->from && search->effort > 0;) {
		struct wf_stretch span = span_before(search, thread, time);
		uint32_t waker = wf_state_waker(search->store, state_of(search, span));

		if (span.end == time && moved_at != time && is_idle(search, span) &&
		    is_of_loop(search, request, waker)) {
			thread = waker;
			moved_at = time;
		} else if (is_poll(search, span)) {
			return span;
		} else {
			time = span.start;
		}
	}
	return (struct wf_stretch){ .end = request->from };
}

/*
 * When the loop began the work that `thread` was at just before `time`, through any threads that
 * passed it on. 0 if that was before the request, and UINT64_MAX if the thread is its client.
 */
static uint64_t handing_over(struct search *search, const struct request *request, uint32_t thread,
			     uint64_t time)
{
	uint64_t by_loop = 0;

	for (size_t at_once = 0; time > request->from && search->effort > 0 &&
				 at_once < search->store->histories.count;) {
		struct wf_stretch span = span_before(search, thread, time);
		const struct wf_state *state = state_of(search, span);
		uint32_t waker = span.end == time ? wf_state_waker(search->store, state) : 0;
		bool got_job = waker &&
			       (state->kind == WF_UNBORN ||
				(state->kind == WF_BLOCKED && may_await_job(search, thread, span)));

		if (is_of_loop(search, request, waker) && state->kind == WF_BLOCKED &&
		    wf_end_of(search->sites, thread, span.value) == WF_END_ASKS)
			return UINT64_MAX;
		/* Another loop has many jobs at once, so the first after the request is taken. */
		if (got_job && wf_is_loop(search->sites, thread) && state->kind == WF_BLOCKED &&
		    !wf_runs_loop(search->sites, waker, thread)) {
			by_loop = is_of_loop(search, request, waker) ? time : by_loop;
			got_job = false;
		}
		if (got_job && is_of_loop(search, request, waker))
			return time;
		at_once = got_job ? at_once + 1 : 0;
		thread = got_job ? waker : thread;
		time = got_job ? time : span.start;
	}
	return by_loop;
}

/* From the loop's first poll after the request, if it has spent most of the time since in polls. */
static struct errand errand_while_idle(struct search *search, const struct request *request,
				       struct errand errand)
{
	uint64_t idle = 0;

	errand.from = errand.to;
	for (uint64_t time = errand.to; time > request->from && search->effort > 0;) {
		struct wf_stretch span = span_before(search, request->loop, time);

		if (is_idle(search, span)) {
			errand.from = WF_MAX(span.start, request->from);
			idle += time - errand.from;
		}
		time = span.start;
	}
	return idle > (errand.to - errand.from) / 2 ? errand : (struct errand){ 0 };
}

static wf_name name_of(const struct search *search, uint32_t thread, uint64_t time)
{
	return wf_store_naming(search->store, thread, time).name;
}

static bool may_run_errand(const struct search *search, const struct request *request,
			   uint32_t thread)
{
	return thread && !is_of_loop(search, request, thread) && thread != request->client;
}

/* Of those that came back in time, the one that began first. */
static void consider(struct search *search, const struct request *request, struct errand *best,
		     uint32_t thread, uint64_t back)
{
	uint64_t from = handing_over(search, request, thread, back);

	if (from && from < back && request->to - back <= back - from &&
	    (!best->thread || from < best->from))
		*best = (struct errand){ thread, from, back, 0 };
}

/* A loop that is awake gets no waking, but the thread that answers it then finishes. */
static void consider_finishes(struct search *search, const struct request *request,
			      struct errand *best, uint64_t awake)
{
	const struct finish *all = search->finishes.items;
	uint64_t until = request->to + WF_MAX(request->to - awake, TIME_TO_FINISH);
	size_t first = WF_FIRST_WHERE(search->finishes.count, i, all[i].time > awake),
	       late = WF_FIRST_WHERE(search->finishes.count, i, all[i].time > request->to);

	for (size_t i = WF_MAX(first, late - WF_MIN(late, MOST_CANDIDATES));
	     i < WF_MIN(search->finishes.count, late + MOST_CANDIDATES / 4) && all[i].time <= until;
	     i++) {
		uint64_t back = WF_MIN(all[i].time, request->to);

		if (may_run_errand(search, request, all[i].thread) &&
		    state_of(search, span_before(search, all[i].thread, back))->kind < WF_BLOCKED)
			consider(search, request, best, all[i].thread, back);
	}
}

/* A loop that its timer has woken may find a request too, and the reply may be due to that. */
static bool had_other_request(const struct search *search, const struct request *request,
			      uint64_t awake)
{
	const struct finish *all = search->requests.items;
	size_t first = WF_FIRST_WHERE(search->requests.count, i, all[i].time > awake);

	for (size_t i = first; i < WF_MIN(search->requests.count, first + MOST_CANDIDATES) &&
			       all[i].time < request->to;
	     i++)
		if (is_of_loop(search, request, all[i].thread))
			return true;
	return false;
}

/* Without a handing over, what woke the loop for the reply can still show where the request was. */
static struct errand errand_of_waking(struct search *search, const struct request *request,
				      struct wf_stretch poll)
{
	const struct wf_state *state = state_of(search, poll);
	uint32_t waker = wf_state_waker(search->store, state);
	struct errand errand = { waker, .to = poll.end };

	if (!poll.value || poll.end > request->to || (state->flags & WF_STATE_SERVES))
		return (struct errand){ 0 };
	if (!waker &&
	    ((state->flags & WF_STATE_ASKS) ||
	     (wf_timed_out(search->sites, state) && !had_other_request(search, request, poll.end))))
		errand = (struct errand){ request->loop, .to = poll.end, poll.value };
	else if (!may_run_errand(search, request, waker) ||
		 handing_over(search, request, waker, poll.end))
		return (struct errand){ 0 };
	errand = errand_while_idle(search, request, errand);
	return request->to - errand.to <= errand.to - errand.from ? errand : (struct errand){ 0 };
}

static struct errand find_errand(struct search *search, const struct request *request,
				 struct wf_stretch poll)
{
	uint32_t waker = poll.value && poll.end <= request->to
				 ? wf_state_waker(search->store, state_of(search, poll))
				 : 0;
	struct errand best = { 0 };

	if (may_run_errand(search, request, waker) &&
	    !(state_of(search, poll)->flags & WF_STATE_SERVES))
		consider(search, request, &best, waker, poll.end);
	consider_finishes(search, request, &best, poll.end);

	struct errand queued = errand_of_waking(search, request, poll);

	return queued.thread &&
			       (!best.thread || (best.to - best.from) * 2 < queued.to - queued.from)
		       ? queued
		       : best;
}

static uint32_t stand_in_for(struct search *search, uint32_t state)
{
	struct stand_in *known = wf_table_put(&search->stand_ins, &state);
	uint32_t id = (uint32_t)search->store->histories.count;
	struct wf_history *history =
		known && !known->thread ? wf_vec_slot(&search->store->histories, id) : NULL;

	if (history) {
		struct wf_state lasting = *wf_store_state(search->store, state);

		lasting.flags |= WF_STATE_IS_ERRAND;
		wf_track_add(&history->states, 0, UINT64_MAX - 1,
			     wf_store_intern_state(search->store, &lasting));
		known->thread = id;
	}
	return known ? known->thread : 0;
}

/* Its frames are those of the hop to the loop, and then "[errand];--;backend". */
static uint32_t hop_to_errand(struct search *search, const struct request *request,
			      const struct errand *errand, bool is_inferred)
{
	struct wf_store *store = search->store;
	struct wf_paths *paths = store->paths;
	struct wf_hop hop = *wf_store_hop(store, request->hop);

	hop.key.is_inferred |= is_inferred;
	hop.key.path = wf_paths_note(paths, hop.key.path, "[errand]", WF_ACTIVITY_WAKING);
	hop.key.thread = errand->outside ? stand_in_for(search, errand->outside) : errand->thread;
	if (!errand->outside) {
		hop.loop = request->hop;
		hop.name = name_of(search, errand->thread, errand->to - 1);
		hop.thread = store->histories.items[errand->thread].thread;
		hop.key.path =
			wf_paths_frame(paths, hop.key.path, wf_trace_name(paths->trace, "--"),
				       WF_FRAME_HOP, WF_ACTIVITY_WAKING);
		hop.key.path = wf_paths_frame(paths, hop.key.path, hop.name, WF_FRAME_THREAD,
					      WF_ACTIVITY_WAKING);
	}
	return wf_store_intern_hop(store, &hop);
}

/* Goes back from the reply, since one request may run several errands in turn. */
static void divide(struct search *search, struct request request, int loops)
{
	while (request.from < request.to && search->effort > 0 && loops < MOST_LOOPS &&
	       wf_is_loop(search->sites, request.loop)) {
		struct wf_stretch poll = last_poll(search, &request);
		struct errand errand = find_errand(search, &request, poll);

		if (!errand.thread)
			break;

		uint64_t length = errand.to - errand.from;
		/* The loop did little but wait for just this. */
		bool is_seen = poll.end == errand.to && poll.start <= errand.from + length / 10;

		if (loops)
			wf_revision_redirect(search->revision, request.client, errand.to,
					     request.to, request.hop);
		divide(search,
		       (struct request){ request.client, errand.outside ? 0 : errand.thread,
					 hop_to_errand(search, &request, &errand, !is_seen),
					 errand.from, errand.to },
		       loops + 1);
		request.to = errand.from;
	}
	if (loops)
		wf_revision_redirect(search->revision, request.client, request.from, request.to,
				     request.hop);
}

static void follow_client(struct search *search, uint32_t client)
{
	for (struct wf_stretch span = { 0 }; wf_next_blocked(search->store, client, &span);) {
		const struct wf_state *state = state_of(search, span);
		uint32_t waker = wf_state_waker(search->store, state);

		if (!wf_is_loop(search->sites, waker))
			continue;

		enum wf_purpose purpose = wf_purpose_of(search->sites, span.value);

		if ((purpose <= WF_FOR_DATA || purpose == WF_FOR_RESULT) &&
		    wf_end_of(search->sites, client, span.value) != WF_END_SERVES)
			divide(search,
			       (struct request){ client, waker, state->hop, span.start, span.end },
			       0);
	}
}

bool wf_follow_errands(struct wf_sites *sites, struct wf_revision *revision)
{
	struct wf_store *store = sites->store;
	struct search search = { sites, store, revision,
				 .effort = STEPS_AT_LEAST +
					   STEPS_FOR_A_SPAN * (int64_t)store->spans };

	if (!sites->loops.count)
		return true;
	list_finishes(&search);
	for (uint32_t id = 0; id < store->histories.count; id++)
		if (store->histories.items[id].namings.count)
			follow_client(&search, id);
	wf_revision_apply(revision);
	wf_vec_free(&search.finishes);
	wf_vec_free(&search.requests);
	wf_table_free(&search.stand_ins);
	return search.effort > 0;
}
