#include "causes.h"

static void take_leg(void *context, const struct wf_leg *leg)
{
	struct wf_evidence *evidence = context;
	struct wf_host *host = evidence->host;
	const struct wf_state *state = wf_store_state(evidence->store, leg->state);
	const struct wf_site_row *row =
		state->kind == WF_BLOCKED ? wf_site_of(&evidence->sites, leg->state) : NULL;
	const struct wf_hop *hop = wf_state_hop(evidence->store, state);
	struct wf_naming naming = wf_store_naming(evidence->store, leg->thread, leg->from);
	struct wf_path_part_key key = {
		.name = wf_host_pool(host, naming.name),
		.detail = wf_naming_detail(wf_host_trace(host), &naming,
					   wf_host_options(host)->shows_arguments),
		.kind = state->flags & WF_STATE_STOLEN ? WF_RUNNABLE
			: state->kind == WF_UNBORN     ? WF_UNKNOWN
						       : state->kind,
		.call = row ? row->site.words.call : 0,
		.waker = row && wf_is_user_hop(hop) ? wf_host_pool(host, hop->name) : 0,
		.throttle = state->kind == WF_RUNNABLE ? state->stall : 0,
		.is_stolen = !!(state->flags & WF_STATE_STOLEN),
		.thief = state->flags & WF_STATE_STOLEN ? state->resource : 0,
	};
	struct wf_path_part *part = wf_table_put(&evidence->diagnosis->critical_path, &key);

	if (evidence->diagnosis->lanes)
		wf_lanes_add_leg(&evidence->lanes, leg);
	if (part)
		part->ns += leg->to - leg->from;
	evidence->diagnosis->critical_ns += leg->to - leg->from;
}

static void skip_leg(void *context, const struct wf_leg *leg)
{
}

void wf_find_critical_parts(struct wf_evidence *evidence, struct wf_detours *detours)
{
	const struct wf_thread *first = wf_host_summary(evidence->host)->target;
	struct wf_path_query query = {
		first,	evidence->first_thread_from, evidence->first_thread_to, take_leg, evidence,
		detours
	};

	if (!first || !wf_trace_fact(wf_host_trace(evidence->host), "command"))
		return;
	/* The path is not shown then, but it still tells which child a parent waited for. */
	if (!evidence->first_thread_to)
		query = (struct wf_path_query){ first,	  evidence->from, evidence->to,
						skip_leg, NULL,		  detours };
	wf_walk_critical_path(evidence->store, &query);
}
