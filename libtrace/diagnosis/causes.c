/* Reads a cause off each line of a chain, and tells waits for work from those that hold work up. */
#include "evidence.h"
#include "libtrace/chains/divide.h"

/* Threads that wake each other at least this evenly are working together. */
#define MUTUAL_RATIO 4

/* What a line of a chain says about one waiter. */
struct verdict {
	wf_name waiter;
	uint32_t cause;
	wf_name first_other;	/* the nearest waker that has another name */
	bool first_other_waits; /* it was itself in an interruptible wait */
	bool root_rests;	/* the last thread was sleeping by choice, or parked */
	bool tracing;		/* a thread on the line was held up by a tracer */
};

struct judge {
	const struct wf_evidence *evidence;
	struct wf_chains chains;
	struct wf_chain_shares shares;
	WF_VEC(wf_name) main_holders;	 /* by name: who kept it off a CPU most */
	WF_VEC(struct verdict) verdicts; /* by line */
};

/* The user threads on a line, the last one first. */
struct steps {
	const struct wf_chain_line *items[WF_MAX_CHAIN_DEPTH + 1];
	size_t count;
};

static const struct wf_call_habits *call_of(const struct judge *judge, wf_path path)
{
	return wf_table_get(&judge->evidence->calls, &path);
}

static struct wf_cause cause_in_call(const struct wf_call_habits *row)
{
	return (struct wf_cause){ .kind = WF_CAUSE_CALL,
				  .call = row->call.name,
				  .is_disk = row->call.disk,
				  .lacks_waker = row->no_waker && !row->call.sleep };
}

static struct wf_cause cause_at_end(const struct judge *judge, wf_name waker, wf_path doing)
{
	const struct wf_call_habits *call = call_of(judge, doing);
	const struct wf_store *store = judge->chains.store;

	if (call)
		return cause_in_call(call);
	if (doing != store->runqueue)
		return (struct wf_cause){ .kind = doing == store->running ? WF_CAUSE_RUNNING
									  : WF_CAUSE_UNKNOWN };
	return (struct wf_cause){ .kind = WF_CAUSE_RUNNABLE,
				  .holder = waker < judge->main_holders.count
						    ? judge->main_holders.items[waker]
						    : 0 };
}

/* Kernel threads and interrupts only finish a user thread's call, so the line counts up to them. */
static void find_user_steps(const struct judge *judge, uint32_t line, struct steps *steps)
{
	steps->count = 0;
	for (const struct wf_chain_line *step = wf_chains_line(&judge->chains, line);
	     step->key.before; step = wf_chains_line(&judge->chains, step->key.before)) {
		const struct wf_hop *hop =
			step->cut ? NULL : wf_store_hop_with(judge->chains.store, step->key.hop);

		if (hop && (!hop->thread || hop->thread->kernel || hop->thread->idle))
			steps->count = 0;
		else if (hop && step->key.doing && steps->count < WF_COUNT(steps->items))
			steps->items[steps->count++] = step;
	}
}

static wf_name waker_of(const struct judge *judge, const struct wf_chain_line *step)
{
	return wf_store_hop_with(judge->chains.store, step->key.hop)->name;
}

static bool comes_again(const struct judge *judge, const struct steps *steps, size_t before,
			wf_name name)
{
	for (size_t i = 0; i < before; i++)
		if (waker_of(judge, steps->items[i]) == name)
			return true;
	return false;
}

static bool is_resting(const struct wf_call_habits *call)
{
	return call && call->call.interruptible &&
	       (call->call.sleep || call->no_waker || call->times_out);
}

static bool passes_tracing(const struct judge *judge, uint32_t line)
{
	for (; line; line = wf_chains_line(&judge->chains, line)->key.before) {
		const struct wf_call_habits *row =
			call_of(judge, wf_chains_line(&judge->chains, line)->key.doing);

		if (row && row->call.tracing)
			return true;
	}
	return false;
}

static struct wf_cause follow_steps(const struct judge *judge, const struct steps *steps,
				    struct verdict *verdict)
{
	const struct wf_chain_line *last = steps->items[0];
	struct wf_cause cause = cause_at_end(judge, waker_of(judge, last), last->key.doing);
	wf_name via[WF_COUNT(steps->items)];
	size_t named = 0;

	for (size_t i = steps->count; i-- > 0;) {
		wf_name name = waker_of(judge, steps->items[i]);

		if (name != verdict->waiter && !verdict->first_other) {
			const struct wf_call_habits *call =
				call_of(judge, steps->items[i]->key.doing);

			verdict->first_other = name;
			verdict->first_other_waits = call && call->call.interruptible;
		}
		/* Threads of one name that hand a lock around are named once, where they last
		 * appear. */
		if ((name != verdict->waiter || !i) && !comes_again(judge, steps, i, name))
			via[named++] = name;
	}
	verdict->root_rests = is_resting(call_of(judge, last->key.doing));
	cause.via =
		wf_pool_intern(&judge->evidence->diagnosis->name_lists, via, named * sizeof(*via));
	return cause;
}

static const struct verdict *verdict_on(struct judge *judge, uint32_t line,
					const struct wf_shown_wait *wait)
{
	struct verdict *verdict = wf_vec_slot(&judge->verdicts, line);
	struct wf_cause cause = { .kind = WF_CAUSE_TRACING };
	struct steps steps;

	if (!verdict || verdict->waiter == wait->slice.name)
		return verdict;
	*verdict = (struct verdict){ .waiter = wait->slice.name,
				     .tracing = passes_tracing(judge, line) };
	if (!verdict->tracing) {
		find_user_steps(judge, line, &steps);
		cause = steps.count ? follow_steps(judge, &steps, verdict)
				    : cause_in_call(call_of(judge, wait->slice.path));
	}
	verdict->cause = wf_diagnosis_cause(judge->evidence->diagnosis, &cause);
	return verdict;
}

/* docs/why.md has these rules as a table. */
static bool is_idle(const struct judge *judge, const struct wf_shown_wait *wait,
		    const struct verdict *verdict)
{
	const struct wf_evidence *evidence = judge->evidence;
	const struct wf_blocking_call *call = &call_of(judge, wait->slice.path)->call;
	const struct wf_thread *thread = wait->slice.thread;

	if (!call->interruptible)
		return false;
	if (call->sleep || wait->timed_out || thread->kernel)
		return true;
	if (thread == wf_host_summary(evidence->host)->target || (call->child && wait->hop))
		return false;
	if (!wait->hop)
		return true;
	if (!verdict->first_other)
		return false;
	/* It was parked for most of its life by someone who was waiting too. */
	if (verdict->first_other_waits &&
	    wait->length > evidence->threads.items[thread->id].lifetime / 2)
		return true;

	uint64_t given =
		wf_name_pairs_sum(&evidence->wakings, verdict->waiter, verdict->first_other);
	uint64_t taken =
		wf_name_pairs_sum(&evidence->wakings, verdict->first_other, verdict->waiter);

	return verdict->root_rests && given * MUTUAL_RATIO < taken;
}

static void rank(const struct judge *judge, const struct wf_shown_wait *wait, uint32_t cause)
{
	uint64_t start = wait->start - wf_host_summary(judge->evidence->host)->start;

	wf_diagnosis_rank(judge->evidence->diagnosis,
			  (struct wf_long_wait){ start, wait->length, wait->slice.name,
						 wait->slice.thread->tid, cause,
						 wait->outside_target });
}

/* A wait is held or idle as a whole, or a large pool's crumbs could outweigh the real cause. */
static bool is_mostly_idle(struct judge *judge, const struct wf_shown_wait *wait)
{
	uint64_t idle_ns = 0;

	wf_vec_for_each(share, &judge->shares) {
		const struct verdict *verdict = verdict_on(judge, share->line, wait);

		idle_ns += verdict && is_idle(judge, wait, verdict) ? share->ns : 0;
	}
	return idle_ns > wait->slice.weight / 2;
}

static void judge_wait(struct judge *judge, const struct wf_shown_wait *wait)
{
	const struct wf_evidence *evidence = judge->evidence;
	struct wf_slice slice = wait->slice;
	struct wf_contribution given = { .wait = wait - evidence->waits.items + 1,
					 .site = call_of(judge, slice.path)->call.name,
					 .estimated = wait->estimated,
					 .outside_target = wait->outside_target };
	uint32_t main_cause = 0;
	uint64_t largest = 0;

	judge->shares.count = 0;
	wf_chains_divide(&judge->chains, slice.path, wait->hop, slice.start, slice.end,
			 &judge->shares);
	wf_chains_sum_shares(&judge->shares);

	enum wf_finding_class class =
		is_mostly_idle(judge, wait) ? WF_FINDING_IDLE : WF_FINDING_HELD;

	wf_vec_for_each(share, &judge->shares) {
		const struct verdict *verdict = verdict_on(judge, share->line, wait);

		slice.path = wf_chains_path(&judge->chains, share->line);
		if (!verdict || !wf_host_keeps_line(evidence->host, &slice))
			continue;
		given.ns = share->ns;
		wf_diagnosis_add(
			evidence->diagnosis,
			(struct wf_finding_key){ verdict->tracing ? WF_FINDING_TRACING : class,
						 slice.name, verdict->cause },
			&given);
		if (share->ns > largest) {
			largest = share->ns;
			main_cause = verdict->tracing ? 0 : verdict->cause;
		}
	}
	if (wait->is_most_of_wait && class == WF_FINDING_HELD)
		rank(judge, wait, main_cause);
}

static void find_main_holders(struct judge *judge)
{
	const struct wf_name_pairs *held_by = &judge->evidence->held_by;

	wf_vec_for_each(pair, &held_by->table) {
		wf_name *holder = wf_vec_slot(&judge->main_holders, pair->key.first);

		if (holder && pair->sum > wf_name_pairs_sum(held_by, pair->key.first, *holder))
			*holder = pair->key.second;
	}
}

void wf_find_causes(const struct wf_evidence *evidence)
{
	struct judge judge = { evidence,
			       .chains = { evidence->store,
					   .depth = wf_host_options(evidence->host)->depth } };

	find_main_holders(&judge);
	wf_vec_for_each(wait, &evidence->waits) {
		if (wait->cpu_cause)
			rank(&judge, wait, wait->cpu_cause);
		else
			judge_wait(&judge, wait);
	}
	wf_chains_free(&judge.chains);
	wf_vec_free(&judge.shares);
	wf_vec_free(&judge.main_holders);
	wf_vec_free(&judge.verdicts);
}
