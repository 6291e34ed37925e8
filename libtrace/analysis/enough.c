/* Decides whether the part of a trace after --to can still change a view's result. */
#include "scope.h"

/* A handler that is running at the window's end must get to report its exit. */
#define TIME_FOR_HANDLERS (100 * WF_MS)

static bool needs_ends_of_waits(const struct wf_scope *scope)
{
	const struct wf_filter *filter = scope->filter;

	return scope->view->reach == WF_REACH_WAITS || filter->complete_only ||
	       filter->min_wait.given || filter->max_wait.given || filter->cpus.count;
}

/* A waker's own waits need no care: it has to run before it can end the wait that is shown. */
static bool wait_matters(void *context, const struct wf_thread *thread, char state)
{
	struct wf_scope *scope = context;

	if (!wf_scope_shows_thread(scope, thread, thread->name, thread->target))
		return false;
	return !state || (needs_ends_of_waits(scope) && wf_scope_shows_state(scope, thread, state));
}

bool wf_scope_has_enough(struct wf_scope *scope, const struct wf_timeline *timeline)
{
	const struct wf_view *view = scope->view;
	enum wf_grouping grouping = scope->options->grouping;
	uint64_t to = wf_scope_window(scope).to, now = scope->summary->end;
	uint64_t all_seen = wf_trace_number(scope->trace, "threads_seen_by");
	bool counts_time = view->span && scope->options->unit != WF_UNIT_SAMPLES;

	/* These groups take a thread's last name. */
	if (view->reach == WF_REACH_ALL || (grouping != WF_BY_NAME && grouping != WF_BY_CPU) ||
	    now - WF_MIN(now, to) < TIME_FOR_HANDLERS ||
	    (wf_scope_picks_threads(scope) && !scope->showed_thread))
		return false;
	if (counts_time && (!all_seen || now <= all_seen))
		return false;
	return view->reach == WF_REACH_EVENTS ||
	       !wf_timeline_any_waiting(timeline, to, wait_matters, scope);
}
