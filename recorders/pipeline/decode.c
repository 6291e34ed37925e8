#include "decode.h"

/* An event is stamped a little before it can be read; longer if its vCPU is descheduled. */
#define COMMIT_MARGIN (50 * WF_MS)
#define STACK_PATIENCE (250 * WF_MS)

struct lane {
	struct wf_ftrace_stream stream;
	struct wf_decode_tally *tally;
	struct wf_stage *next;
	uint32_t number;
	bool is_of_twins;
};

struct wf_decode {
	const struct wf_tracer *tracer;
	struct wf_trace *trace;
	const struct wf_clock *clock;
	struct wf_decode_tally tally;
	WF_VEC(struct lane) lanes; /* by buffer; it never grows, since the streams point into it */
};

struct wf_decode *wf_decode_new(const struct wf_tracer *tracer, struct wf_trace *trace,
				const struct wf_clock *clock)
{
	struct wf_decode *decode = wf_alloc(1, sizeof(*decode));

	if (!decode)
		return NULL;
	*decode = (struct wf_decode){ .tracer = tracer, .trace = trace, .clock = clock };
	if (!tracer->buffers.count || wf_vec_slot(&decode->lanes, tracer->buffers.count - 1))
		return decode;
	free(decode);
	return NULL;
}

void wf_decode_free(struct wf_decode *decode)
{
	if (!decode)
		return;
	wf_vec_for_each(lane, &decode->lanes)
		wf_ftrace_stream_free(&lane->stream);
	wf_vec_free(&decode->lanes);
	free(decode);
}

static inline void count(struct wf_decode_tally *tally, const struct wf_event *event, uint64_t time)
{
	if (event->type == WF_EVENT_SWITCH)
		tally->last_switch = time;
	else if (event->type == WF_EVENT_WAKING)
		tally->last_waking = time;
}

static struct wf_error *pass_event(void *context, const struct wf_event *event)
{
	struct lane *lane = context;

	count(lane->tally, event, event->time);
	lane->next->take(lane->next, lane->number, event);
	return NULL;
}

static struct wf_error *pass_twin(void *context, const struct wf_event *event)
{
	struct lane *lane = context;

	lane->next->take(lane->next, lane->number, event);
	return NULL;
}

static struct wf_error *pass_run(void *context, struct wf_run *run)
{
	struct lane *lane = context;

	for (size_t i = 0; i < run->kind_count; i++)
		count(lane->tally, &run->kinds[i], run->times[0]);
	lane->next->take_run(lane->next, lane->number, run);
	return NULL;
}

static bool all_take_runs(const struct wf_stage *stage)
{
	while (stage && stage->take_run)
		stage = stage->next;
	return !stage;
}

void wf_decode_begin(struct wf_decode *decode, struct wf_stage *first)
{
	const struct wf_tracer *tracer = decode->tracer;

	for (uint32_t i = 0; i < decode->lanes.count; i++) {
		const struct wf_cpu_buffer *buffer = &tracer->buffers.items[i];
		struct lane *lane = &decode->lanes.items[i];
		bool is_of_twins = tracer->has_twins && buffer->use == WF_INSTANCE_MAIN;
		struct wf_event_sink sink = { is_of_twins ? pass_twin : pass_event, lane };

		*lane = (struct lane){ wf_tracer_stream(tracer, buffer, sink), &decode->tally,
				       first, WF_LANE_FIRST_BUFFER + i, is_of_twins };
		lane->stream.whole_until = decode->clock->start;
		if (!is_of_twins && all_take_runs(first))
			lane->stream.take_run = pass_run;
	}
}

static struct wf_error *take_page(void *context, size_t buffer, const void *page, size_t size,
				  uint64_t *reached)
{
	struct wf_decode *decode = context;
	struct wf_ftrace_stream *stream = &decode->lanes.items[buffer].stream;
	struct wf_error *error = wf_tracer_decode(stream, page, size, &decode->trace->warnings);

	*reached = stream->whole_until;
	return error;
}

static struct wf_error *note_emptied(void *context, size_t buffer, uint64_t time)
{
	struct wf_decode *decode = context;
	struct wf_ftrace_stream *stream = &decode->lanes.items[buffer].stream;

	if (!decode->clock->stop)
		stream->whole_until =
			WF_MAX(stream->whole_until, time - WF_MIN(time, COMMIT_MARGIN));
	return wf_pairing_expire(&stream->pairing, time - WF_MIN(time, STACK_PATIENCE));
}

struct wf_page_sink wf_decode_sink(struct wf_decode *decode)
{
	return (struct wf_page_sink){ take_page, note_emptied, decode };
}

struct wf_error *wf_decode_release(struct wf_decode *decode, size_t buffer, uint64_t time)
{
	struct wf_pairing *pairing = &decode->lanes.items[buffer].stream.pairing;

	return pairing->held.count ? wf_pairing_expire(pairing, time) : NULL;
}

bool wf_decode_holds_events(const struct wf_decode *decode, size_t buffer)
{
	return decode->lanes.items[buffer].stream.pairing.held.count;
}

uint64_t wf_decode_horizon(const struct wf_decode *decode, const struct wf_drain *drain,
			   uint64_t now)
{
	uint64_t stop = decode->clock->stop, horizon = stop ? stop : now;

	for (size_t i = 0; i < decode->lanes.count; i++)
		if (!stop || wf_drain_read_until(drain, i) < now ||
		    wf_decode_holds_events(decode, i))
			horizon =
				WF_MIN(horizon, wf_ftrace_horizon(&decode->lanes.items[i].stream));
	return horizon;
}

struct wf_error *wf_decode_finish(struct wf_decode *decode)
{
	for (size_t i = 0; i < decode->lanes.count; i++) {
		WF_SCOPED(wf_drop_memory)
		char *stats = wf_tracer_buffer_stats(decode->tracer, i);

		WF_TRY(wf_ftrace_finish(&decode->lanes.items[i].stream, stats));
	}
	return NULL;
}

void wf_decode_renumber(struct wf_decode *decode, const struct wf_trace *old)
{
	wf_ftrace_forget_ids(decode->tracer->decoder);
	wf_vec_for_each(lane, &decode->lanes)
		wf_vec_for_each(event, &lane->stream.pairing.held)
			wf_trace_adopt_event(decode->trace, old, event);
}

const struct wf_decode_tally *wf_decode_tally(const struct wf_decode *decode)
{
	return &decode->tally;
}

/* A lost twin costs a stack, but no event. */
uint64_t wf_decode_lost(const struct wf_decode *decode)
{
	uint64_t lost = 0;

	wf_vec_for_each(lane, &decode->lanes)
		lost += lane->is_of_twins ? 0 : lane->stream.lost;
	return lost;
}
