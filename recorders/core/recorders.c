/* The recorders that the configuration selects. */
#include "core.h"

const struct wf_recorder *const wf_recorders[] = {
#ifdef CONFIG_RECORDER_SCHED
	&wf_recorder_sched,
#endif
#ifdef CONFIG_RECORDER_TICK
	&wf_recorder_tick,
#endif
#ifdef CONFIG_RECORDER_IRQ
	&wf_recorder_irq,
#endif
#ifdef CONFIG_RECORDER_XEN
	&wf_recorder_xen,
#endif
#ifdef CONFIG_RECORDER_STEAL
	&wf_recorder_steal,
#endif
	NULL,
};

const struct wf_capture_options *wf_capture_options(const struct wf_capture *capture)
{
	return &capture->options;
}

struct wf_trace *wf_capture_trace(struct wf_capture *capture)
{
	return &capture->trace;
}

struct wf_ftrace *wf_capture_decoder(struct wf_capture *capture)
{
	return capture->ftrace;
}

const struct wf_kallsyms *wf_capture_kallsyms(const struct wf_capture *capture)
{
	return &capture->kallsyms;
}

bool wf_capture_samples_tickless_cpus(const struct wf_capture *capture)
{
	return capture->perf_samples_tickless_cpus;
}

void wf_capture_annotate(struct wf_capture *capture, struct wf_event event)
{
	event.time = capture->stopped ? capture->stop_time : wf_capture_now(capture);
	event.cpu = WF_NO_CPU;
	wf_capture_store(capture, LANE_ANNOTATIONS, &event);
}
