#include "waiters.h"
#include "libtrace/resources/traits.h"

#define MOST_VAIN_LOOKS 2
#define SWEEP_INTERVAL (5 * WF_SECOND)
#define PRESSING (1U << 31)
#define KINDS                                                                        \
	(WF_TRAIT_FILE_LOCK | WF_TRAIT_FILE_FAULT | WF_TRAIT_FUTEX | WF_TRAIT_POLL | \
	 WF_TRAIT_TCP | WF_TRAIT_UDP | WF_TRAIT_UNIX)

static void note_out(struct wf_waiters *waiters, struct wf_waiter *waiter, uint64_t time)
{
	waiter->since = WF_MAX(waiter->since, time);
	waiter->is_unseen = false;
	if (waiter->ran > waiter->looked)
		waiter->put_off_until = 0;
	if (!waiter->is_listed && waiter->since > waiter->ran)
		waiter->is_listed = wf_vec_push(&waiters->listed, waiter->key);
}

void wf_waiters_peek_out(struct wf_waiters *waiters, int32_t tid, int32_t pid, uint64_t time)
{
	struct wf_waiter *waiter = wf_table_put(&waiters->rows, &tid);

	if (!waiter)
		return;
	waiter->pid = pid;
	if (waiter->vain_looks < MOST_VAIN_LOOKS)
		note_out(waiters, waiter, time);
}

void wf_waiters_peek_in(struct wf_waiters *waiters, int32_t tid, uint64_t time)
{
	struct wf_waiter *waiter = wf_table_get(&waiters->rows, &tid);

	if (waiter)
		waiter->ran = WF_MAX(waiter->ran, time);
}

/* A thread that has such waits gets looks again, unless a look at just this one was in vain. */
static void note_length(struct wf_waiters *waiters, struct wf_waiter *waiter)
{
	bool was_looked_at = waiter->looked >= waiter->drained_since;

	if (!(waiter->traits & PRESSING) || (waiter->vain_looks && was_looked_at) ||
	    waiter->is_beyond_looks)
		return;
	if (wf_pace_note_wait(&waiters->pace, &waiter->history, waiter->traits & KINDS,
			      waiter->drained_since, waiter->drained_ran))
		waiter->vain_looks = 0;
}

void wf_waiters_out(struct wf_waiters *waiters, int32_t tid, uint64_t time, uint32_t traits,
		    bool is_pressing)
{
	struct wf_waiter *waiter = wf_table_put(&waiters->rows, &tid);

	if (!waiter || time < waiter->drained_since)
		return;
	waiter->drained_since = time;
	waiter->traits = traits | (is_pressing ? PRESSING : 0);
	if (waiter->drained_ran > time)
		note_length(waiters, waiter);
	/* The stack can help a look that has failed without it. */
	if (waiter->vain_looks && time >= waiter->since)
		waiter->looked = 0;
	note_out(waiters, waiter, time);
}

void wf_waiters_found_asleep(struct wf_waiters *waiters, int32_t tid, uint64_t time,
			     uint32_t traits)
{
	struct wf_waiter *waiter;

	wf_waiters_out(waiters, tid, time, traits, false);
	if ((waiter = wf_table_get(&waiters->rows, &tid)))
		waiter->is_unseen = waiter->since == time;
}

void wf_waiters_put_off(struct wf_waiters *waiters, struct wf_waiter *waiter, uint64_t until)
{
	note_out(waiters, waiter, waiter->since);
	waiter->put_off_until = until;
}

void wf_waiters_in(struct wf_waiters *waiters, struct wf_waiter *waiter, uint64_t time)
{
	bool ends_wait =
		waiter->drained_ran <= waiter->drained_since && time > waiter->drained_since;

	waiter->ran = WF_MAX(waiter->ran, time);
	waiter->drained_ran = WF_MAX(waiter->drained_ran, time);
	if (ends_wait)
		note_length(waiters, waiter);
}

size_t wf_waiters_take_due(struct wf_waiters *waiters, uint64_t time, int32_t *tids, size_t most)
{
	size_t kept = 0, count = 0;

	wf_vec_for_each(tid, &waiters->listed) {
		struct wf_waiter *waiter = wf_table_get(&waiters->rows, tid);
		bool needs_look = waiter->since > waiter->ran &&
				  WF_MAX(waiter->since, waiter->put_off_until) > waiter->looked;

		waiter->is_listed =
			needs_look &&
			(WF_MAX(waiter->since, waiter->put_off_until) > time || count == most);
		if (waiter->is_listed)
			waiters->listed.items[kept++] = *tid;
		else if (needs_look)
			tids[count++] = *tid;
	}
	waiters->listed.count = kept;
	return count;
}

void wf_waiter_is_known(struct wf_waiter *waiter)
{
	waiter->traits &= ~PRESSING;
	waiter->looked = WF_MAX(waiter->looked, waiter->drained_since);
}

/* A failure in spite of the stack, as with a poll of many descriptors, ends the frequent looks. */
void wf_waiter_note_look(struct wf_waiter *waiter, uint64_t time, bool was_asleep, bool has_helped)
{
	waiter->looked = time;
	if (has_helped) {
		waiter->vain_looks = 0;
		waiter->is_beyond_looks = false;
	} else if (was_asleep && wf_waiter_has_stack(waiter)) {
		waiter->vain_looks = MOST_VAIN_LOOKS;
		waiter->is_beyond_looks = true;
	} else if (was_asleep && waiter->vain_looks < MOST_VAIN_LOOKS) {
		waiter->vain_looks++;
	}
}

void wf_waiters_sweep(struct wf_waiters *waiters, uint64_t now)
{
	struct wf_waiters old = *waiters;

	if (now - waiters->last_sweep < SWEEP_INTERVAL)
		return;
	memset(&waiters->rows, 0, sizeof(waiters->rows));
	wf_vec_for_each(waiter, &old.rows) {
		struct wf_waiter *kept =
			waiter->is_listed || WF_MAX(waiter->since, waiter->ran) > old.last_sweep
				? wf_table_put(&waiters->rows, &waiter->key)
				: NULL;

		wf_wait_history_fade(&waiter->history);
		if (kept)
			*kept = *waiter;
		else if (waiter->is_listed)
			waiters->listed.count = 0;
	}
	wf_table_free(&old.rows);
	waiters->last_sweep = now;
}

void wf_waiters_free(struct wf_waiters *waiters)
{
	wf_table_free(&waiters->rows);
	wf_vec_free(&waiters->listed);
}
