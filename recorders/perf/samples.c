/* Stores the samples of perf's clock. */
#include "libtrace/events/named_frame.h"
#include "perf.h"

/* These samples are not in order with ftrace's events, so they get lanes of their own. */
static uint32_t lane_of(const struct perf *perf, int cpu)
{
	return WF_LANE_FIRST_BUFFER + (uint32_t)perf->setup.tracer->buffers.count + cpu;
}

static bool is_idle_time(struct perf *perf, const struct wf_event *event)
{
	return !event->tid &&
	       wf_stack_parts(&perf->resolver.kernel_stacks, perf->setup.trace, event->stack)
			       .context == WF_CONTEXT_TASK;
}

static void store_sample(struct perf *perf, int cpu, const struct wf_perf_sample *sample)
{
	struct wf_trace *trace = perf->setup.trace;
	struct wf_event event = { .type = WF_EVENT_SAMPLE,
				  .context = WF_CONTEXT_HARDIRQ,
				  .time = sample->user.time,
				  .cpu = cpu,
				  .tid = sample->tid };

	if (event.tid < 0 || event.time < perf->setup.clock->start ||
	    (perf->setup.clock->stop && event.time > perf->setup.clock->stop))
		return;
	event.stack = wf_kallsyms_stack(perf->setup.kallsyms, trace, sample->kernel_chain,
					sample->kernel_depth, NULL);
	if (is_idle_time(perf, &event))
		return;
	if (perf->setup.options->user_stacks != WF_USER_STACKS_NONE &&
	    wf_resolver_wants(&perf->resolver, &event))
		event.user_stack = wf_perf_user_stack(perf, &sample->user).stack;
	if (!event.stack && !event.user_stack)
		event.user_stack = wf_call_by_name(trace, 0, "[user]");
	wf_stage_pass(&perf->user.stage, lane_of(perf, cpu), &event);
}

void wf_perf_store_samples(struct perf *perf, int cpu)
{
	struct ring *ring = &perf->cpus.items[cpu].rings[RING_SAMPLES];
	struct wf_notes *warnings = &perf->setup.trace->warnings;
	struct wf_perf_sample sample;

	wf_ring_sync(ring);
	for (const struct perf_event_header *record; (record = wf_ring_at(ring, ring->tail));
	     ring->tail += record->size) {
		if (wf_perf_parse_sample(record, false, perf->max_depth, &sample))
			store_sample(perf, cpu, &sample);
		else if (record->type == PERF_RECORD_THROTTLE)
			wf_notes_add(warnings,
				     "the kernel throttled the samples; choose a lower -F");
		else if (wf_perf_lost(record))
			wf_stage_annotate(perf->user.stage.next, perf->setup.clock,
					  (struct wf_event){ .type = WF_EVENT_LOSS,
							     .value = wf_perf_lost(record) });
	}
	wf_ring_sync(ring);
}
