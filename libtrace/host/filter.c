/* Decides whose time is shown, once for all views. */
#include "host.h"

static bool shows_thread(const struct wf_host *host, const struct wf_thread *thread, bool target)
{
	return !thread->idle && (target || host->filter->all_threads || !host->summary->target);
}

static bool shows_wait(struct wf_host *host, const struct wf_thread *thread,
		       const struct wf_wait *wait)
{
	const struct wf_filter *filter = host->filter;

	if (filter->complete_only && !wait->complete)
		return false;
	if (filter->states)
		return !*filter->states || strchr(filter->states, wait->state);
	if (host->job.view->shows_idle_waits || !thread->kernel || !strchr("SIP", wait->state))
		return true;
	host->left_out_idle_waits = true;
	return false;
}

bool wf_host_shows_time(struct wf_host *host, int32_t cpu, uint64_t start, uint64_t end,
			uint64_t weight, struct wf_slice *slice)
{
	(void)host;
	*slice = (struct wf_slice){ .cpu = cpu, .start = start, .end = end, .weight = weight };
	return true;
}

bool wf_host_shows_span(struct wf_host *host, const struct wf_span *span, struct wf_slice *slice)
{
	if (!shows_thread(host, span->thread, span->target) ||
	    !wf_host_shows_time(host, span->cpu, span->start, span->end, span->end - span->start,
				slice) ||
	    (span->wait && !shows_wait(host, span->thread, span->wait)))
		return false;
	slice->thread = span->thread;
	slice->name = span->name;
	return true;
}

bool wf_host_shows_sample(struct wf_host *host, const struct wf_sample *sample,
			  struct wf_slice *slice)
{
	if (!shows_thread(host, sample->thread, sample->thread->target) ||
	    !wf_host_shows_time(host, sample->cpu, sample->time, sample->time, 1, slice))
		return false;
	slice->thread = sample->thread;
	slice->name = sample->name;
	return true;
}

void wf_host_count_unknown(struct wf_host *host, const struct wf_span *span)
{
	struct wf_slice slice;

	if (span->kind == WF_UNKNOWN && wf_host_shows_span(host, span, &slice))
		host->unknown_ns += slice.weight;
}
