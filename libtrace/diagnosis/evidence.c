#include "evidence.h"

static struct wf_call_habits *learn_call(struct wf_evidence *evidence, wf_path path,
					 const struct wf_wait *wait)
{
	struct wf_call_habits *row = wf_table_put(&evidence->calls, &path);

	if (row && !row->call.name)
		row->call = wf_describe_call(wf_host_trace(evidence->host), wait);
	return row;
}

static void learn_block(struct wf_evidence *evidence, const struct wf_wait *wait)
{
	const struct wf_state *state = wf_store_state(evidence->store, evidence->store->newest);
	struct wf_call_habits *row = learn_call(evidence, state->stacks, wait);
	bool *is_timer = wf_vec_slot(&evidence->is_timer, state->hop);

	evidence->states_learnt = evidence->store->newest;
	if (!row || !is_timer)
		return;
	*is_timer = state->hop && wf_waker_is_timer(wf_host_trace(evidence->host), &wait->waker);
	row->times_out |= *is_timer;
	row->no_waker = !state->hop;
}

static bool is_outside_target(const struct wf_evidence *evidence, const struct wf_span *span)
{
	return !span->target && wf_host_summary(evidence->host)->target;
}

static uint32_t tag_of(struct wf_evidence *evidence, const struct wf_span *span)
{
	union wf_shown_tag tag = { .as = { .name = span->name,
					   .outside_target = is_outside_target(evidence, span),
					   .is_shown = true } };

	if (span->kind == WF_RUNNABLE && span->wait && wf_host_has_patterns(evidence->host))
		tag.as.matches = wf_host_path_matches(evidence->host,
						      wf_path_wait(evidence->host, 0, span->wait));
	return tag.number;
}

static void count_in_group(struct wf_evidence *evidence, struct wf_thread_facts *facts,
			   const struct wf_slice *slice)
{
	uint64_t *ns = wf_vec_slot(&evidence->ns_by_name, slice->name);
	struct wf_group_member_key member = { slice->name, slice->thread->id };

	if (ns && facts->shown_as != slice->name)
		wf_table_put(&evidence->members.table, &member);
	if (ns)
		*ns += slice->weight;
	facts->shown_as = slice->name;
}

static void count_time(struct wf_evidence *evidence, const struct wf_span *span,
		       const struct wf_slice *slice)
{
	struct wf_diagnosis *diagnosis = evidence->diagnosis;
	bool is_first_thread = span->thread == wf_host_summary(evidence->host)->target;

	diagnosis->times.of_kind[span->kind] += slice->weight;
	if (is_first_thread) {
		diagnosis->first_thread_times.of_kind[span->kind] += slice->weight;
		if (!evidence->first_thread_to || slice->start < evidence->first_thread_from)
			evidence->first_thread_from = slice->start;
		evidence->first_thread_to = WF_MAX(evidence->first_thread_to, slice->end);
	}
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
	if (span->kind == WF_BLOCKED && evidence->store->newest > evidence->states_learnt)
		learn_block(evidence, span->wait);
	else if (span->kind == WF_RUNNING && span->thread->idle)
		wf_steal_add_idle(&evidence->steal, span);

	enum wf_showing showing = wf_host_judge_span(evidence->host, span, &slice);

	if (showing != WF_OUT_OF_SCOPE) {
		count_in_group(evidence, facts, &slice);
		count_time(evidence, span, &slice);
	}
	if (span->kind != WF_BLOCKED && span->kind != WF_RUNNABLE)
		return;
	if (showing == WF_SHOWN)
		wf_shown_add(&evidence->waits, span->thread->id, slice.start, slice.end,
			     tag_of(evidence, span));
	else
		wf_shown_add(&evidence->waits, span->thread->id, span->start, span->end, 0);
}

void wf_evidence_add_event(struct wf_evidence *evidence, const struct wf_event *event)
{
	if (event->type == WF_EVENT_STEAL)
		wf_steal_add_event(&evidence->steal, event, wf_host_summary(evidence->host)->start);
}

/* A thread that had two names of one pool counts once. */
static void sum_groups(struct wf_evidence *evidence)
{
	struct wf_member_table counted = { 0 };

	wf_vec_for_each(member, &evidence->members.table) {
		wf_name name = member->key.name;
		struct wf_group_member_key key = { wf_host_pool(evidence->host, name),
						   member->key.thread };
		struct wf_group_totals *group = wf_vec_slot(&evidence->diagnosis->groups, key.name);
		size_t before = counted.table.count;

		if (!group || !wf_table_put(&counted.table, &key))
			break;
		group->threads += counted.table.count > before;
		group->is_pool |= key.name != name;
		group->ns += evidence->ns_by_name.items[name];
		evidence->ns_by_name.items[name] = 0;
	}
	wf_table_free(&counted.table);
}

void wf_evidence_finish(struct wf_evidence *evidence)
{
	const struct wf_summary *summary = wf_host_summary(evidence->host);
	struct wf_diagnosis *diagnosis = evidence->diagnosis;
	uint32_t cause =
		wf_diagnosis_cause(diagnosis, &(struct wf_cause){ .kind = WF_CAUSE_STEAL });

	sum_groups(evidence);
	diagnosis->first_thread = summary->target ? summary->target->name : 0;
	diagnosis->steal_ns = summary->steal_ns;
	diagnosis->cpu_ns = (summary->end - summary->start) * summary->cpus;
	wf_vec_for_each(exposure, &evidence->steal.exposures) {
		uint64_t stolen = wf_steal_share(&evidence->steal, exposure);

		diagnosis->times.stolen += stolen;
		diagnosis->first_thread_times.stolen += exposure->key.is_first_thread ? stolen : 0;
		wf_diagnosis_add(
			diagnosis,
			(struct wf_finding_key){ WF_FINDING_HELD,
						 wf_host_pool(evidence->host, exposure->key.name),
						 cause },
			&(struct wf_contribution){ stolen, .estimated = true,
						   .outside_target = exposure->outside_target });
	}
}

void wf_evidence_free(struct wf_evidence *evidence)
{
	wf_table_free(&evidence->calls);
	wf_vec_free(&evidence->is_timer);
	wf_vec_free(&evidence->threads);
	wf_vec_free(&evidence->ns_by_name);
	wf_table_free(&evidence->members.table);
	wf_shown_free(&evidence->waits);
	wf_steal_free(&evidence->steal);
}
