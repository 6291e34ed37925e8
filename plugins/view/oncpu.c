#include <wakeflame/plugin.h>

struct oncpu {
	struct wf_sharing running;
};

static bool counts_samples(const struct wf_host *host)
{
	return wf_host_options(host)->unit == WF_UNIT_SAMPLES;
}

static void oncpu_sample(struct wf_host *host, void *state, const struct wf_sample *sample)
{
	struct oncpu *oncpu = state;
	struct wf_slice slice;

	if (!wf_host_shows_sample(host, sample, &slice))
		return;
	slice.path = wf_path_sample(host, 0, sample);
	if (counts_samples(host))
		wf_host_emit(host, &slice);
	else if (sample->in_running_span && !sample->thread->idle)
		wf_sharing_add_sample(host, &oncpu->running, &slice);
}

static void oncpu_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct oncpu *oncpu = state;
	struct wf_slice slice;

	if (span->kind != WF_RUNNING || counts_samples(host) ||
	    !wf_host_shows_span(host, span, &slice))
		return;
	if (span->steal) {
		slice.path = wf_path_steal(host, 0, span);
		wf_host_emit(host, &slice);
		return;
	}
	wf_sharing_emit_ended(host, &oncpu->running, 0);
	wf_sharing_add_time(host, &oncpu->running, &slice);
}

static struct wf_error *oncpu_end(struct wf_host *host, void *state)
{
	wf_sharing_emit(host, &((struct oncpu *)state)->running, 0);
	return NULL;
}

static void oncpu_destroy(void *state)
{
	wf_sharing_free(&((struct oncpu *)state)->running);
}

const struct wf_view wf_view_oncpu = {
	.name = "oncpu",
	.summary = "where threads ran",
	.title = "On-CPU time",
	.unit = WF_UNIT_SAMPLES,
	.activity = WF_ACTIVITY_RUNNING,
	.needs = WF_NEEDS_SAMPLES,
	.reach = WF_REACH_EVENTS,
	.shows_steal = true,
	.state_size = sizeof(struct oncpu),
	.span = oncpu_span,
	.sample = oncpu_sample,
	.end = oncpu_end,
	.destroy = oncpu_destroy,
};
