/* Reads a cause off each wait's chains, and tells waits for work from those that hold work up. */
#include "causes.h"
#include "gists.h"
#include "habits.h"

/* Threads that wake each other at least this evenly are working together. */
#define MUTUAL_RATIO 4
/* Past this many findings, a small new one does not name its threads, and so joins others. */
#define MANY_FINDINGS 10000
#define MOST_VERDICTS 200000

/* What a gist says about one group of waiters. */
struct verdict {
	struct verdict_key {
		wf_name group;
		uint32_t gist;
	} key;
	struct wf_cause cause;
	wf_name first_other;	/* the nearest waker that is in another group */
	bool first_other_waits; /* it was itself in an interruptible wait */
	bool is_one_sided;	/* the chain ends at rest, and the waiter seldom wakes that waker */
};

struct judge {
	struct wf_evidence *evidence;
	struct wf_habits habits;
	struct wf_gists gists;
	struct wf_holdings holdings;
	WF_TABLE(struct verdict) verdicts;
	int32_t recorder; /* the process whose threads only wait for each other; or 0 */
	bool left_out_names, estimated;
};

/* A shown span, blocked or runnable. */
struct wait {
	struct wf_shown_span span;
	const struct wf_thread *thread;
	const struct wf_state *state;
	struct wf_shown_as as;
	wf_name group;
	unsigned int matches;
	struct wf_contribution given;
	uint32_t main_cause; /* 0 if that is tracing */
	uint64_t main_cause_ns;
	struct wf_labels main_labels;
};

/* A thread that waits for its own requests is behind nobody. */
static struct wf_cause with_disk_user(struct wf_cause cause, const struct wf_gist *gist,
				      wf_name waiter)
{
	if (cause.kind == WF_CAUSE_CALL && gist->disk && gist->disk_user != waiter) {
		cause.holder = gist->disk_user;
		cause.stall = gist->disk;
		cause.is_disk = true;
	}
	return cause;
}

static struct wf_cause cause_of(const struct judge *judge, wf_name group,
				const struct wf_gist *gist)
{
	struct wf_diagnosis *diagnosis = judge->evidence->diagnosis;
	struct wf_cause cause = wf_doing_at(&judge->gists, gist->last)->cause;
	struct wf_names names = wf_cause_via(diagnosis, &(struct wf_cause){ .via = gist->via });
	wf_name via[WF_MOST_NAMES_IN_A_CAUSE], last = 0;
	size_t count = 0;

	for (size_t i = 0; i < names.count; i++) {
		last = wf_names_at(names, i);
		if (last != group || i + 1 == names.count || gist->left_out)
			via[count++] = last;
	}
	if (cause.kind == WF_CAUSE_RUNNABLE && last < judge->habits.main_holders.count)
		cause.holder = judge->habits.main_holders.items[last];
	cause.via = count ? wf_pool_intern(&diagnosis->name_lists, via, count * sizeof(*via)) : 0;
	cause.left_out = gist->left_out;
	return with_disk_user(cause, gist, last);
}

/* For a gist that has user threads. It holds until the next call. NULL without memory. */
static struct verdict *verdict_on(struct judge *judge, wf_name group, uint32_t gist_id)
{
	if (judge->verdicts.count > MOST_VERDICTS)
		wf_table_free(&judge->verdicts);

	struct verdict_key key = { group, gist_id };
	size_t known = judge->verdicts.count;
	struct verdict *verdict = wf_table_put(&judge->verdicts, &key);

	if (!verdict || judge->verdicts.count == known)
		return verdict;

	const struct wf_gist *gist = wf_gist_at(&judge->gists, gist_id);
	const struct wf_name_pairs *wakings = &judge->habits.wakings;
	size_t other = gist->nearest[0] == group;

	verdict->cause = cause_of(judge, group, gist);
	verdict->first_other = gist->nearest[other];
	verdict->first_other_waits = gist->waits[other];
	verdict->is_one_sided =
		wf_doing_at(&judge->gists, gist->last)->rests &&
		wf_name_pairs_sum(wakings, group, verdict->first_other) * MUTUAL_RATIO <
			wf_name_pairs_sum(wakings, verdict->first_other, group);
	return verdict;
}

/* A blocked span, and the rest of its wait. */
static uint64_t whole_length(const struct judge *judge, const struct wait *wait)
{
	struct wf_store *store = judge->evidence->store;
	struct wf_stretch next = wait->span.whole;

	do
		next = wf_store_span_at(store, wait->span.thread, next.end);
	while (wf_store_state(store, next.value)->flags &
	       (WF_STATE_AFTER_BLOCK | WF_STATE_GOES_ON));
	return next.start - wait->span.whole.start;
}

/*
 * docs/why.md has these rules as a table. A wait is held or idle as a whole, or a large pool's
 * crumbs could outweigh the real cause.
 */
static bool is_idle(struct judge *judge, const struct wait *wait, uint64_t length)
{
	const struct wf_evidence *evidence = judge->evidence;
	const struct wf_blocking_call *call = &wf_evidence_call(evidence, wait->state)->call;
	uint32_t hop = wait->state->hop;
	uint64_t idle_ns = 0;

	if (!call->interruptible)
		return false;
	if (call->sleep || wait->thread->kernel || wait->thread->pid == judge->recorder ||
	    (hop < evidence->is_timer.count && evidence->is_timer.items[hop]))
		return true;
	if (wait->thread == wf_host_summary(evidence->host)->target || (call->child && hop))
		return false;
	if (!hop)
		return true;

	bool is_parked = length > evidence->threads.items[wait->thread->id].lifetime / 2;

	wf_vec_for_each(share, &judge->gists.shares) {
		const struct wf_gist *gist = wf_gist_at(&judge->gists, share->line);
		const struct verdict *verdict =
			gist->last && !gist->tracing ? verdict_on(judge, wait->group, share->line)
						     : NULL;

		if (verdict && verdict->first_other &&
		    ((is_parked && verdict->first_other_waits) || verdict->is_one_sided))
			idle_ns += share->ns;
	}
	return idle_ns > (wait->span.to - wait->span.from) / 2;
}

static uint32_t find_cause(struct judge *judge, struct wf_cause cause, struct wf_finding_key key,
			   uint64_t ns)
{
	struct wf_diagnosis *diagnosis = judge->evidence->diagnosis;

	if (diagnosis->findings.count > MANY_FINDINGS &&
	    ns < judge->evidence->waits.ns / MANY_FINDINGS && (cause.via || cause.holder)) {
		const struct wf_cause_row *known = wf_table_get(&diagnosis->causes, &cause);

		key.cause = wf_table_id(&diagnosis->causes, known);
		if (wf_table_get(&diagnosis->findings, &key))
			return key.cause;
		cause.left_out = WF_LEAVES_OUT_ALL;
		cause.via = cause.holder = 0;
		cause.stall = cause.kind == WF_CAUSE_THROTTLED ? cause.stall : 0;
	}
	judge->left_out_names |= cause.left_out == WF_LEAVES_OUT_ALL;
	return wf_diagnosis_cause(diagnosis, &cause);
}

static void give(struct judge *judge, struct wait *wait, enum wf_finding_class class,
		 const struct wf_cause *cause, uint64_t ns)
{
	struct wf_finding_key key = { class, wait->group, 0 };
	struct wf_contribution given = wait->given;

	key.cause = find_cause(judge, *cause, key, ns);
	given.ns = ns;
	/* A disk does not say how it shares its time. */
	given.estimated |= cause->kind == WF_CAUSE_CALL && cause->holder;
	wf_diagnosis_add(judge->evidence->diagnosis, key, &given);
	if (ns > wait->main_cause_ns) {
		wait->main_cause_ns = ns;
		wait->main_labels = wait->given.labels;
		wait->main_cause = class == WF_FINDING_TRACING ? 0 : key.cause;
	}
}

static void rank(const struct judge *judge, const struct wait *wait, uint64_t length)
{
	uint64_t start = wait->span.whole.start - wf_host_summary(judge->evidence->host)->start;

	wf_diagnosis_rank(judge->evidence->diagnosis,
			  (struct wf_long_wait){ start, length, wait->as.name, wait->group,
						 wait->thread->tid, wait->main_cause,
						 wait->as.outside_target, wait->main_labels });
}

static void judge_blocked(struct judge *judge, struct wait *wait)
{
	struct wf_gists *gists = &judge->gists;
	struct wf_stretch whole = wait->span.whole;
	const struct wf_doing *own = wf_doing_at(gists, gists->links.by_state[whole.value].doing);
	uint64_t length = whole_length(judge, wait);

	wf_gists_divide(gists, whole.value, wait->span.from, wait->span.to);
	judge->estimated |= gists->estimated;
	wait->given.site = own->cause.call;
	wait->given.estimated = gists->estimated || (wait->state->flags & WF_STATE_ESTIMATED);

	enum wf_finding_class class =
		is_idle(judge, wait, length) ? WF_FINDING_IDLE : WF_FINDING_HELD;

	wf_vec_for_each(share, &gists->shares) {
		const struct wf_gist *gist = wf_gist_at(gists, share->line);
		const struct verdict *verdict = NULL;

		if (!wf_host_keeps_matches(judge->evidence->host, wait->matches | gist->matches))
			continue;

		const struct wf_doing *last = gist->last ? wf_doing_at(gists, gist->last) : NULL;
		const struct wf_state *state = wait->state;
		struct wf_cause own_cause = with_disk_user(own->cause, gist, wait->group);

		wait->given.labels = (struct wf_labels){ { state->resource, state->stall,
							   last ? last->resource : state->resource,
							   last ? last->stall : state->stall } };
		if (own->tracing || gist->tracing)
			give(judge, wait, WF_FINDING_TRACING,
			     &(struct wf_cause){ .kind = WF_CAUSE_TRACING }, share->ns);
		else if (!gist->last)
			give(judge, wait, class, &own_cause, share->ns);
		else if ((verdict = verdict_on(judge, wait->group, share->line)))
			give(judge, wait, class, &verdict->cause, share->ns);
	}
	if (class == WF_FINDING_HELD && whole.end - whole.start >= length / 2)
		rank(judge, wait, length);
}

static void blame_holders(struct judge *judge, struct wait *wait)
{
	wf_find_holdings(judge->evidence, wait->state->cpu, wait->span.from, wait->span.to,
			 &judge->holdings);
	judge->estimated |= wait->given.estimated = judge->holdings.estimated;
	wf_vec_for_each(part, &judge->holdings.parts)
		give(judge, wait, WF_FINDING_HELD,
		     &(struct wf_cause){ .kind = part->idle ? WF_CAUSE_IDLE_CPU : WF_CAUSE_BUSY_CPU,
					 .holder = part->group },
		     part->ns);
}

static void judge_runnable(struct judge *judge, struct wait *wait)
{
	struct wf_stretch whole = wait->span.whole, blocked = { 0 };
	wf_name throttle = wait->state->stall;

	if (!wf_host_keeps_matches(judge->evidence->host, wait->matches))
		return;
	wait->given.labels =
		(struct wf_labels){ { [WF_OWN_STALL] = throttle, [WF_END_STALL] = throttle } };
	if (throttle)
		give(judge, wait, WF_FINDING_HELD,
		     &(struct wf_cause){ WF_CAUSE_THROTTLED, .stall = throttle },
		     wait->span.to - wait->span.from);
	else
		blame_holders(judge, wait);
	if (wait->state->flags & WF_STATE_AFTER_BLOCK)
		blocked = wf_store_span_at(judge->evidence->store, wait->span.thread,
					   whole.start - 1);
	if (whole.end - whole.start > blocked.end - blocked.start)
		rank(judge, wait, whole.end - whole.start);
}

static void judge_span(struct judge *judge, struct wf_shown_span span, uint64_t number)
{
	const struct wf_evidence *evidence = judge->evidence;
	struct wait wait = { span, evidence->store->histories.items[span.thread].thread,
			     wf_store_state(evidence->store, span.whole.value),
			     .as = (union wf_shown_tag){ .number = span.tag }.as };

	wait.group = wf_host_pool(evidence->host, wait.as.name);
	wait.given = (struct wf_contribution){ .wait = number,
					       .outside_target = wait.as.outside_target };
	wait.matches = wait.as.matches |
		       wf_host_slice_matches(evidence->host,
					     &(struct wf_slice){ wait.state->doing, wait.thread,
								 .name = wait.as.name });
	(wait.state->kind == WF_BLOCKED ? judge_blocked : judge_runnable)(judge, &wait);
}

static void free_judge(struct judge *judge)
{
	wf_habits_free(&judge->habits);
	wf_gists_free(&judge->gists);
	wf_holdings_free(&judge->holdings);
	wf_table_free(&judge->verdicts);
}

struct wf_error *wf_find_causes(struct wf_evidence *evidence, struct wf_detours *detours)
{
	struct wf_notes *warnings = wf_host_warnings(evidence->host);
	WF_SCOPED(free_judge)
	struct judge judge = { evidence, wf_learn_habits(evidence), .gists.evidence = evidence };

	judge.recorder = (int32_t)wf_trace_number(wf_host_trace(evidence->host), "recorder_pid");
	wf_gists_start(&judge.gists);
	WF_TRY(wf_memory_check());
	wf_detours_swap(evidence->store, detours);

	WF_SCOPED(wf_shown_walk_free)
	struct wf_shown_walk walk = wf_shown_walk(&evidence->waits, evidence->store,
						  1 << WF_BLOCKED | 1 << WF_RUNNABLE);

	for (struct wf_shown_span span; wf_shown_next(&walk, &span);) {
		judge_span(&judge, span, walk.done);
		wf_host_progress(evidence->host, walk.done, evidence->waits.count);
	}
	wf_detours_swap(evidence->store, detours);
	if (judge.estimated)
		wf_notes_add(warnings,
			     "there is too much contention to follow every wait in full, so "
			     "findings that say so are estimated from instants");
	if (judge.left_out_names)
		wf_notes_add(warnings, "the causes are too many to keep apart, so some say 'other "
				       "threads'; --comm or --tid narrows them");
	return NULL;
}
