#include "evidence.h"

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

static void count_for_member(struct wf_evidence *evidence, struct wf_thread_facts *facts,
			     const struct wf_span *span, const struct wf_slice *slice)
{
	struct wf_member_key key = { slice->name, slice->thread->id };
	struct wf_member *member =
		facts->member ? &evidence->members.items[facts->member - 1] : NULL;

	if (!member || member->key.name != key.name)
		member = wf_table_put(&evidence->members, &key);
	if (!member)
		return;
	facts->member = wf_table_id(&evidence->members, member);
	member->thread = slice->thread;
	member->from = member->to ? WF_MIN(member->from, slice->start) : slice->start;
	member->to = WF_MAX(member->to, slice->end);
	member->ns += slice->weight;
	member->running_ns += span->kind == WF_RUNNING ? slice->weight : 0;
	member->waits += span->wait && span->start == span->wait->start;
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
		wf_steal_add_running(&evidence->steal, slice, is_outside_target(evidence, span));
}

void wf_evidence_add_span(struct wf_evidence *evidence, const struct wf_span *span)
{
	struct wf_thread_facts *facts = wf_vec_slot(&evidence->threads, span->thread->id);
	struct wf_slice slice;

	if (!facts)
		return;
	facts->lifetime += span->end - span->start;
	if (span->kind == WF_RUNNING && span->thread->idle)
		wf_steal_add_idle(&evidence->steal, span);

	enum wf_showing showing = wf_host_judge_span(evidence->host, span, &slice);

	if (showing != WF_OUT_OF_SCOPE) {
		count_for_member(evidence, facts, span, &slice);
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

bool wf_is_recorders(const struct wf_evidence *evidence, const struct wf_thread *thread)
{
	return evidence->recorder &&
	       (thread->pid == evidence->recorder ||
		strcmp(wf_trace_text(evidence->diagnosis->trace, thread->name), WF_WATCHDOG_NAME) ==
			0);
}

static void share_steal(struct wf_evidence *evidence)
{
	struct wf_diagnosis *diagnosis = evidence->diagnosis;
	uint32_t cause =
		wf_diagnosis_cause(diagnosis, &(struct wf_cause){ .kind = WF_CAUSE_STEAL });

	wf_vec_for_each(exposure, &evidence->steal.exposures) {
		const struct wf_thread *thread = exposure->thread;
		uint64_t stolen = wf_steal_share(&evidence->steal, exposure);
		struct wf_finding_key key = { WF_FINDING_HELD,
					      wf_group_of(evidence, thread, exposure->key.name),
					      cause, false };
		struct wf_finding *finding = wf_is_recorders(evidence, thread)
						     ? NULL
						     : wf_diagnosis_add(diagnosis, key, stolen, 0);

		diagnosis->times.stolen += stolen;
		if (thread == wf_host_summary(evidence->host)->target)
			diagnosis->first_thread_times.stolen += stolen;
		if (finding) {
			finding->estimated = true;
			finding->outside_target |= exposure->outside_target;
		}
	}
}

void wf_evidence_finish(struct wf_evidence *evidence)
{
	const struct wf_summary *summary = wf_host_summary(evidence->host);
	struct wf_diagnosis *diagnosis = evidence->diagnosis;

	wf_vec_for_each(member, &evidence->members) {
		evidence->from = evidence->to ? WF_MIN(evidence->from, member->from) : member->from;
		evidence->to = WF_MAX(evidence->to, member->to);
	}
	evidence->recorder = (int32_t)wf_trace_number(diagnosis->trace, "recorder_pid");
	diagnosis->window_ns = evidence->to - evidence->from;
	diagnosis->first_thread = summary->target ? summary->target->name : 0;
	diagnosis->has_target = summary->target;
	diagnosis->is_target_only = summary->target_only;
	diagnosis->lost_events = summary->gaps;
	diagnosis->steal_ns = summary->steal_ns;
	diagnosis->cpu_ns = (summary->end - summary->start) * summary->cpus;
	share_steal(evidence);
}

void wf_evidence_free(struct wf_evidence *evidence)
{
	wf_sites_free(&evidence->sites);
	wf_vec_free(&evidence->threads);
	wf_table_free(&evidence->members);
	wf_shown_free(&evidence->waits);
	wf_steal_free(&evidence->steal);
}
