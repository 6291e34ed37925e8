/* Stores the samples of perf's clock. */
#include "perf.h"

static bool is_idle_time(struct perf *perf, const struct wf_event *event)
{
	return !event->tid &&
	       wf_stack_parts(&perf->resolver.kernel_stacks, &perf->capture->trace, event->stack)
			       .context == WF_CONTEXT_TASK;
}

static void store_sample(struct perf *perf, int cpu, const struct perf_sample *sample)
{
	struct wf_capture *capture = perf->capture;
	struct wf_trace *trace = &capture->trace;
	struct wf_event event = { .type = WF_EVENT_SAMPLE,
				  .context = WF_CONTEXT_HARDIRQ,
				  .time = sample->user.time,
				  .cpu = cpu,
				  .tid = sample->tid };

	if (event.tid < 0 || event.time < capture->start_time ||
	    (capture->stopped && event.time > capture->stop_time))
		return;
	event.stack = wf_kallsyms_stack(&capture->kallsyms, trace, sample->kernel_chain,
					sample->kernel_depth);
	if (is_idle_time(perf, &event))
		return;
	if (capture->options.user_stacks != WF_USER_STACKS_NONE &&
	    wf_resolver_wants(&perf->resolver, &event))
		event.user_stack = wf_perf_user_stack(perf, &sample->user);
	if (!event.stack && !event.user_stack) {
		struct wf_location somewhere = { .function = wf_trace_name(trace, "[user]") };

		event.user_stack = wf_trace_call(trace, 0, wf_trace_location(trace, &somewhere));
	}
	wf_capture_store(capture, wf_capture_spare_lane(capture, cpu), &event);
}

void wf_perf_store_samples(struct perf *perf, int cpu)
{
	struct ring *ring = &perf->cpus.items[cpu].rings[RING_SAMPLES];
	struct wf_notes *warnings = &perf->capture->trace.warnings;
	struct perf_sample sample;

	wf_ring_sync(ring);
	for (const struct perf_event_header *record; (record = wf_ring_at(ring, ring->tail));
	     ring->tail += record->size) {
		if (wf_perf_parse_sample(record, false, perf->max_depth, &sample))
			store_sample(perf, cpu, &sample);
		else if (record->type == PERF_RECORD_THROTTLE)
			wf_notes_add(warnings,
				     "the kernel throttled the samples; choose a lower -F");
		else if (wf_perf_lost(record))
			wf_capture_annotate(perf->capture,
					    (struct wf_event){ .type = WF_EVENT_LOSS,
							       .value = wf_perf_lost(record) });
	}
	wf_ring_sync(ring);
}
