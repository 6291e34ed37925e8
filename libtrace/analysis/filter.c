/* Decides whose time is shown, once for all views. */
#include "host.h"

#define MARKERS_NAMED 8

bool wf_host_picks_threads(const struct wf_host *host)
{
	return host->filter->pids.count || host->filter->tids.count || host->filter->name.text;
}

static bool name_matches(struct wf_host *host, wf_name name)
{
	uint8_t *verdict = wf_vec_slot(&host->name_verdicts, name);

	if (verdict && !*verdict) {
		/* The user types the name as the outputs show it. */
		WF_SCOPED(wf_drop_memory)
		char *shown = wf_text_clean(wf_trace_text(host->trace, name));

		*verdict = shown && wf_pattern_matches(&host->filter->name, shown) ? NAME_MATCHES
										   : NAME_DIFFERS;
	}
	return verdict && *verdict == NAME_MATCHES;
}

static inline bool is_picked(struct wf_host *host, const struct wf_thread *thread, wf_name name)
{
	const struct wf_filter *filter = host->filter;
	bool picked = (!filter->name.text || name_matches(host, name)) &&
		      wf_ranges_allow(&filter->pids, thread->pid) &&
		      wf_ranges_allow(&filter->tids, thread->tid);

	host->picked_any |= picked;
	return picked;
}

static inline bool shows_thread(struct wf_host *host, const struct wf_thread *thread, wf_name name,
				bool target)
{
	bool shown = !thread->idle && is_picked(host, thread, name) &&
		     (target || host->filter->all_threads || !host->summary->target);

	host->showed_thread |= shown;
	return shown;
}

bool wf_host_would_show(struct wf_host *host, const struct wf_thread *thread)
{
	return shows_thread(host, thread, thread->name, thread->target);
}

static bool shows_length(const struct wf_filter *filter, uint64_t length)
{
	return length >= filter->min_wait.ns &&
	       (!filter->max_wait.given || length <= filter->max_wait.ns);
}

bool wf_host_shows_state(struct wf_host *host, const struct wf_thread *thread, char state)
{
	const struct wf_filter *filter = host->filter;

	if (filter->states)
		return !*filter->states || strchr(filter->states, state);
	if (host->job.view->shows_idle_waits || !thread->kernel || !strchr("SIP", state))
		return true;
	host->left_out_idle_waits = true;
	return false;
}

static bool shows_wait(struct wf_host *host, const struct wf_thread *thread,
		       const struct wf_wait *wait)
{
	return (wait->complete || !host->filter->complete_only) &&
	       shows_length(host->filter, wait->end - wait->start) &&
	       wf_host_shows_state(host, thread, wait->state);
}

/* A new thread's time before its first run is no wait, but is judged like one. */
static bool shows_first_run(const struct wf_filter *filter, const struct wf_span *span)
{
	return shows_length(filter, span->end - span->start) &&
	       (!filter->states || !*filter->states || strchr(filter->states, 'R'));
}

/* A span is reported when it ends, so a marker that has not come yet is later than all of it. */
static uint64_t resolve(const struct wf_host *host, const struct wf_moment *moment, uint64_t marked,
			uint64_t otherwise)
{
	if (!moment->given)
		return otherwise;
	if (moment->marker)
		return marked ? marked : UINT64_MAX;
	return moment->absolute ? moment->ns : host->summary->start + moment->ns;
}

struct wf_window wf_host_window(const struct wf_host *host)
{
	return (struct wf_window){ resolve(host, &host->filter->from, host->marked.from, 0),
				   resolve(host, &host->filter->to, host->marked.to, UINT64_MAX) };
}

void wf_host_note_marker(struct wf_host *host, const struct wf_event *marker)
{
	const char *text = wf_trace_text(host->trace, marker->other_name);
	const char *from = host->filter->from.marker, *to = host->filter->to.marker;

	if (host->markers.count < MARKERS_NAMED)
		wf_vec_push(&host->markers, marker->other_name);
	if (from && !host->marked.from && strcmp(from, text) == 0)
		host->marked.from = marker->time;
	else if (to && !host->marked.to && marker->time >= wf_host_window(host).from &&
		 strcmp(to, text) == 0)
		host->marked.to = marker->time;
}

static bool clip_to_window(struct wf_host *host, struct wf_slice *slice)
{
	struct wf_window window = wf_host_window(host);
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

static inline bool is_in_window(struct wf_host *host, struct wf_slice *slice)
{
	return (!host->filter->from.given && !host->filter->to.given) ||
	       clip_to_window(host, slice);
}

static inline bool clip(struct wf_host *host, struct wf_slice *slice)
{
	return wf_ranges_allow(&host->filter->cpus, slice->cpu) && is_in_window(host, slice);
}

bool wf_host_shows_time(struct wf_host *host, int32_t cpu, uint64_t start, uint64_t end,
			uint64_t weight, struct wf_slice *slice)
{
	*slice = (struct wf_slice){ .cpu = cpu, .start = start, .end = end, .weight = weight };
	return !wf_host_picks_threads(host) && clip(host, slice);
}

bool wf_host_shows_handler(struct wf_host *host, const struct wf_handler *handler,
			   struct wf_slice *slice)
{
	*slice = (struct wf_slice){ .cpu = handler->cpu,
				    .tid = handler->interrupted->tid,
				    .start = handler->start,
				    .end = handler->end,
				    .weight = handler->own_ns };
	if (!is_picked(host, handler->interrupted, handler->interrupted->name))
		return false;
	host->showed_thread = true;
	return clip(host, slice);
}

enum wf_showing wf_host_judge_span(struct wf_host *host, const struct wf_span *span,
				   struct wf_slice *slice)
{
	*slice = (struct wf_slice){ .thread = span->thread,
				    .name = span->name,
				    .cpu = span->cpu,
				    .tid = span->thread->tid,
				    .start = span->start,
				    .end = span->end,
				    .weight = span->end - span->start };
	if (!shows_thread(host, span->thread, span->name, span->target) ||
	    !is_in_window(host, slice))
		return WF_OUT_OF_SCOPE;
	if (!wf_ranges_allow(&host->filter->cpus, slice->cpu))
		return WF_ON_OTHER_CPU;
	if (!span->wait)
		return span->kind != WF_RUNNABLE || shows_first_run(host->filter, span)
			       ? WF_SHOWN
			       : WF_FILTERED_OUT;
	if (!shows_wait(host, span->thread, span->wait))
		return WF_FILTERED_OUT;
	host->waited_ns += slice->weight;
	host->estimated_ns += span->wait->estimated ? slice->weight : 0;
	if (span->wait->user_stack)
		wf_host_weigh_user_stack(host, span->wait->user_stack, false, slice->weight);
	return WF_SHOWN;
}

bool wf_host_shows_span(struct wf_host *host, const struct wf_span *span, struct wf_slice *slice)
{
	return wf_host_judge_span(host, span, slice) == WF_SHOWN;
}

/* An interrupt's work uses the CPU, even if it is done on the idle task. */
static bool shows_sampled_thread(struct wf_host *host, const struct wf_sample *sample)
{
	if (!sample->thread->idle)
		return shows_thread(host, sample->thread, sample->name, sample->thread->target);

	bool shown = sample->in_interrupt && is_picked(host, sample->thread, sample->name) &&
		     (host->filter->all_threads || !host->summary->target);

	host->showed_thread |= shown;
	return shown;
}

bool wf_host_shows_sample(struct wf_host *host, const struct wf_sample *sample,
			  struct wf_slice *slice)
{
	bool counts =
		host->job.options.unit == WF_UNIT_SAMPLES && !host->job.options.weighs_samples;

	*slice = (struct wf_slice){ .thread = sample->thread,
				    .name = sample->name,
				    .cpu = sample->cpu,
				    .tid = sample->thread->tid,
				    .start = sample->time,
				    .end = sample->time,
				    .weight = counts ? 1 : sample->weight };
	if (!shows_sampled_thread(host, sample) || !clip(host, slice))
		return false;
	if (sample->user_stack)
		wf_host_weigh_user_stack(host, sample->user_stack, true, slice->weight);
	return true;
}

void wf_host_count_unknown(struct wf_host *host, const struct wf_span *span)
{
	struct wf_slice slice;

	if (wf_host_shows_span(host, span, &slice))
		host->unknown_ns += slice.weight;
}

void wf_host_try_match(struct wf_host *host, const struct wf_span *span)
{
	shows_thread(host, span->thread, span->name, span->target);
}
