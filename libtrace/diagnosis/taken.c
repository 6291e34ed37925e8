#include "taken.h"

#define NOTABLE_INTERRUPTS 0.1
/* A group that ran for less than this part of the window has no time to lose. */
#define NOTABLE_RUNNING 0.05

void wf_take_stolen_span(struct wf_evidence *evidence, const struct wf_span *span,
			 struct wf_slice slice)
{
	struct wf_host *host = evidence->host;
	struct wf_theft_key key = { slice.name, span->thread->id,
				    span->in_host ? span->in_host->holder : 0 };

	slice.path = wf_host_has_patterns(host) ? wf_path_span(host, 0, span) : 0;

	struct wf_theft *theft = !slice.path || wf_host_keeps_line(host, &slice)
					 ? wf_table_put(&evidence->thefts, &key)
					 : NULL;

	if (!theft)
		return;
	theft->thread = span->thread;
	theft->ns += slice.weight;
	if (slice.weight > theft->longest.to - theft->longest.from)
		theft->longest = (struct wf_excerpt){ span->thread->id, slice.start, slice.end };
	theft->is_estimated |= span->steal == WF_STEAL_ESTIMATED;
	theft->outside_target |= wf_is_outside_target(evidence, span);
}

void wf_take_handler(struct wf_evidence *evidence, const struct wf_handler *handler)
{
	const struct wf_thread *thread = handler->interrupted;
	struct wf_interruption_key key = { thread->name, thread->id, handler->name, handler->kind };
	struct wf_interruption *row;
	struct wf_slice slice;

	/* Handlers are the very work of some kernel threads. */
	if (!thread->idle && !thread->kernel &&
	    wf_host_shows_handler(evidence->host, handler, &slice) &&
	    (row = wf_table_put(&evidence->interruptions, &key)))
		row->ns += slice.weight;
}

static void find_thefts(struct wf_evidence *evidence)
{
	struct wf_diagnosis *diagnosis = evidence->diagnosis;

	wf_vec_for_each(theft, &evidence->thefts) {
		wf_name group = wf_group_of(evidence, theft->thread, theft->key.name);
		struct wf_cause cause = { WF_CAUSE_STEAL, group, .holder = theft->key.thief,
					  .is_in_host = theft->key.thief != 0 };

		if (wf_is_recorders(evidence, theft->thread) &&
		    !wf_host_picks_threads(evidence->host))
			continue;

		struct wf_finding *finding = wf_diagnosis_add(
			diagnosis,
			(struct wf_finding_key){ WF_FINDING_HELD, group,
						 .cause = wf_diagnosis_cause(diagnosis, &cause),
						 .is_own_steal = true },
			theft->ns, 0);

		if (!finding)
			continue;
		finding->estimated |= theft->is_estimated;
		finding->outside_target |= theft->outside_target;
		if (theft->longest.to - theft->longest.from >
		    finding->example.to - finding->example.from)
			finding->example = theft->longest;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct wf_interrupted *a = left, *b = right;

	return a->ns != b->ns ? WF_COMPARE(b->ns, a->ns) : WF_COMPARE(a->key, b->key);
}

static void find_interrupted(struct wf_evidence *evidence)
{
	struct wf_diagnosis *diagnosis = evidence->diagnosis;
	WF_TABLE(struct wf_interrupted) groups = { 0 };
	WF_TABLE(struct wf_interruption) by_handler = { 0 };

	wf_vec_for_each(row, &evidence->interruptions) {
		const struct wf_member *member =
			wf_table_get(&evidence->members,
				     (&(struct wf_member_key){ row->key.name, row->key.thread }));

		if (!member || wf_is_recorders(evidence, member->thread))
			continue;

		struct wf_interruption_key key = { wf_group_of(evidence, member->thread,
							       row->key.name),
						   0, row->key.handler, row->key.kind };
		struct wf_interrupted *group = wf_table_put(&groups, &key.name);
		struct wf_interruption *sum = wf_table_put(&by_handler, &key);

		if (!group || !sum)
			break;
		group->ns += row->ns;
		if ((sum->ns += row->ns) <= group->handler_ns)
			continue;
		group->handler_ns = sum->ns;
		group->handler = wf_trace_format_name(
			wf_host_trace(evidence->host),
			key.kind == WF_HANDLER_SOFTIRQ ? "[softirq %s]" : "[irq %s]",
			wf_trace_text(diagnosis->trace, key.handler));
	}
	wf_vec_for_each(group, &groups) {
		const struct wf_group_totals *totals = &diagnosis->groups.items[group->key];
		/* A handler's time has its steal in it too. */
		double ran = (double)(totals->running_ns + totals->stolen_ns);

		group->share = WF_MIN((double)group->ns / ran, 1);
		if (ran >= NOTABLE_RUNNING * (double)diagnosis->window_ns &&
		    group->share >= NOTABLE_INTERRUPTS)
			wf_vec_push(&diagnosis->interrupted, *group);
	}
	wf_vec_sort(&diagnosis->interrupted, by_time);
	wf_table_free(&groups);
	wf_table_free(&by_handler);
}

void wf_find_what_was_taken(struct wf_evidence *evidence)
{
	find_thefts(evidence);
	find_interrupted(evidence);
}
