#include "own_segments.h"
#include "libtrace/events/kinds.h"

struct lane {
	uint64_t sent;	     /* the packet that the running thread has just sent, or 0 */
	bool delivers_own;   /* the latest packet to arrive was such a one */
	uint64_t connection; /* of the latest such segment */
};

struct own_segments {
	struct wf_stage stage;
	const struct wf_trace *trace;
	WF_VEC(struct lane) lanes;
};

/* The same for both directions. */
static uint64_t connection_of(const struct wf_event *segment)
{
	uint16_t local = (uint16_t)(segment->value >> 16), peer = (uint16_t)segment->value;

	return wf_port_pair(WF_MIN(local, peer), WF_MAX(local, peer));
}

/* Other devices' packets have no events, so their segments can follow a loopback packet's. */
static bool came_over_loopback(const struct wf_trace *trace, const struct wf_event *segment)
{
	return segment->name == segment->other_name ||
	       wf_starts_with(wf_trace_text(trace, segment->name), "127.");
}

static bool is_own(const struct wf_trace *trace, struct lane *lane, const struct wf_event *segment)
{
	if (!came_over_loopback(trace, segment))
		return false;
	if (lane->delivers_own)
		lane->connection = connection_of(segment);
	lane->delivers_own = false;
	/* The kernel answers such a segment by itself, as with an acknowledgement. */
	return connection_of(segment) == lane->connection;
}

static void follow_packets(struct lane *lane, const struct wf_event *event)
{
	if (event->type == WF_EVENT_PACKET_SENT && event->context == WF_CONTEXT_TASK) {
		lane->sent = event->value;
	} else if (event->type == WF_EVENT_PACKET_RECEIVED) {
		lane->delivers_own = lane->sent && event->value == lane->sent;
		lane->sent = 0;
	} else if (event->type == WF_EVENT_SWITCH || event->type == WF_EVENT_GAP_END ||
		   event->context == WF_CONTEXT_HARDIRQ) {
		/* It went to another CPU, and the kernel soon uses its address again. */
		lane->sent = 0;
	}
}

static void take(struct wf_stage *stage, uint32_t number, const struct wf_event *event)
{
	struct own_segments *segments = (struct own_segments *)stage;
	struct lane *lane = wf_vec_slot(&segments->lanes, number);

	if (lane)
		follow_packets(lane, event);
	if (event->type != WF_EVENT_TCP_SEGMENT || (lane && is_own(segments->trace, lane, event)))
		wf_stage_pass(stage, number, event);
}

static void take_run(struct wf_stage *stage, uint32_t number, struct wf_run *run)
{
	struct lane *lane = wf_vec_slot(&((struct own_segments *)stage)->lanes, number);

	for (size_t kind = 0; lane && kind < run->kind_count; kind++)
		follow_packets(lane, &run->kinds[kind]);
	wf_stage_pass_run(stage, number, run);
}

struct wf_stage *wf_own_segments_new(const struct wf_trace *trace)
{
	struct own_segments *segments = wf_alloc(1, sizeof(*segments));

	if (!segments)
		return NULL;
	*segments = (struct own_segments){ { take, .take_run = take_run }, .trace = trace };
	return &segments->stage;
}

void wf_own_segments_free(struct wf_stage *stage)
{
	if (stage)
		wf_vec_free(&((struct own_segments *)stage)->lanes);
	free(stage);
}
