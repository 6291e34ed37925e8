#include "evidence.h"

uint64_t wf_name_pairs_sum(const struct wf_name_pairs *pairs, wf_name first, wf_name second)
{
	struct wf_name_pair_key key = { first, second };
	const struct wf_name_pair *pair = wf_table_get(&pairs->table, &key);

	return pair ? pair->sum : 0;
}

static void pairs_add(struct wf_name_pairs *pairs, struct wf_name_pair_key key, uint64_t amount)
{
	struct wf_name_pair *pair = wf_table_put(&pairs->table, &key);

	if (pair)
		pair->sum += amount;
}

static struct wf_call_habits *learn_call(struct wf_evidence *evidence, wf_path path,
					 const struct wf_wait *wait)
{
	struct wf_call_habits *row = wf_table_put(&evidence->calls, &path);

	if (row && !row->call.name)
		row->call = wf_describe_call(wf_host_trace(evidence->host), wait);
	return row;
}

static void learn_block(struct wf_evidence *evidence, const struct wf_span *span)
{
	const struct wf_wait *wait = span->wait;
	wf_path path = wf_path_wait(evidence->host, 0, wait);
	struct wf_call_habits *row = learn_call(evidence, path, wait);

	if (row && !row->times_out)
		row->times_out = wf_waker_is_timer(wf_host_trace(evidence->host), &wait->waker);
	if (wait->waker.name)
		pairs_add(&evidence->wakings,
			  (struct wf_name_pair_key){ wait->waker.name, span->name }, 1);
	else if ((row = learn_call(evidence,
				   wf_path_join(evidence->host, path, evidence->store->no_waker),
				   wait)))
		row->no_waker = true;
}

static void learn_holders(struct wf_evidence *evidence, const struct wf_span *span)
{
	struct wf_holder_walk walk =
		wf_store_holders(evidence->store, span->cpu, span->start, span->end);

	for (struct wf_tenure part; wf_holders_next(&walk, &part);)
		pairs_add(&evidence->held_by,
			  (struct wf_name_pair_key){ span->name, part.idle ? 0 : part.name },
			  part.end - part.start);
}

static bool is_outside_target(const struct wf_evidence *evidence, const struct wf_span *span)
{
	return !span->target && wf_host_summary(evidence->host)->target;
}

static void show_runnable(struct wf_evidence *evidence, struct wf_shown_wait *shown)
{
	const struct wf_slice *slice = &shown->slice;
	struct wf_holder_walk walk =
		wf_store_holders(evidence->store, slice->cpu, slice->start, slice->end);
	struct wf_contribution given = { .wait = ++evidence->runnable_spans,
					 .outside_target = shown->outside_target };
	uint64_t largest = 0;

	for (struct wf_tenure part; wf_holders_next(&walk, &part);) {
		struct wf_cause cause = { .kind = part.idle ? WF_CAUSE_IDLE_CPU : WF_CAUSE_BUSY_CPU,
					  .holder = part.idle ? 0 : part.name };
		struct wf_finding_key key = { WF_FINDING_HELD, slice->name,
					      wf_diagnosis_cause(evidence->diagnosis, &cause) };

		given.ns = part.end - part.start;
		wf_diagnosis_add(evidence->diagnosis, key, &given);
		if (given.ns > largest) {
			largest = given.ns;
			shown->cpu_cause = key.cause;
		}
	}
	if (shown->is_most_of_wait && shown->cpu_cause)
		wf_vec_push(&evidence->waits, *shown);
}

static void show(struct wf_evidence *evidence, const struct wf_span *span, struct wf_slice slice)
{
	const struct wf_wait *wait = span->wait;
	struct wf_shown_wait shown = { .slice = slice,
				       .start = span->start,
				       .length = span->end - span->start,
				       .outside_target = is_outside_target(evidence, span) };

	shown.slice.path = wf_store_line_start(evidence->store, span, &shown.hop);
	if (span->kind == WF_BLOCKED) {
		shown.timed_out = wf_waker_is_timer(wf_host_trace(evidence->host), &wait->waker);
		shown.estimated = wait->estimated;
		shown.start = wait->start;
		shown.length = wait->end - wait->start;
		shown.is_most_of_wait = span->end - span->start >= shown.length / 2;
		wf_vec_push(&evidence->waits, shown);
	} else if (span->kind == WF_RUNNABLE && wf_host_keeps_line(evidence->host, &shown.slice)) {
		shown.is_most_of_wait = !wait || shown.length > (wait->end - wait->start) / 2;
		show_runnable(evidence, &shown);
	}
}

static void count_in_group(struct wf_evidence *evidence, struct wf_thread_facts *facts,
			   const struct wf_slice *slice)
{
	struct wf_group_totals *group = wf_vec_slot(&evidence->diagnosis->groups, slice->name);
	struct wf_group_member_key member = { slice->name, slice->thread->id };
	size_t members = evidence->members.count;

	if (!group)
		return;
	group->ns += slice->weight;
	if (facts->shown_as != slice->name && wf_table_put(&evidence->members, &member))
		group->threads += evidence->members.count > members;
	facts->shown_as = slice->name;
}

static void count_time(struct wf_evidence *evidence, const struct wf_span *span,
		       const struct wf_slice *slice)
{
	struct wf_diagnosis *diagnosis = evidence->diagnosis;
	bool is_first_thread = span->thread == wf_host_summary(evidence->host)->target;

	diagnosis->times.of_kind[span->kind] += slice->weight;
	if (is_first_thread)
		diagnosis->first_thread_times.of_kind[span->kind] += slice->weight;
	if (span->kind == WF_RUNNING)
		wf_steal_add_running(&evidence->steal, slice, is_first_thread,
				     is_outside_target(evidence, span));
}

void wf_evidence_add_span(struct wf_evidence *evidence, const struct wf_span *span)
{
	struct wf_thread_facts *facts = wf_vec_slot(&evidence->threads, span->thread->id);
	struct wf_slice slice;

	if (!facts)
		return;
	facts->lifetime += span->end - span->start;
	if (span->kind == WF_BLOCKED)
		learn_block(evidence, span);
	else if (span->kind == WF_RUNNABLE)
		learn_holders(evidence, span);
	else if (span->kind == WF_RUNNING && span->thread->idle)
		wf_steal_add_idle(&evidence->steal, span);

	enum wf_showing showing = wf_host_judge_span(evidence->host, span, &slice);

	if (showing == WF_OUT_OF_SCOPE)
		return;
	count_in_group(evidence, facts, &slice);
	count_time(evidence, span, &slice);
	if (showing == WF_SHOWN)
		show(evidence, span, slice);
}

void wf_evidence_add_event(struct wf_evidence *evidence, const struct wf_event *event)
{
	if (event->type == WF_EVENT_STEAL)
		wf_steal_add_event(&evidence->steal, event, wf_host_summary(evidence->host)->start);
}

void wf_evidence_finish(struct wf_evidence *evidence)
{
	const struct wf_summary *summary = wf_host_summary(evidence->host);
	struct wf_diagnosis *diagnosis = evidence->diagnosis;
	uint32_t cause =
		wf_diagnosis_cause(diagnosis, &(struct wf_cause){ .kind = WF_CAUSE_STEAL });

	diagnosis->first_thread = summary->target ? summary->target->name : 0;
	diagnosis->steal_ns = summary->steal_ns;
	diagnosis->cpu_ns = (summary->end - summary->start) * summary->cpus;
	wf_vec_for_each(exposure, &evidence->steal.exposures) {
		uint64_t stolen = wf_steal_share(&evidence->steal, exposure);

		diagnosis->times.stolen += stolen;
		diagnosis->first_thread_times.stolen += exposure->key.is_first_thread ? stolen : 0;
		wf_diagnosis_add(
			diagnosis,
			(struct wf_finding_key){ WF_FINDING_HELD, exposure->key.name, cause },
			&(struct wf_contribution){ stolen, .estimated = true,
						   .outside_target = exposure->outside_target });
	}
}

void wf_evidence_free(struct wf_evidence *evidence)
{
	wf_table_free(&evidence->calls);
	wf_table_free(&evidence->wakings.table);
	wf_table_free(&evidence->held_by.table);
	wf_vec_free(&evidence->threads);
	wf_table_free(&evidence->members);
	wf_vec_free(&evidence->waits);
	wf_steal_free(&evidence->steal);
}
