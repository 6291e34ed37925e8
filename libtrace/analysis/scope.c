#include "scope.h"
#include "libtrace/resources/cgroup_path.h"

#define MARKERS_NAMED 8

bool wf_scope_picks_threads(const struct wf_scope *scope)
{
	return scope->filter->pids.count || scope->filter->tids.count || scope->filter->name.text ||
	       scope->filter->cgroup;
}

static bool name_matches(struct wf_scope *scope, wf_name name)
{
	uint8_t *verdict = wf_vec_slot(&scope->name_verdicts, name);

	if (verdict && !*verdict) {
		/* The user types the name as the outputs show it. */
		WF_SCOPED(wf_drop_memory)
		char *shown = wf_text_clean(wf_trace_text(scope->trace, name));

		*verdict = shown && wf_pattern_matches(&scope->filter->name, shown)
				   ? WF_NAME_MATCHES
				   : WF_NAME_DIFFERS;
	}
	return verdict && *verdict == WF_NAME_MATCHES;
}

static bool is_in_cgroup(struct wf_scope *scope, const struct wf_thread *thread)
{
	bool is_in =
		wf_cgroup_holds(scope->filter->cgroup, wf_trace_text(scope->trace, thread->cgroup));

	scope->found_cgroup |= is_in;
	return is_in;
}

static inline bool is_picked(struct wf_scope *scope, const struct wf_thread *thread, wf_name name)
{
	const struct wf_filter *filter = scope->filter;
	bool picked = (!filter->cgroup || is_in_cgroup(scope, thread)) &&
		      (!filter->name.text || name_matches(scope, name)) &&
		      wf_ranges_allow(&filter->pids, thread->pid) &&
		      wf_ranges_allow(&filter->tids, thread->tid);

	scope->picked_any |= picked;
	return picked;
}

static inline bool shows_thread(struct wf_scope *scope, const struct wf_thread *thread,
				wf_name name, bool target)
{
	bool shown = !thread->idle && is_picked(scope, thread, name) &&
		     (target || scope->filter->all_threads || !scope->summary->target);

	scope->showed_thread |= shown;
	return shown;
}

bool wf_scope_shows_thread(struct wf_scope *scope, const struct wf_thread *thread, wf_name name,
			   bool target)
{
	return shows_thread(scope, thread, name, target);
}

static bool shows_length(const struct wf_filter *filter, uint64_t length)
{
	return length >= filter->min_wait.ns &&
	       (!filter->max_wait.given || length <= filter->max_wait.ns);
}

bool wf_scope_shows_state(struct wf_scope *scope, const struct wf_thread *thread, char state)
{
	const struct wf_filter *filter = scope->filter;

	if (filter->states)
		return !*filter->states || strchr(filter->states, state);
	if (scope->view->shows_idle_waits || !thread->kernel || !strchr("SIP", state))
		return true;
	scope->left_out_idle_waits = true;
	return false;
}

static bool shows_wait(struct wf_scope *scope, const struct wf_thread *thread,
		       const struct wf_wait *wait)
{
	return (wait->complete || !scope->filter->complete_only) &&
	       shows_length(scope->filter, wait->end - wait->start) &&
	       wf_scope_shows_state(scope, thread, wait->state);
}

/* A new thread's time before its first run is no wait, but is judged like one. */
static uint64_t length_of_wait(const struct wf_span *span)
{
	if (span->wait)
		return span->wait->end - span->wait->start;
	return span->kind == WF_RUNNABLE
		       ? span->cut_before + span->end - span->start + span->cut_after
		       : 0;
}

static bool shows_first_run(const struct wf_filter *filter, const struct wf_span *span)
{
	return shows_length(filter, length_of_wait(span)) &&
	       (!filter->states || !*filter->states || strchr(filter->states, 'R'));
}

/* A span is reported when it ends, so a marker that has not come yet is later than all of it. */
static uint64_t resolve(const struct wf_scope *scope, const struct wf_moment *moment,
			uint64_t marked, uint64_t otherwise)
{
	if (!moment->given)
		return otherwise;
	if (moment->marker)
		return marked ? marked : UINT64_MAX;
	return moment->absolute ? moment->ns : scope->summary->start + moment->ns;
}

struct wf_window wf_scope_window(const struct wf_scope *scope)
{
	return (struct wf_window){ resolve(scope, &scope->filter->from, scope->marked.from, 0),
				   resolve(scope, &scope->filter->to, scope->marked.to,
					   UINT64_MAX) };
}

void wf_scope_note_marker(struct wf_scope *scope, const struct wf_event *marker)
{
	const char *text = wf_trace_text(scope->trace, marker->other_name);
	const char *from = scope->filter->from.marker, *to = scope->filter->to.marker;

	if (scope->markers.count < MARKERS_NAMED)
		wf_vec_push(&scope->markers, marker->other_name);
	if (from && !scope->marked.from && strcmp(from, text) == 0)
		scope->marked.from = marker->time;
	else if (to && !scope->marked.to && marker->time >= wf_scope_window(scope).from &&
		 strcmp(to, text) == 0)
		scope->marked.to = marker->time;
}

static bool clip_to_window(struct wf_scope *scope, struct wf_slice *slice)
{
	struct wf_window window = wf_scope_window(scope);
	uint64_t start = slice->start, length = slice->end - start, weight = slice->weight;

	if (!length)
		return start >= window.from && start < window.to;
	if (start >= window.from && slice->end <= window.to)
		return true;
	slice->start = WF_MAX(start, window.from);
	slice->end = WF_MIN(slice->end, window.to);
	if (slice->start >= slice->end)
		return false;
	/* As a difference of running sums, so that adjacent windows add up. */
	slice->weight = wf_scale(weight, slice->end - start, length) -
			wf_scale(weight, slice->start - start, length);
	return true;
}

static inline bool is_in_window(struct wf_scope *scope, struct wf_slice *slice)
{
	return (!scope->filter->from.given && !scope->filter->to.given) ||
	       clip_to_window(scope, slice);
}

static inline bool clip(struct wf_scope *scope, struct wf_slice *slice)
{
	return wf_ranges_allow(&scope->filter->cpus, slice->cpu) && is_in_window(scope, slice);
}

bool wf_scope_shows_time(struct wf_scope *scope, int32_t cpu, uint64_t start, uint64_t end,
			 uint64_t weight, struct wf_slice *slice)
{
	*slice = (struct wf_slice){ .cpu = cpu, .start = start, .end = end, .weight = weight };
	return !wf_scope_picks_threads(scope) && clip(scope, slice);
}

bool wf_scope_shows_handler(struct wf_scope *scope, const struct wf_handler *handler,
			    struct wf_slice *slice)
{
	*slice = (struct wf_slice){ .cpu = handler->cpu,
				    .tid = handler->interrupted->tid,
				    .start = handler->start,
				    .end = handler->end,
				    .weight = handler->own_ns };
	if (!is_picked(scope, handler->interrupted, handler->interrupted->name))
		return false;
	scope->showed_thread = true;
	return clip(scope, slice);
}

enum wf_showing wf_scope_judge_span(struct wf_scope *scope, const struct wf_span *span,
				    struct wf_slice *slice)
{
	*slice = (struct wf_slice){ .thread = span->thread,
				    .name = span->name,
				    .cpu = span->cpu,
				    .tid = span->thread->tid,
				    .start = span->start,
				    .end = span->end,
				    .weight = span->end - span->start,
				    .wait_ns = length_of_wait(span) };
	if (!shows_thread(scope, span->thread, span->name, span->target) ||
	    !is_in_window(scope, slice))
		return WF_OUT_OF_SCOPE;
	if (!wf_ranges_allow(&scope->filter->cpus, slice->cpu))
		return WF_ON_OTHER_CPU;
	if (!span->wait)
		return span->kind != WF_RUNNABLE || shows_first_run(scope->filter, span)
			       ? WF_SHOWN
			       : WF_FILTERED_OUT;
	return shows_wait(scope, span->thread, span->wait) ? WF_SHOWN : WF_FILTERED_OUT;
}

/* An interrupt's work uses the CPU, even if it is done on the idle task. */
static bool shows_sampled_thread(struct wf_scope *scope, const struct wf_sample *sample)
{
	if (!sample->thread->idle)
		return shows_thread(scope, sample->thread, sample->name, sample->thread->target);

	bool shown = sample->in_interrupt && is_picked(scope, sample->thread, sample->name) &&
		     (scope->filter->all_threads || !scope->summary->target);

	scope->showed_thread |= shown;
	return shown;
}

bool wf_scope_shows_sample(struct wf_scope *scope, const struct wf_sample *sample,
			   struct wf_slice *slice)
{
	bool counts = scope->options->unit == WF_UNIT_SAMPLES && !scope->options->weighs_samples;

	*slice = (struct wf_slice){ .thread = sample->thread,
				    .name = sample->name,
				    .cpu = sample->cpu,
				    .tid = sample->thread->tid,
				    .start = sample->time,
				    .end = sample->time,
				    .weight = counts ? 1 : sample->weight };
	return shows_sampled_thread(scope, sample) && clip(scope, slice);
}

void wf_scope_free(struct wf_scope *scope)
{
	wf_vec_free(&scope->name_verdicts);
	wf_vec_free(&scope->markers);
}
