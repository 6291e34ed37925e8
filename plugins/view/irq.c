#include <wakeflame/plugin.h>

static void irq_handler(struct wf_host *host, void *state, const struct wf_handler *handler)
{
	const enum wf_activity running = WF_ACTIVITY_RUNNING;
	struct wf_slice slice;

	if (!wf_host_shows_handler(host, handler, &slice))
		return;
	slice.path = wf_path_note(
		host, 0, handler->kind == WF_HANDLER_SOFTIRQ ? "[softirq]" : "[hardirq]", running);
	slice.path = wf_path_frame(host, slice.path, handler->name, WF_FRAME_INTERRUPT, running);
	slice.path = wf_path_stacks(host, slice.path, 0, handler->stack, handler->beyond, running);
	wf_host_emit(host, &slice);
}

const struct wf_view wf_view_irq = {
	.name = "irq",
	.summary = "the time spent in interrupt handlers",
	.title = "Interrupt time",
	.unit = WF_UNIT_US,
	.needs = WF_NEEDS_HANDLERS,
	.reach = WF_REACH_EVENTS,
	.handler = irq_handler,
};
