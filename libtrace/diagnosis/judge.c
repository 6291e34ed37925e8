#include "judge.h"

/* Past this many findings, a small new one does not name its threads, and so joins others. */
#define MANY_FINDINGS 10000
/* A wait with more is in a storm, and finding its stalls would take too long. */
#define MOST_PARTS_OF_A_STALL 256

/* A shown wait, blocked or runnable. */
struct wait {
	struct wf_shown_span span; /* its first, but `to` is that of its last */
	uint64_t number, length, stolen;
	const struct wf_thread *thread;
	const struct wf_state *state;
	struct wf_shown_as as;
	wf_name group;
	uint32_t doing;
	unsigned int matches, doubts;
	bool estimated, never_ends;
	uint64_t largest_part;
	struct wf_variant_key main_variant; /* its finding is 0 if that is not a held one */
};

static struct wf_cause cause_of(const struct wf_judge *judge, const struct wait *wait,
				const struct wf_gist *gist)
{
	const struct wf_doing *own = wf_doing_at(&judge->gists, wait->doing),
			      *end = gist->last ? wf_doing_at(&judge->gists, gist->last) : own;
	struct wf_names via = wf_names_of(judge->evidence->diagnosis, gist->via);
	struct wf_cause cause = { !gist->last ? WF_CAUSE_CALL : end->kind,
				  !gist->last ? wait->group
				  : via.count ? wf_names_at(via, via.count - 1)
					      : 0,
				  end->words.call, .lacks_waker = end->lacks_waker };

	if (own->tracing || gist->tracing)
		return (struct wf_cause){ .kind = WF_CAUSE_TRACING };
	if (gist->has_recorder && !wf_is_recorders(judge->evidence, wait->thread))
		return (struct wf_cause){ .kind = WF_CAUSE_RECORDER };
	/* A slow disk is one cause, wherever the program meets it. */
	cause.function = end->words.purpose == WF_FOR_KERNEL ? 0 : end->words.function;
	if (end->lacks_user_stack && end->words.purpose != WF_FOR_KERNEL)
		cause.function = wf_sole_function(judge->gists.habits, cause.group, cause.call);
	cause.peer = end->asks ? end->resource : 0;
	cause.stall = cause.kind == WF_CAUSE_THROTTLED ? end->stall : 0;
	/* A thread that waits for its own requests is behind nobody. */
	if (cause.kind == WF_CAUSE_CALL && gist->disk &&
	    (gist->disk_user != cause.group || gist->is_disk_of_host)) {
		cause.call = 0;
		cause.holder = gist->disk_user;
		cause.stall = gist->disk;
		cause.is_in_host = gist->is_disk_of_host;
	} else if (cause.kind == WF_CAUSE_STEAL) {
		cause.holder = end->neighbour;
		cause.is_in_host = end->neighbour != 0;
	}
	return cause;
}

static uint32_t find_cause(struct wf_judge *judge, struct wf_cause cause, struct wf_finding_key key,
			   uint64_t ns)
{
	struct wf_diagnosis *diagnosis = judge->evidence->diagnosis;

	if (diagnosis->findings.count > MANY_FINDINGS &&
	    ns < judge->evidence->waits.ns / MANY_FINDINGS &&
	    ((cause.group && cause.group != key.group) || cause.holder)) {
		const struct wf_cause_row *known = wf_table_get(&diagnosis->causes, &cause);

		key.cause = wf_table_id(&diagnosis->causes, known);
		if (wf_table_get(&diagnosis->findings, &key))
			return key.cause;
		cause.group = cause.holder = cause.is_in_host = 0;
		cause.stall = cause.kind == WF_CAUSE_THROTTLED ? cause.stall : 0;
	}
	judge->left_out_names |= !cause.group && cause.kind <= WF_CAUSE_BUSY_CPU;
	return wf_diagnosis_cause(diagnosis, &cause);
}

static unsigned int doubts_of(const struct wf_judge *judge, const struct wait *wait, uint32_t id)
{
	const struct wf_gist *gist = id ? wf_gist_at(&judge->gists, id) : &(struct wf_gist){ 0 };

	return wait->doubts | gist->is_inferred << WF_DOUBT_INFERRED |
	       (gist->last ? wf_doing_at(&judge->gists, gist->last)->doubts : 0);
}

static void give(struct wf_judge *judge, struct wait *wait, struct wf_finding_key key,
		 const struct wf_part *part)
{
	if (part->cause.kind == WF_CAUSE_TRACING || part->cause.kind == WF_CAUSE_RECORDER)
		key.class = WF_FINDING_TRACING;
	key.cause = find_cause(judge, part->cause, key, part->ns);

	struct wf_finding *finding =
		wf_diagnosis_add(judge->evidence->diagnosis, key, part->ns, wait->number);
	struct wf_excerpts *excerpts;

	if (!finding)
		return;

	struct wf_variant_key variant = { finding->id, wait->doing, wait->state->resource,
					  part->gist };

	wf_variants_add(&judge->variants, variant, part->ns);
	for (unsigned int doubts = doubts_of(judge, wait, part->gist); doubts; doubts &= doubts - 1)
		finding->doubts[__builtin_ctz(doubts)] += part->ns;
	/* A disk does not say how it shares its time. */
	finding->estimated |=
		wait->estimated || (part->cause.kind == WF_CAUSE_CALL && part->cause.holder) ||
		(part->cause.kind == WF_CAUSE_STEAL && judge->evidence->store->has_estimated_steal);
	finding->outside_target |= wait->as.outside_target;
	finding->never_ends |= wait->never_ends;
	finding->shortest_wait = WF_MIN(finding->shortest_wait ?: wait->length, wait->length);
	if (key.class == WF_FINDING_HELD && wf_needs_closer_look(part->cause.kind) &&
	    (excerpts = wf_vec_slot(&judge->excerpts, finding->id)))
		wf_excerpts_offer(
			excerpts,
			(struct wf_excerpt){ wait->span.thread, wait->span.from, wait->span.to },
			part->ns);
	if (judge->evidence->diagnosis->lanes && key.class != WF_FINDING_IDLE &&
	    wf_vec_slot(&judge->specimens, finding->id))
		wf_specimens_add(
			&judge->specimens.items[finding->id],
			(struct wf_specimen){ { wait->span.thread, wait->span.from, wait->span.to },
					      wait->span.whole.start,
					      wait->length,
					      part->ns,
					      .doing = wait->doing },
			judge->specimens.count);
	if (part->ns > wait->largest_part) {
		wait->largest_part = part->ns;
		wait->main_variant =
			key.class == WF_FINDING_HELD ? variant : (struct wf_variant_key){ 0 };
	}
}

static void rank(struct wf_judge *judge, const struct wait *wait)
{
	if (!wait->main_variant.finding ||
	    wait->length <= judge->longest[WF_LONGEST_WAITS - 1].wait.length)
		return;

	struct wf_ranked_wait candidate = {
		{ wait->span.whole.start - wf_host_summary(judge->evidence->host)->start,
		  wait->length, wait->as.name, wait->group, wait->thread->tid,
		  .outside_target = wait->as.outside_target, .thread = wait->span.thread },
		{ wait->span.thread, wait->span.from, wait->span.to },
		wait->main_variant
	};

	for (size_t i = 0; i < WF_LONGEST_WAITS; i++) {
		struct wf_ranked_wait placed = judge->longest[i];

		if (placed.wait.length < candidate.wait.length) {
			judge->longest[i] = candidate;
			candidate = placed;
		}
	}
}

static void divide_span(struct wf_judge *judge, struct wait *wait, uint32_t state, uint64_t from,
			uint64_t to)
{
	struct wf_gists *gists = &judge->gists;

	wf_gists_divide(gists, state, from, to);
	judge->estimated |= gists->estimated;
	wait->estimated |= gists->estimated;
	wf_vec_for_each(share, &gists->shares)
		wf_vec_push(
			&judge->parts,
			(struct wf_part){ share->line, share->ns,
					  cause_of(judge, wait, wf_gist_at(gists, share->line)) });
}

/*
 * A wait has several spans where it leads to several wakers, or was tried again. Returns how long
 * it was blocked.
 */
static uint64_t divide(struct wf_judge *judge, struct wait *wait)
{
	struct wf_store *store = judge->evidence->store;
	struct wf_track *tags = &judge->evidence->waits.threads.items[wait->span.thread];
	struct wf_stretch span = wait->span.whole;
	uint64_t blocked_until = span.end;
	bool tries_again = wait->state->flags & WF_STATE_TRIES_AGAIN;

	judge->parts.count = 0;
	divide_span(judge, wait, span.value, wait->span.from, wait->span.to);
	while ((span = wf_store_span_at(store, wait->span.thread, span.end)).end < UINT64_MAX) {
		const struct wf_state *state = wf_store_state(store, span.value);

		if (!tries_again && !(state->flags & (WF_STATE_AFTER_BLOCK | WF_STATE_GOES_ON)))
			break;
		if (state->kind != WF_BLOCKED)
			continue;

		struct wf_stretch tagged = wf_track_find(tags, span.start);

		if (wait->span.to != blocked_until || tagged.value != wait->span.tag)
			break;
		wait->span.to = WF_MIN(span.end, tagged.end);
		divide_span(judge, wait, span.value, span.start, wait->span.to);
		blocked_until = span.end;
		tries_again = state->flags & WF_STATE_TRIES_AGAIN;
	}
	wait->length = span.start - wait->span.whole.start;
	return blocked_until - wait->span.whole.start;
}

/*
 * A subscriber waits for a server that has nothing to do, and so does a thread whose turn it will
 * be to accept. Go's threads rest while its goroutines wait, though.
 */
static bool waits_for_news(struct wf_judge *judge, const struct wait *wait)
{
	const struct wf_usage *usage =
		wf_usage_of(&judge->evidence->sites, wait->span.thread, wait->span.whole.value);
	int64_t *lead = wf_vec_slot(&judge->held_lead,
				    wf_table_id(&judge->evidence->sites.usages, usage)),
		own_lead = 0;

	/* The end of the trace has cut it, so the earlier ones tell. */
	if (!lead || !wait->state->hop)
		return lead && *lead < 0;
	wf_vec_for_each(part, &judge->parts) {
		bool is_at_rest =
			part->cause.kind == WF_CAUSE_RESTING &&
			!wf_doing_at(&judge->gists, wf_gist_at(&judge->gists, part->gist)->last)
				 ->schedules;

		own_lead += is_at_rest ? -(int64_t)part->ns : (int64_t)part->ns;
	}
	*lead += own_lead;
	return own_lead < 0 && *lead < 0;
}

/* The crumbs of a long wait are no stall. */
static bool is_of_tail(const struct wf_judge *judge, const struct wf_part *part, uint64_t tail_from)
{
	uint64_t of_cause = 0;

	wf_vec_for_each(other, &judge->parts)
		if (memcmp(&other->cause, &part->cause, sizeof(part->cause)) == 0 &&
		    (of_cause += other->ns) >= tail_from / 2)
			return true;
	return false;
}

static void give_to_deadlock(struct wf_judge *judge, struct wait *wait, const struct wf_hang *hang,
			     uint64_t ns)
{
	give(judge, wait, (struct wf_finding_key){ WF_FINDING_HELD, .group = hang->deadlock },
	     &(struct wf_part){ 0,
				ns,
				{ WF_CAUSE_DEADLOCK, hang->deadlock, .function = hang->members,
				  .lacks_waker = true } });
}

static void judge_blocked(struct wf_judge *judge, struct wait *wait)
{
	const struct wf_site_row *row = wf_site_of(&judge->evidence->sites, wait->span.whole.value);
	const struct wf_hang *hang =
		wf_hang_at(&judge->stances->hangs, wait->span.thread, wait->span.from);
	enum wf_stance stance = wf_stance_of(judge->stances, wait->thread, wait->span.whole);

	judge->met_scheduler |= row->site.flags & WF_RULE_SCHEDULES;
	if (stance == WF_IS_PASSED_ON)
		return;

	uint64_t blocked = divide(judge, wait), tail_from = UINT64_MAX;

	wait->never_ends = hang && !wait->state->hop;
	wait->estimated |= wait->state->flags & WF_STATE_ESTIMATED;
	wait->doubts = wf_doing_at(&judge->gists, wait->doing)->doubts |
		       (row->site.is_from_before && !hang) << WF_DOUBT_BEFORE_TRACE;
	if (stance == WF_IS_HELD && row->site.words.purpose != WF_FOR_KERNEL &&
	    waits_for_news(judge, wait))
		stance = WF_IS_IDLE;
	if (stance == WF_IS_HELD && blocked >= WF_SHORTEST_TAIL &&
	    judge->parts.count <= MOST_PARTS_OF_A_STALL && wait->state->hop)
		tail_from = wf_tail_from(&judge->tails, wait->group, row->spot);
	wf_vec_for_each(part, &judge->parts) {
		if (!wf_host_keeps_matches(judge->evidence->host,
					   wait->matches |
						   wf_gist_at(&judge->gists, part->gist)->matches))
			continue;
		if (wait->never_ends && hang->deadlock)
			give_to_deadlock(judge, wait, hang, part->ns);
		else
			give(judge, wait,
			     (struct wf_finding_key){
				     stance == WF_IS_HELD ? WF_FINDING_HELD : WF_FINDING_IDLE,
				     wait->group,
				     .is_tail = blocked >= tail_from &&
						is_of_tail(judge, part, tail_from) },
			     part);
	}
	if (blocked >= wait->length / 2)
		rank(judge, wait);
}

static void blame_holders(struct wf_judge *judge, struct wait *wait, int32_t cpu, uint64_t from,
			  uint64_t to)
{
	wf_find_holdings(judge->evidence, cpu, from, to, &judge->holdings);
	judge->estimated |= wait->estimated = judge->holdings.estimated;
	wf_vec_for_each(part, &judge->holdings.parts) {
		bool is_tracing = part->group < judge->is_recorders.count &&
				  judge->is_recorders.items[part->group];

		give(judge, wait,
		     (struct wf_finding_key){ is_tracing ? WF_FINDING_TRACING : WF_FINDING_HELD,
					      .group = wait->group },
		     &(struct wf_part){ 0,
					part->ns,
					{ part->idle ? WF_CAUSE_IDLE_CPU : WF_CAUSE_BUSY_CPU,
					  wait->group, .holder = part->group } });
	}
}

/* Steal may have cut the wait into many spans. Those that it took are told apart. */
static uint64_t blame_holders_throughout(struct wf_judge *judge, struct wait *wait)
{
	struct wf_store *store = judge->evidence->store;
	struct wf_track *tags = &judge->evidence->waits.threads.items[wait->span.thread];
	struct wf_stretch span = wait->span.whole;

	for (uint64_t from = wait->span.from;; from = span.start) {
		const struct wf_state *state = wf_store_state(store, span.value);

		if (state->flags & WF_STATE_STOLEN)
			wait->stolen += span.end - span.start;
		else
			blame_holders(judge, wait, state->cpu, from, wait->span.to);
		if (wait->span.to < span.end)
			return span.end;
		span = wf_store_span_at(store, wait->span.thread, span.end);
		state = wf_store_state(store, span.value);
		if (state->kind != WF_RUNNABLE || !(state->flags & WF_STATE_GOES_ON) ||
		    state->stall)
			return span.start;

		struct wf_stretch tagged = wf_track_find(tags, span.start);

		if (tagged.value != wait->span.tag)
			return span.start;
		wait->span.to = WF_MIN(span.end, tagged.end);
	}
}

static void judge_runnable(struct wf_judge *judge, struct wait *wait)
{
	struct wf_stretch whole = wait->span.whole, blocked = { 0 };

	if (!wf_host_keeps_matches(judge->evidence->host, wait->matches))
		return;
	wait->length = whole.end - whole.start;
	if (wait->state->stall)
		give(judge, wait, (struct wf_finding_key){ WF_FINDING_HELD, .group = wait->group },
		     &(struct wf_part){
			     0,
			     wait->span.to - wait->span.from,
			     { WF_CAUSE_THROTTLED, wait->group, .stall = wait->state->stall } });
	else
		wait->length = blame_holders_throughout(judge, wait) - whole.start;
	if (wait->length <= judge->longest[WF_LONGEST_WAITS - 1].wait.length ||
	    wait->stolen > wait->length / 2)
		return;
	if (wait->state->flags & WF_STATE_AFTER_BLOCK)
		blocked = wf_store_span_at(judge->evidence->store, wait->span.thread,
					   whole.start - 1);
	if (wait->length > blocked.end - blocked.start)
		rank(judge, wait);
}

static void judge_span(struct wf_judge *judge, struct wf_shown_span span, uint64_t number)
{
	const struct wf_evidence *evidence = judge->evidence;
	struct wf_judged *judged = wf_vec_slot(&judge->judged, span.thread);
	struct wait wait = { span, number,
			     .thread = evidence->store->histories.items[span.thread].thread,
			     wf_store_state(evidence->store, span.whole.value),
			     .as = (union wf_shown_tag){ .number = span.tag }.as };

	uint64_t *judged_to = !judged			       ? NULL
			      : wait.state->kind == WF_BLOCKED ? &judged->blocked_to
							       : &judged->runnable_to;

	if (!judged_to || *judged_to > span.from)
		return;
	wait.group = wf_group_of(evidence, wait.thread, wait.as.name);
	wait.doing = judge->gists.links.by_state[span.whole.value].doing;
	if (wf_host_has_patterns(evidence->host))
		wait.matches =
			wait.as.matches |
			wf_host_slice_matches(evidence->host,
					      &(struct wf_slice){ wait.state->doing, wait.thread,
								  .name = wait.as.name });
	(wait.state->kind == WF_BLOCKED ? judge_blocked : judge_runnable)(judge, &wait);
	*judged_to = WF_MAX(*judged_to, wait.span.to);
}

/* Its own waits are judged only if the user asks for its threads. */
static void set_recorder_apart(struct wf_judge *judge)
{
	const struct wf_evidence *evidence = judge->evidence;

	for (uint32_t id = 0; id < evidence->store->histories.count; id++) {
		const struct wf_thread *thread = wf_traced_thread(evidence, id);

		if (!thread || !wf_is_recorders(evidence, thread))
			continue;
		if (wf_vec_slot(&judge->is_recorders, thread->name))
			judge->is_recorders.items[thread->name] = true;
		if (!wf_host_picks_threads(evidence->host) && wf_vec_slot(&judge->judged, id))
			judge->judged.items[id] = (struct wf_judged){ UINT64_MAX, UINT64_MAX };
	}
}

void wf_judge_waits(struct wf_judge *judge)
{
	struct wf_evidence *evidence = judge->evidence;
	WF_SCOPED(wf_shown_walk_free)
	struct wf_shown_walk walk = wf_shown_walk(&evidence->waits, evidence->store,
						  1 << WF_BLOCKED | 1 << WF_RUNNABLE);

	set_recorder_apart(judge);
	for (struct wf_shown_span span; wf_shown_next(&walk, &span);) {
		judge_span(judge, span, walk.done);
		wf_host_progress(evidence->host, WF_MIN(walk.done, evidence->waits.count),
				 evidence->waits.count);
	}
}

bool wf_judge_instant(struct wf_judge *judge, const struct wf_finding *finding,
		      const struct wf_specimen *wait, uint64_t time)
{
	struct wf_store *store = judge->evidence->store;
	const struct wf_cause *wanted = wf_cause_at(judge->evidence->diagnosis, finding->key.cause);
	uint32_t state = wf_store_span_at(store, wait->shown.thread, time).value;
	uint32_t gist = wf_store_state(store, state)->kind == WF_BLOCKED
				? wf_gist_of_instant(&judge->gists, state, time)
				: 0;

	if (!gist || wanted->kind == WF_CAUSE_DEADLOCK)
		return gist;

	struct wf_cause cause = cause_of(
		judge,
		&(struct wait){ .thread = store->histories.items[wait->shown.thread].thread,
				.group = finding->key.group,
				.doing = wait->doing },
		wf_gist_at(&judge->gists, gist));

	return memcmp(&cause, wanted, sizeof(cause)) == 0;
}

void wf_judge_free(struct wf_judge *judge)
{
	wf_vec_for_each(specimens, &judge->specimens)
		wf_vec_free(specimens);
	wf_vec_free(&judge->specimens);
	wf_table_free(&judge->tails.spreads);
	wf_gists_free(&judge->gists);
	wf_table_free(&judge->variants.table);
	wf_vec_for_each(excerpts, &judge->excerpts)
		wf_vec_free(&excerpts->list);
	wf_vec_free(&judge->excerpts);
	wf_holdings_free(&judge->holdings);
	wf_vec_free(&judge->parts);
	wf_vec_free(&judge->is_recorders);
	wf_vec_free(&judge->held_lead);
	wf_vec_free(&judge->judged);
}
