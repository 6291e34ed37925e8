/* Tells the watcher of waits about the switches that no drain has reached yet. */
#include "perf.h"

static void peek_at(struct perf *perf, struct perf_cpu *cpu)
{
	struct ring *ring = &cpu->rings[RING_STACKS];
	struct wf_wait_watcher *watcher = perf->user.watcher;
	const struct perf_event_header *record;

	wf_ring_learn_head(ring);
	for (cpu->peeked = WF_MAX(cpu->peeked, ring->tail);
	     (record = wf_ring_at(ring, cpu->peeked)); cpu->peeked += record->size) {
		struct wf_perf_sample sample;
		struct wf_event event = { 0 };

		if (!wf_perf_parse_sample(record, true, perf->max_depth, &sample) ||
		    !wf_ftrace_identify(perf->setup.tracer->decoder, sample.tracepoint.at,
					wf_cursor_left(&sample.tracepoint), &event) ||
		    event.type != WF_EVENT_SWITCH)
			continue;
		event.time = sample.user.time;
		/* A kernel thread has no user stack. */
		watcher->note_switch(watcher, &event, sample.user.depth ? sample.user.pid : 0);
	}
}

uint64_t wf_perf_serve_watcher(struct perf *perf)
{
	struct wf_wait_watcher *watcher = perf->user.watcher;
	uint64_t left = watcher ? watcher->time_to_next_look(watcher) : UINT64_MAX;

	if (left)
		return left;
	wf_vec_for_each(cpu, &perf->cpus)
		if (cpu->rings[RING_STACKS].control)
			peek_at(perf, cpu);
	watcher->look(watcher);
	return watcher->time_to_next_look(watcher);
}
