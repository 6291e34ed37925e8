/* docs/why.md has these rules as a table. */
#include "stances.h"

struct wait {
	const struct wf_stances *stances;
	struct wf_evidence *evidence;
	const struct wf_thread *thread;
	struct wf_stretch span;
	const struct wf_state *state;
	const struct wf_site *site;
};

static const struct wf_habit *habit_of(const struct wait *wait)
{
	return wf_habit_of(&wait->stances->habits,
			   wf_usage_of(&wait->evidence->sites, wait->thread->id, wait->span.value));
}

/* A bystander that was asleep all along is not waiting for anything that the user is. */
static bool is_forgotten(const struct wait *wait)
{
	return !wait->state->hop && wait->site->is_from_before && !wait->thread->target;
}

/* A shell reads what its child prints, and a thread waits for the one that it started to end. */
static bool waits_for_child(const struct wait *wait, const struct wf_hop *hop)
{
	uint32_t waker = hop->key.thread;

	if (wait->site->words.purpose == WF_FOR_CHILD)
		return true;
	return waker < wait->stances->threads &&
	       wf_descends(wait->stances->families, waker, wait->thread->id) &&
	       !habit_of(wait)->asks && !habit_of(wait)->asks_nearest &&
	       (hop->thread->leader != wait->thread->leader ||
		wf_store_is_ending(wait->evidence->store, waker, wait->span.end));
}

/* It waits once at a barrier, for most of its life, and not for one of its own kind. */
static bool is_parked(const struct wait *wait)
{
	const struct wf_evidence *evidence = wait->evidence;
	const struct wf_hop *hop = wf_state_hop(evidence->store, wait->state);

	if (!(wait->site->flags & WF_RULE_MAY_PARK) ||
	    wait->thread == wf_host_summary(evidence->host)->target ||
	    wait->span.end - wait->span.start <=
		    evidence->threads.items[wait->thread->id].lifetime / 2)
		return false;
	return !wf_is_user_hop(hop)
		       ? !wait->stances->hangs.is_target_stuck
		       : wf_host_pool(evidence->host, hop->name) !=
					 wf_host_pool(evidence->host, wait->thread->name) ||
				 hop->thread == wait->thread->leader;
}

/* Some kernel threads sleep uninterruptibly between their jobs. */
static bool is_kernels_work(const struct wait *wait)
{
	return (wait->state->flags & WF_STATE_UNINTERRUPTIBLE) &&
	       !wf_timed_out(&wait->evidence->sites, wait->state) &&
	       (wait->site->is_disk || !wait->site->is_from_before);
}

static enum wf_stance without_waker(const struct wait *wait)
{
	const struct wf_hangs *hangs = &wait->stances->hangs;

	if (!wf_hang_at(hangs, wait->thread->id, wait->span.start))
		return wf_habit_holds(habit_of(wait)) ? WF_IS_HELD : WF_IS_IDLE;
	return hangs->is_target_stuck &&
			       wait->thread == wf_host_summary(wait->evidence->host)->target
		       ? WF_IS_HELD
		       : WF_IS_IDLE;
}

enum wf_stance wf_stance_of(const struct wf_stances *stances, const struct wf_thread *thread,
			    struct wf_stretch span)
{
	struct wf_evidence *evidence = stances->habits.evidence;
	struct wf_sites *sites = &evidence->sites;
	const struct wait wait = { stances,
				   evidence,
				   thread,
				   span,
				   wf_store_state(evidence->store, span.value),
				   &wf_site_of(sites, span.value)->site };
	const struct wf_hop *hop = wf_state_hop(evidence->store, wait.state);
	enum wf_purpose purpose = wait.site->words.purpose;

	if (thread->kernel)
		return is_kernels_work(&wait) ? WF_IS_HELD : WF_IS_IDLE;
	if (wf_purpose_holds(purpose))
		return (wait.site->is_guess && wf_timed_out(sites, wait.state)) ||
				       (purpose == WF_FOR_RESULT &&
					(is_forgotten(&wait) || is_parked(&wait)))
			       ? WF_IS_IDLE
			       : WF_IS_HELD;
	if (purpose == WF_FOR_WORK || purpose == WF_FOR_CALLER || wf_timed_out(sites, wait.state))
		return WF_IS_IDLE;

	enum wf_connection_end end = wf_end_of(sites, thread->id, span.value);

	if (end)
		return end == WF_END_ASKS && !is_forgotten(&wait) ? WF_IS_HELD : WF_IS_IDLE;
	if (wf_is_user_hop(hop) && waits_for_child(&wait, hop))
		return wf_is_in_scope(evidence, hop->key.thread) ? WF_IS_PASSED_ON : WF_IS_HELD;
	if (purpose > WF_FOR_DATA)
		return WF_IS_IDLE;
	if (!hop)
		return without_waker(&wait);
	return wf_habit_holds(habit_of(&wait)) ? WF_IS_HELD : WF_IS_IDLE;
}

void wf_stances_free(struct wf_stances *stances)
{
	wf_habits_free(&stances->habits);
	wf_vec_free(&stances->hangs.by_thread);
	free(stances->families);
}
