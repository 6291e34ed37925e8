#include <wakeflame/plugin.h>

static void offcpu_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct wf_slice slice;

	if (!span->wait || !wf_host_shows_span(host, span, &slice))
		return;
	slice.path = wf_path_span(host, 0, span);
	wf_host_emit(host, &slice);
}

const struct wf_view wf_view_offcpu = {
	.name = "offcpu",
	.summary = "where threads waited",
	.title = "Off-CPU time",
	.unit = WF_UNIT_US,
	.activity = WF_ACTIVITY_BLOCKED,
	.needs = WF_NEEDS_SWITCHES,
	.reach = WF_REACH_WINDOW,
	.takes_summed_waits = true,
	.span = offcpu_span,
};
