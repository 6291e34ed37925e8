#include "hangs.h"
#include "wording.h"

/* A wait that the trace's end cuts is a hang if it is this long, or half of its thread's life. */
#define SHORTEST_HANG WF_SECOND
#define MOST_MEMBERS_NAMED 4

/* The threads of one process that are stuck at locks; or those of any at file locks. */
struct knot {
	uint32_t key; /* the process's leader, or 0 */
	uint32_t first_state;
	bool has_many_locks, has_own_words;
	/* Another thread has long been at one thing, and may hold the lock. */
	bool has_lasting_holder;
	bool has_active_thread;
	WF_VEC(uint32_t) members;
};

struct search {
	struct wf_hangs *hangs;
	struct wf_evidence *evidence;
	WF_TABLE(struct knot) knots;
};

/* Its last waits, as far back as they are at one spot and have no waker. */
static struct wf_hang last_waits(struct wf_evidence *evidence, uint32_t thread, uint64_t *length)
{
	struct wf_store *store = evidence->store;
	struct wf_stretch span = { .start = wf_track_end(&store->histories.items[thread].states) };
	struct wf_hang hang = { 0 };

	while (span.start) {
		span = wf_store_span_at(store, thread, span.start - 1);

		const struct wf_state *state = wf_store_state(store, span.value);

		if (state->kind != WF_BLOCKED ||
		    (state->hop && (state->flags & WF_STATE_UNINTERRUPTIBLE)))
			continue;
		if (state->hop ||
		    (hang.state && wf_site_of(&evidence->sites, span.value)->spot !=
					   wf_site_of(&evidence->sites, hang.state)->spot))
			break;
		hang = (struct wf_hang){ span.start, .state = hang.state ?: span.value };
		*length += span.end - span.start;
	}
	return hang;
}

static struct wf_hang hang_of(struct wf_evidence *evidence, const struct wf_thread *thread)
{
	uint64_t length = 0, lifetime = evidence->threads.items[thread->id].lifetime;
	struct wf_hang hang = last_waits(evidence, thread->id, &length);

	/* Under contention, some wait is always open. */
	return hang.state && length >= WF_MIN(SHORTEST_HANG, lifetime / 2) &&
			       length / 2 > wf_usage_of(&evidence->sites, thread->id, hang.state)
						    ->longest_ended
		       ? hang
		       : (struct wf_hang){ 0 };
}

static void tie(struct search *search, const struct wf_thread *thread, uint32_t state)
{
	struct wf_sites *sites = &search->evidence->sites;
	const struct wf_site_row *row = wf_site_of(sites, state);
	bool is_on_file = wf_starts_with(
		wf_trace_text(search->evidence->diagnosis->trace, row->key.resource), "[lock ");
	uint32_t key = is_on_file ? 0 : thread->leader->id;
	struct knot *knot = wf_table_put(&search->knots, &key);

	if (!knot || !wf_vec_push(&knot->members, thread->id))
		return;
	knot->first_state = knot->first_state ?: state;

	const struct wf_site_row *first = wf_site_of(sites, knot->first_state);

	if ((row->site.flags & WF_RULE_OWN_WORD) || !row->key.resource || !first->key.resource)
		knot->has_own_words = true;
	else
		knot->has_many_locks |= row->key.resource != first->key.resource;
}

static void note_bystander(struct search *search, const struct wf_thread *thread,
			   const struct wf_hang *hang)
{
	struct wf_evidence *evidence = search->evidence;
	struct knot *knot = wf_table_get(&search->knots, &thread->leader->id);

	if (!knot)
		return;

	uint64_t since = search->hangs->by_thread.items[knot->members.items[0]].since;
	struct wf_stretch span =
		wf_store_span_at(evidence->store, thread->id,
				 since + (evidence->to - WF_MIN(since, evidence->to)) / 2);
	const struct wf_state *state = wf_store_state(evidence->store, span.value);
	enum wf_purpose purpose = state->kind == WF_BLOCKED
					  ? wf_purpose_of(&evidence->sites, span.value)
					  : WF_FOR_KERNEL;

	if (state->kind >= WF_UNKNOWN || purpose == WF_FOR_WORK || purpose == WF_FOR_CHILD ||
	    purpose == WF_FOR_CALLER ||
	    (purpose <= WF_FOR_EVENTS &&
	     (hang->state || wf_site_of(&evidence->sites, span.value)->site.is_runtimes)))
		return;
	knot->has_active_thread = true;
	knot->has_lasting_holder |= hang->state || state->kind != WF_BLOCKED;
}

/*
 * No trace shows who owns a lock. One holder that is merely slow does not stop two locks, though.
 */
static bool is_deadlock(const struct knot *knot)
{
	if (knot->has_many_locks || !knot->key)
		return knot->has_many_locks;
	return knot->has_own_words && knot->members.count > 1 ? !knot->has_lasting_holder
							      : !knot->has_active_thread;
}

/* Its time is that of all threads of its members' groups. */
static wf_name join_groups(struct wf_diagnosis *diagnosis, struct wf_trace *trace,
			   const wf_name *groups, size_t count)
{
	struct wf_sentence name = { "" };
	struct wf_group_totals sum = { 0 };
	WF_VEC(wf_name) names = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct wf_group_totals *group = &diagnosis->groups.items[groups[i]];

		if (i < MOST_MEMBERS_NAMED)
			wf_append(&name, "%s%s",
				  !i		  ? ""
				  : i + 1 < count ? ", "
						  : " and ",
				  wf_trace_text(trace, groups[i]));
		else if (i == MOST_MEMBERS_NAMED)
			wf_append(&name, " and others");
		sum.ns += group->ns;
		sum.threads += group->threads;
		sum.is_pool |= group->is_pool;
		wf_vec_push(&names, wf_names_at(wf_names_of(diagnosis, group->names), 0));
	}
	sum.names =
		wf_pool_intern(&diagnosis->name_lists, names.items, names.count * sizeof(wf_name));
	wf_vec_free(&names);

	wf_name joint = wf_trace_name(trace, name.text);

	if (count > 1 && wf_vec_slot(&diagnosis->groups, joint))
		diagnosis->groups.items[joint] = sum;
	return count > 1 ? joint : groups[0];
}

struct group_row {
	wf_name key;
};

static void declare(struct search *search, const struct knot *knot)
{
	struct wf_evidence *evidence = search->evidence;
	struct wf_trace *trace = wf_host_trace(evidence->host);
	WF_TABLE(struct group_row) groups = { 0 };
	struct wf_sentence members = { "" };
	size_t named = 0;

	wf_vec_for_each(id, &knot->members) {
		const struct wf_thread *thread = wf_traced_thread(evidence, *id);
		const struct wf_site_row *row =
			wf_site_of(&evidence->sites, search->hangs->by_thread.items[*id].state);
		wf_name group = wf_group_of(evidence, thread, thread->name);
		struct wf_sentence member = { "" };

		wf_append(&member, "%s for %s", wf_trace_text(trace, group),
			  wf_lock_text(trace, &row->site.words, row->key.resource).text);
		if (!strstr(members.text, member.text) && named++ < MOST_MEMBERS_NAMED)
			wf_append(&members, "%s%s", named > 1 ? ", " : "", member.text);
		if (group < evidence->diagnosis->groups.count &&
		    evidence->diagnosis->groups.items[group].threads)
			wf_table_put(&groups, &group);
	}

	wf_name joint = groups.count ? join_groups(evidence->diagnosis, trace, &groups.items->key,
						   groups.count)
				     : 0;

	wf_vec_for_each(id, &knot->members) {
		search->hangs->by_thread.items[*id].deadlock = joint;
		search->hangs->by_thread.items[*id].members = wf_trace_name(trace, members.text);
	}
	wf_table_free(&groups);
}

/* It listens to the outside, or has a finding of its own. */
static bool explains_quiet(struct wf_evidence *evidence, uint32_t thread, uint32_t state)
{
	enum wf_purpose purpose = wf_purpose_of(&evidence->sites, state);

	return purpose == WF_FOR_EVENTS || purpose == WF_FOR_CALLER || purpose == WF_FOR_TIME ||
	       (wf_purpose_holds(purpose) &&
		!(wf_site_of(&evidence->sites, state)->site.flags & WF_RULE_MAY_PARK)) ||
	       wf_end_of(&evidence->sites, thread, state);
}

static bool is_target_stuck(const struct wf_hangs *hangs, struct wf_evidence *evidence)
{
	uint64_t quiet_from = evidence->from, quiet_to = 0;

	for (uint32_t id = 0; id < hangs->by_thread.count; id++) {
		const struct wf_thread *thread = wf_traced_thread(evidence, id);
		const struct wf_hang *hang = &hangs->by_thread.items[id];
		uint64_t end = wf_track_end(&evidence->store->histories.items[id].states);

		if (!thread || !thread->target)
			continue;
		if (hang->state && explains_quiet(evidence, id, hang->state))
			return false;
		quiet_from = WF_MAX(quiet_from, hang->state ? hang->since : end);
		quiet_to = WF_MAX(quiet_to, end);
	}
	return quiet_to > quiet_from &&
	       quiet_to - quiet_from >= WF_MIN(SHORTEST_HANG, (evidence->to - evidence->from) / 2);
}

/*
 * Python's locks look like its conditions. If nothing in the target can wake them, it is all one.
 */
static bool is_tied(const struct search *search, uint32_t id)
{
	const struct wf_hang *hang = &search->hangs->by_thread.items[id];
	const struct wf_site *site =
		hang->state ? &wf_site_of(&search->evidence->sites, hang->state)->site : NULL;

	return site &&
	       (site->words.purpose == WF_FOR_LOCK ||
		(search->hangs->is_target_stuck && wf_traced_thread(search->evidence, id)->target &&
		 site->words.purpose == WF_FOR_ANYTHING && site->words.noun && !site->is_runtimes &&
		 !(site->hints & WF_MEANS_WORK)));
}

void wf_find_hangs(struct wf_hangs *hangs, struct wf_evidence *evidence)
{
	struct search search = { hangs, .evidence = evidence };
	size_t count = WF_MIN(evidence->threads.count, evidence->store->histories.count);

	for (uint32_t id = 0; id < count && wf_vec_slot(&hangs->by_thread, id); id++)
		if (wf_traced_thread(evidence, id))
			hangs->by_thread.items[id] =
				hang_of(evidence, wf_traced_thread(evidence, id));
	hangs->is_target_stuck = is_target_stuck(hangs, evidence);
	for (uint32_t id = 0; id < hangs->by_thread.count; id++)
		if (is_tied(&search, id))
			tie(&search, wf_traced_thread(evidence, id),
			    hangs->by_thread.items[id].state);
	for (uint32_t id = 0; search.knots.count && id < hangs->by_thread.count; id++)
		if (wf_traced_thread(evidence, id) && !is_tied(&search, id))
			note_bystander(&search, wf_traced_thread(evidence, id),
				       &hangs->by_thread.items[id]);
	wf_vec_for_each(knot, &search.knots) {
		if (is_deadlock(knot))
			declare(&search, knot);
		wf_vec_free(&knot->members);
	}
	wf_table_free(&search.knots);
}
