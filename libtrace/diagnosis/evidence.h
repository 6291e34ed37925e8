/* What the diagnosis learns from the spans as they pass, beyond what the span store keeps. */
#ifndef WF_EVIDENCE_H
#define WF_EVIDENCE_H

#include "findings.h"
#include "libtrace/analysis/host.h"
#include "libtrace/chains/shown.h"
#include "libtrace/lanes/lanes.h"
#include "libtrace/sites/sites.h"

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

/* The time that is in scope of one thread under one name. */
struct wf_member {
	struct wf_member_key {
		wf_name name;
		uint32_t thread;
	} key;
	const struct wf_thread *thread;
	uint64_t from, to;
	uint64_t ns, running_ns, stolen_ns, waits; /* as in struct wf_group_totals */
};

/*
 * What the hypervisor took from one of those, for one holder in the host or for none that is known.
 */
struct wf_theft {
	struct wf_theft_key {
		wf_name name;
		uint32_t thread;
		wf_name thief;
	} key;
	const struct wf_thread *thread;
	uint64_t ns;
	struct wf_excerpt longest;
	bool is_estimated, outside_target;
};

/* What one handler took from one of those. */
struct wf_interruption {
	struct wf_interruption_key {
		wf_name name;
		uint32_t thread;
		wf_name handler;
		uint32_t kind;
	} key;
	uint64_t ns;
};

struct wf_thread_facts {
	uint64_t lifetime;
	uint32_t member; /* the id of its latest; 0 if none of its time is in scope */
	wf_name role;	 /* the group that it is in under its last name; or 0 */
};

/* Set the first three members and `sites.store`, and leave the rest zero. */
struct wf_evidence {
	struct wf_host *host;
	struct wf_store *store;
	struct wf_diagnosis *diagnosis; /* gets what needs no chain: times and steal */
	struct wf_sites sites;

	WF_VEC(struct wf_thread_facts) threads; /* by id */
	WF_TABLE(struct wf_member) members;
	struct wf_shown waits; /* blocked and runnable spans */
	uint64_t from, to, first_thread_from, first_thread_to;
	int32_t recorder; /* its process, or 0 */
	WF_TABLE(struct wf_theft) thefts;
	WF_TABLE(struct wf_interruption) interruptions;
	struct wf_lanes lanes; /* if they are wanted */
};

/* After the store has got it. Returns whether it is shown, and if so fills in `slice`. */
bool wf_evidence_add_span(struct wf_evidence *evidence, const struct wf_span *span,
			  struct wf_slice *slice);
void wf_evidence_finish(struct wf_evidence *evidence);
void wf_evidence_free(struct wf_evidence *evidence);

/* Whether it is one of those that made the recording. */
bool wf_is_recorders(const struct wf_evidence *evidence, const struct wf_thread *thread);

static inline bool wf_is_outside_target(const struct wf_evidence *evidence,
					const struct wf_span *span)
{
	return !span->target && wf_host_summary(evidence->host)->target;
}

/* NULL for an id that has no spans. */
static inline const struct wf_thread *wf_traced_thread(const struct wf_evidence *evidence,
						       uint32_t id)
{
	const struct wf_history *history = &evidence->store->histories.items[id];

	return history->namings.count ? history->thread : NULL;
}

static inline bool wf_is_in_scope(const struct wf_evidence *evidence, uint32_t thread)
{
	return thread < evidence->threads.count && evidence->threads.items[thread].member;
}

/* Whose time it is: a role, a pool, or else the name itself. */
static inline wf_name wf_group_of(const struct wf_evidence *evidence,
				  const struct wf_thread *thread, wf_name name)
{
	wf_name role = thread->id < evidence->threads.count && thread->name == name
			       ? evidence->threads.items[thread->id].role
			       : 0;

	return role ?: wf_host_pool(evidence->host, name);
}

#endif
