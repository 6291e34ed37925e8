#include <wakeflame/plugin.h>

static void offwake_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct wf_slice slice;

	if (!span->wait || !wf_host_shows_span(host, span, &slice))
		return;
	slice.path = wf_path_span(host, 0, span);
	if (span->wait->waker.name)
		slice.path = wf_path_hop(host, slice.path, &span->wait->waker);
	wf_host_emit(host, &slice);
}

const struct wf_view wf_view_offwake = {
	.name = "offwake",
	.summary = "where threads waited, and who woke them",
	.title = "Off-wake time",
	.unit = WF_UNIT_US,
	.activity = WF_ACTIVITY_BLOCKED,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.reach = WF_REACH_WAITS,
	.span = offwake_span,
};
