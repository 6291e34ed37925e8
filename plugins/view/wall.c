#include <wakeflame/plugin.h>

struct wall {
	wf_path states[WF_SPAN_KINDS];
	struct wf_sharing running;
};

static void wall_begin(struct wf_host *host, void *state)
{
	wf_path *states = ((struct wall *)state)->states;

	states[WF_RUNNING] = wf_path_note(host, 0, "[running]", WF_ACTIVITY_RUNNING);
	states[WF_RUNNABLE] = wf_path_note(host, 0, "[runnable]", WF_ACTIVITY_RUNNABLE);
	states[WF_BLOCKED] = wf_path_note(host, 0, "[blocked]", WF_ACTIVITY_BLOCKED);
	states[WF_UNKNOWN] = wf_path_note(host, 0, "[unknown]", WF_ACTIVITY_UNKNOWN);
}

static void wall_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct wall *wall = state;
	struct wf_slice slice;
	enum wf_showing showing = wf_host_judge_span(host, span, &slice);

	if (showing == WF_FILTERED_OUT) {
		slice.path = wf_path_note(host, wall->states[span->kind], "[filtered out]",
					  WF_ACTIVITY_UNKNOWN);
		wf_host_emit(host, &slice);
	}
	if (showing != WF_SHOWN)
		return;
	if (span->kind == WF_RUNNING && !span->steal) {
		wf_sharing_emit_ended(host, &wall->running, wall->states[WF_RUNNING]);
		wf_sharing_add_time(host, &wall->running, &slice);
		return;
	}
	slice.path = wf_path_span(host, wall->states[span->kind], span);
	wf_host_emit(host, &slice);
}

static void wall_sample(struct wf_host *host, void *state, const struct wf_sample *sample)
{
	struct wf_slice slice;

	if (!sample->in_running_span || sample->thread->idle ||
	    !wf_host_shows_sample(host, sample, &slice))
		return;
	slice.path = wf_path_sample(host, 0, sample);
	wf_sharing_add_sample(host, &((struct wall *)state)->running, &slice);
}

static struct wf_error *wall_end(struct wf_host *host, void *state)
{
	struct wall *wall = state;

	wf_sharing_emit(host, &wall->running, wall->states[WF_RUNNING]);
	return NULL;
}

static void wall_destroy(void *state)
{
	wf_sharing_free(&((struct wall *)state)->running);
}

const struct wf_view wf_view_wall = {
	.name = "wall",
	.summary = "each thread's whole lifetime: running, runnable, blocked or unknown",
	.title = "Wall time",
	.unit = WF_UNIT_US,
	.activity = WF_ACTIVITY_UNKNOWN,
	.needs = WF_NEEDS_SWITCHES,
	.reach = WF_REACH_WAITS,
	.shows_idle_waits = true,
	.shows_steal = true,
	.state_size = sizeof(struct wall),
	.begin = wall_begin,
	.span = wall_span,
	.sample = wall_sample,
	.end = wall_end,
	.destroy = wall_destroy,
};
