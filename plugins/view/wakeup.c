#include <wakeflame/plugin.h>

static void wakeup_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	const struct wf_waker *waker = span->wait ? &span->wait->waker : NULL;
	struct wf_slice slice;

	if (!waker || !waker->name || !wf_host_shows_span(host, span, &slice))
		return;
	slice.path = wf_path_frame(host, 0, waker->name,
				   waker->thread ? WF_FRAME_THREAD : WF_FRAME_INTERRUPT,
				   WF_ACTIVITY_WAKING);
	slice.path = wf_path_stacks(host, slice.path, waker->user_stack, waker->stack,
				    waker->beyond, WF_ACTIVITY_WAKING);
	slice.path = wf_path_resources(host, slice.path, span->wait);
	wf_host_emit(host, &slice);
}

const struct wf_view wf_view_wakeup = {
	.name = "wakeup",
	.summary = "who ended the most waiting, and from where",
	.title = "Wakeups",
	.unit = WF_UNIT_US,
	.activity = WF_ACTIVITY_BLOCKED,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.reach = WF_REACH_WAITS,
	.thread_last = true,
	.span = wakeup_span,
};
