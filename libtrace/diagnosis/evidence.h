/* What the diagnosis learns from the spans as they pass, beyond what the span store keeps. */
#ifndef WF_EVIDENCE_H
#define WF_EVIDENCE_H

#include "calls.h"
#include "findings.h"
#include "libtrace/chains/store.h"
#include "steal.h"

struct wf_call_habits {
	wf_path key; /* the wait's path, with or without [no waker] */
	struct wf_blocking_call call;
	bool no_waker;
	bool times_out; /* a timer has ended it at least once */
};

/* A blocked span that the filters let through. It is judged when its wakers' histories are whole.
 */
struct wf_shown_wait {
	struct wf_slice slice;
	uint64_t start, length; /* of the whole wait, which the window may have clipped */
	uint32_t hop;
	uint32_t cpu_cause; /* set if this is the runnable part instead, which has been judged */
	bool timed_out, outside_target, estimated;
	bool is_most_of_wait;
};

/* Sums keyed by a pair of names. */
struct wf_name_pair {
	struct wf_name_pair_key {
		wf_name first, second;
	} key;
	uint64_t sum;
};

struct wf_name_pairs {
	WF_TABLE(struct wf_name_pair) table;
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

/* Set the first three members, and leave the rest zero. */
struct wf_evidence {
	struct wf_host *host;
	struct wf_store *store;
	struct wf_diagnosis *diagnosis; /* gets what needs no chain: times, CPU waits and steal */

	WF_TABLE(struct wf_call_habits) calls;
	struct wf_name_pairs wakings; /* how often the first ended a wait of the second */
	struct wf_name_pairs held_by; /* how long the first was kept off a CPU by the second */
	WF_VEC(struct wf_thread_facts) threads; /* by id */
	WF_TABLE(struct wf_group_member) members;
	WF_VEC(struct wf_shown_wait) waits;
	uint64_t runnable_spans;
	struct wf_steal steal;
};

/* After the store has got it. */
void wf_evidence_add_span(struct wf_evidence *evidence, const struct wf_span *span);
void wf_evidence_add_event(struct wf_evidence *evidence, const struct wf_event *event);
void wf_evidence_finish(struct wf_evidence *evidence);
void wf_evidence_free(struct wf_evidence *evidence);

uint64_t wf_name_pairs_sum(const struct wf_name_pairs *pairs, wf_name first, wf_name second);

/* causes.c: turns the shown waits into findings */
void wf_find_causes(const struct wf_evidence *evidence);

#endif
