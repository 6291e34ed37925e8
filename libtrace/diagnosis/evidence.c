#include "evidence.h"

static uint32_t tag_of(struct wf_evidence *evidence, const struct wf_span *span)
{
	union wf_shown_tag tag = { .as = { .name = span->name,
					   .outside_target = wf_is_outside_target(evidence, span),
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
	if (span->kind == WF_RUNNING)
		*(span->steal ? &member->stolen_ns : &member->running_ns) += slice->weight;
	member->waits += span->wait && span->start == span->wait->start;
}

static void add_time(struct wf_times *times, const struct wf_span *span, uint64_t ns)
{
	*(span->steal ? &times->stolen : &times->of_kind[span->kind]) += ns;
}

static void count_time(struct wf_evidence *evidence, const struct wf_span *span,
		       const struct wf_slice *slice)
{
	struct wf_diagnosis *diagnosis = evidence->diagnosis;
	bool is_first_thread = span->thread == wf_host_summary(evidence->host)->target;

	add_time(&diagnosis->times, span, slice->weight);
	if (is_first_thread) {
		add_time(&diagnosis->first_thread_times, span, slice->weight);
		if (!evidence->first_thread_to || slice->start < evidence->first_thread_from)
			evidence->first_thread_from = slice->start;
		evidence->first_thread_to = WF_MAX(evidence->first_thread_to, slice->end);
	}
}

bool wf_evidence_add_span(struct wf_evidence *evidence, const struct wf_span *span,
			  struct wf_slice *slice)
{
	struct wf_thread_facts *facts = wf_vec_slot(&evidence->threads, span->thread->id);

	if (!facts)
		return false;
	facts->lifetime += span->end - span->start;

	enum wf_showing showing = wf_host_judge_span(evidence->host, span, slice);
	bool is_wait = span->kind == WF_BLOCKED || span->kind == WF_RUNNABLE;

	if (showing != WF_OUT_OF_SCOPE) {
		count_for_member(evidence, facts, span, slice);
		count_time(evidence, span, slice);
	}
	if (is_wait && showing == WF_SHOWN)
		wf_shown_add(&evidence->waits, span->thread->id, slice->start, slice->end,
			     tag_of(evidence, span));
	else if (is_wait)
		wf_shown_add(&evidence->waits, span->thread->id, span->start, span->end, 0);
	return showing == WF_SHOWN;
}

bool wf_is_recorders(const struct wf_evidence *evidence, const struct wf_thread *thread)
{
	return evidence->recorder &&
	       (thread->pid == evidence->recorder ||
		strcmp(wf_trace_text(evidence->diagnosis->trace, thread->name), WF_WATCHDOG_NAME) ==
			0);
}

static wf_name group_of_lane(void *context, const struct wf_thread *thread)
{
	return wf_group_of(context, thread, thread->name);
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
	evidence->lanes = (struct wf_lanes){ evidence->store, summary->start, evidence->from,
					     evidence->to,    group_of_lane,  .context = evidence };
	diagnosis->window_ns = evidence->to - evidence->from;
	diagnosis->first_thread = summary->target ? summary->target->name : 0;
	diagnosis->has_target = summary->target;
	diagnosis->picks_threads = wf_host_picks_threads(evidence->host);
	diagnosis->is_target_only = summary->target_only;
	diagnosis->lost_events = summary->gaps;
	diagnosis->steal_ns = summary->steal_ns;
	diagnosis->cpu_ns = (summary->end - summary->start) * summary->cpus;
}

void wf_evidence_free(struct wf_evidence *evidence)
{
	wf_sites_free(&evidence->sites);
	wf_lanes_free(&evidence->lanes);
	wf_vec_free(&evidence->threads);
	wf_table_free(&evidence->members);
	wf_shown_free(&evidence->waits);
	wf_table_free(&evidence->thefts);
	wf_table_free(&evidence->interruptions);
}
