/* What the diagnosis learns from the spans as they pass, beyond what the span store keeps. */
#ifndef WF_EVIDENCE_H
#define WF_EVIDENCE_H

#include "calls.h"
#include "findings.h"
#include "libtrace/analysis/host.h"
#include "libtrace/chains/shown.h"
#include "steal.h"

struct wf_call_habits {
	wf_path key; /* the wait's path, without labels, and with or without [no waker] */
	struct wf_blocking_call call;
	bool no_waker;
	bool times_out; /* a timer has ended it at least once */
};

/* How a span is shown. It fits into a tag of a struct wf_shown. */
struct wf_shown_as {
	uint32_t name : 28;
	uint32_t matches : 2; /* of the wait's stack, for a runnable span */
	uint32_t outside_target : 1;
	uint32_t is_shown : 1;
};

union wf_shown_tag {
	struct wf_shown_as as;
	uint32_t number;
};

struct wf_thread_facts {
	uint64_t lifetime;
	wf_name shown_as; /* the name under which it was last counted */
};

struct wf_group_member {
	struct wf_group_member_key {
		wf_name name;
		uint32_t thread;
	} key;
};

struct wf_member_table {
	WF_TABLE(struct wf_group_member) table;
};

/* Set the first three members, and leave the rest zero. */
struct wf_evidence {
	struct wf_host *host;
	struct wf_store *store;
	struct wf_diagnosis *diagnosis; /* gets what needs no chain: times and steal */

	WF_TABLE(struct wf_call_habits) calls;
	WF_VEC(bool) is_timer; /* by hop */
	uint32_t states_learnt;
	WF_VEC(struct wf_thread_facts) threads; /* by id */
	WF_VEC(uint64_t) ns_by_name;
	struct wf_member_table members;
	struct wf_shown waits; /* blocked and runnable spans */
	uint64_t first_thread_from, first_thread_to;
	struct wf_steal steal;
};

/* After the store has got it. */
void wf_evidence_add_span(struct wf_evidence *evidence, const struct wf_span *span);
void wf_evidence_add_event(struct wf_evidence *evidence, const struct wf_event *event);
void wf_evidence_finish(struct wf_evidence *evidence);
void wf_evidence_free(struct wf_evidence *evidence);

/* NULL for a state that is not that of a blocked thread. */
static inline const struct wf_call_habits *wf_evidence_call(const struct wf_evidence *evidence,
							    const struct wf_state *state)
{
	return state->kind == WF_BLOCKED ? wf_table_get(&evidence->calls, &state->stacks) : NULL;
}

/* Kernel threads and interrupts only finish a user thread's call. */
static inline bool wf_is_user_hop(const struct wf_hop *hop)
{
	return hop->thread && !hop->thread->kernel && !hop->thread->idle;
}

#endif
