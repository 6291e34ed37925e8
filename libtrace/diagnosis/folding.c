#include "folding.h"

/* Only the largest are compared with each other. */
#define MOST_COMPARED 200
/* Tracing was the cause after all if it took this part of a group's time. */
#define NOTABLE_TRACING 0.1

/* Whether the chain of `outer` goes through the waits of `inner`. */
static bool leads_through(const struct wf_diagnosis *diagnosis, const struct wf_finding *outer,
			  const struct wf_finding *inner)
{
	const struct wf_cause *end = wf_cause_at(diagnosis, outer->key.cause),
			      *other = wf_cause_at(diagnosis, inner->key.cause);

	if (outer->key.group == inner->key.group)
		return false;
	if (other->kind == WF_CAUSE_BUSY_CPU)
		return end->kind == WF_CAUSE_RUNNABLE && end->group == inner->key.group &&
		       outer->story.holder == other->holder;
	return end == other &&
	       wf_names_include(wf_names_of(diagnosis, outer->story.route.via), inner->key.group);
}

/* A kernel thread waits for a disk on others' behalf. */
static bool is_deputy_of(const struct wf_diagnosis *diagnosis, const struct wf_finding *finding,
			 const struct wf_finding *users)
{
	return diagnosis->groups.items[finding->key.group].is_kernel &&
	       finding->story.route.own.purpose == WF_FOR_KERNEL &&
	       !diagnosis->groups.items[users->key.group].is_kernel &&
	       users->story.route.end.purpose == WF_FOR_KERNEL && users->ns >= finding->ns / 2;
}

static bool covers(uint64_t ns, const struct wf_finding *finding)
{
	return ns >= finding->ns - finding->ns / 5;
}

/*
 * Clients' sentences name their server's wait too, so those are the ones to keep. A writer that its
 * reader holds back adds nothing to the reader's.
 */
static bool is_told_by_others(const struct wf_diagnosis *diagnosis,
			      const struct wf_finding *finding, struct wf_finding *const *others,
			      size_t count)
{
	uint64_t told = 0;

	for (size_t i = 0; i < count; i++) {
		const struct wf_finding *teller = others[i];

		if (teller->key.class != WF_FINDING_HELD)
			continue;
		if (is_deputy_of(diagnosis, finding, teller) ||
		    (finding->story.route.own.purpose == WF_FOR_ROOM &&
		     covers(teller->ns, finding) && leads_through(diagnosis, finding, teller)))
			return true;
		if (leads_through(diagnosis, teller, finding) &&
		    (teller->story.route.own.purpose != WF_FOR_ROOM ||
		     !covers(finding->ns, teller)))
			told += teller->ns;
	}
	return covers(told, finding);
}

static int by_time(const void *left, const void *right)
{
	const struct wf_finding *a = *(struct wf_finding *const *)left,
				*b = *(struct wf_finding *const *)right;

	return a->ns != b->ns ? WF_COMPARE(b->ns, a->ns) : WF_COMPARE(a->id, b->id);
}

void wf_fold_findings(struct wf_diagnosis *diagnosis)
{
	WF_VEC(struct wf_finding *) held = { 0 };

	wf_vec_for_each(finding, &diagnosis->findings) {
		if (finding->key.class == WF_FINDING_TRACING &&
		    wf_finding_share(diagnosis, finding) >= NOTABLE_TRACING &&
		    (double)finding->ns >= NOTABLE_TRACING * (double)diagnosis->window_ns &&
		    wf_cause_at(diagnosis, finding->key.cause)->kind == WF_CAUSE_BUSY_CPU)
			finding->key.class = WF_FINDING_HELD;
		if (finding->key.class == WF_FINDING_HELD)
			wf_vec_push(&held, finding);
	}
	wf_vec_sort(&held, by_time);
	held.count = WF_MIN(held.count, MOST_COMPARED);
	for (size_t i = held.count; i-- > 0;)
		if (is_told_by_others(diagnosis, held.items[i], held.items, held.count))
			held.items[i]->key.class = WF_FINDING_FOLDED;
	wf_vec_free(&held);
}
