#include "libtrace/analysis/host.h"

struct runq {
	struct wf_store *store;
	wf_name dashes, idle, unknown;
};

static void runq_begin(struct wf_host *host, void *state)
{
	struct wf_trace *trace = wf_host_trace(host);
	struct runq *runq = state;

	runq->store = wf_host_store(host, WF_STORE_HOLDERS);
	runq->dashes = wf_trace_name(trace, "--");
	runq->idle = wf_trace_name(trace, "[idle]");
	runq->unknown = wf_trace_name(trace, "[unknown]");
}

static void runq_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct runq *runq = state;
	struct wf_slice slice;

	if (span->kind != WF_RUNNABLE || !wf_host_shows_span(host, span, &slice))
		return;

	uint64_t end = slice.end;
	wf_path path = span->wait ? wf_path_wait(host, 0, span->wait)
				  : wf_path_note(host, 0, "[fork]", WF_ACTIVITY_RUNNABLE);

	path = wf_path_frame(host, path, runq->dashes, WF_FRAME_HOP, WF_ACTIVITY_WAKING);
	if (span->throttle || span->steal) {
		slice.path = span->steal ? wf_path_steal(host, path, span)
					 : wf_path_frame(host, path, span->throttle, WF_FRAME_NOTE,
							 WF_ACTIVITY_RUNNABLE);
		wf_host_emit(host, &slice);
		return;
	}
	for (slice.end = slice.start; slice.end < end;) {
		struct wf_tenure part = wf_store_holder(runq->store, span->cpu, slice.end, end);

		if (part.name)
			slice.path = wf_path_frame(host, path, part.name, WF_FRAME_THREAD,
						   WF_ACTIVITY_RUNNING);
		else
			slice.path =
				wf_path_frame(host, path, part.idle ? runq->idle : runq->unknown,
					      WF_FRAME_NOTE, WF_ACTIVITY_UNKNOWN);
		slice.start = part.start;
		slice.end = part.end;
		slice.weight = part.end - part.start;
		wf_host_emit(host, &slice);
	}
}

const struct wf_view wf_view_runq = {
	.name = "runq",
	.summary = "who held the CPU while threads were ready to run",
	.title = "Run-queue time",
	.unit = WF_UNIT_US,
	.activity = WF_ACTIVITY_RUNNABLE,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.reach = WF_REACH_WAITS,
	.shows_steal = true,
	.state_size = sizeof(struct runq),
	.begin = runq_begin,
	.span = runq_span,
};
