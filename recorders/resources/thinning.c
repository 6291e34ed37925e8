#include <limits.h>

#include <wakeflame/kernel.h>

#include "libtrace/events/kinds.h"
#include "thinning.h"

#define MOST_UNDELIVERED 64

struct events {
	struct wf_event *items;
	size_t count, capacity;
};

struct lane {
	struct events sent;	  /* packets that this CPU has not delivered yet */
	struct wf_event segment;  /* held until the next event shows whether it woke anyone */
	uint64_t last_break;	  /* the latest switch or hard interrupt */
	bool told_of_packet;	  /* a reader would take later wakings for that packet's too */
	bool delivers_own_packet; /* the running softirq does, for the thread that it runs on */
};

struct device {
	int32_t key;
};

struct thinning {
	struct wf_stage stage;
	struct wf_trace *trace;
	const struct wf_clock *clock;
	bool is_one_lane;
	uint64_t *senders_doubted_at;
	struct wf_stack_cache stacks;
	uint64_t horizon;
	WF_VEC(struct lane) lanes;
	WF_TABLE(struct device) devices;
	struct events late; /* sent packets that a reader must be told of, in any order */
};

/* It is stamped before every event that is still to be stored. */
static void name_device(struct thinning *thinning, int32_t device)
{
	char link[64], target[PATH_MAX] = "";

	if (wf_table_get(&thinning->devices, &device))
		return;
	wf_table_put(&thinning->devices, &device);
	snprintf(link, sizeof(link), "/sys/dev/block/%u:%u", wf_device_major(device),
		 wf_device_minor(device));
	if (readlink(link, target, sizeof(target) - 1) > 0)
		wf_stage_pass(
			&thinning->stage, WF_LANE_DEVICES,
			&(struct wf_event){
				.type = WF_EVENT_DEVICE,
				.time = WF_MAX(thinning->horizon, thinning->clock->start),
				.cpu = WF_NO_CPU,
				.other = device,
				.other_name = wf_trace_name(thinning->trace, basename(target)) });
}

static void release_segment(struct thinning *thinning, uint32_t number, bool is_needed)
{
	struct wf_event *segment = &thinning->lanes.items[number].segment;

	if (segment->type && is_needed)
		wf_stage_pass(&thinning->stage, number, segment);
	segment->type = 0;
}

/* A packet that its sender delivers at once needs no event: the waking's stack shows that. */
static void receive(struct thinning *thinning, uint32_t number, struct wf_event event)
{
	struct lane *lane = &thinning->lanes.items[number];
	struct wf_event *sent = lane->sent.items;
	size_t index = 0;

	while (index < lane->sent.count && sent[index].value != event.value)
		index++;

	bool is_late = index == lane->sent.count ||
		       (sent[index].context == WF_CONTEXT_TASK &&
			(sent[index].tid != event.tid || sent[index].time <= lane->last_break));

	lane->delivers_own_packet =
		!is_late && (sent[index].context == WF_CONTEXT_TASK || lane->delivers_own_packet);
	if (index < lane->sent.count) {
		if (is_late)
			wf_vec_push(&thinning->late, sent[index]);
		memmove(sent + index, sent + index + 1,
			(--lane->sent.count - index) * sizeof(*sent));
	}
	event.value = is_late ? event.value : 0;
	if (is_late || lane->told_of_packet)
		wf_stage_pass(&thinning->stage, number, &event);
	lane->told_of_packet = is_late;
}

/* The reader then joins these packets with their deliveries, which may be on another CPU. */
static void give_up_delivery(struct thinning *thinning, struct lane *lane)
{
	wf_vec_for_each(sent, &lane->sent)
		wf_vec_push(&thinning->late, *sent);
	lane->sent.count = 0;
}

/*
 * Where a budget has skipped the stack of a softirq's waking, a flag says what the stack would
 * have. The other stacks check that: only loopback's packets have events, and a veth's look the
 * same.
 */
static void mark_sender(struct thinning *thinning, const struct lane *lane, struct wf_event *waking)
{
	if (!waking->stack && lane->delivers_own_packet)
		waking->flags |= WF_FLAG_OWN_PACKET;
	else if (waking->stack && !lane->delivers_own_packet && !lane->told_of_packet &&
		 wf_stack_parts(&thinning->stacks, thinning->trace, waking->stack).loopback)
		*thinning->senders_doubted_at = waking->time;
}

static bool is_softirqs_waking(const struct wf_event *event)
{
	return event->type == WF_EVENT_WAKING && event->context == WF_CONTEXT_SOFTIRQ;
}

static void take(struct wf_stage *stage, uint32_t number, const struct wf_event *event)
{
	struct thinning *thinning = (struct thinning *)stage;
	struct lane *lane = thinning->is_one_lane ? wf_vec_slot(&thinning->lanes, number) : NULL;

	if (event->type == WF_EVENT_BLOCK_SUBMIT || event->type == WF_EVENT_BLOCK_ISSUE ||
	    event->type == WF_EVENT_BLOCK_DONE || event->type == WF_EVENT_JOURNAL_COMMIT)
		name_device(thinning, event->other);
	if (!lane) {
		wf_stage_pass(stage, number, event);
		return;
	}
	/* An acknowledgement may be sent between a segment and its waking. */
	if (event->type == WF_EVENT_PACKET_SENT) {
		if (lane->sent.count == MOST_UNDELIVERED)
			give_up_delivery(thinning, lane);
		wf_vec_push(&lane->sent, *event);
		return;
	}
	/* Its own time is of no use, and would take more room in the file than the rest of it. */
	if (event->type == WF_EVENT_WAKING)
		lane->segment.time = event->time;
	if (lane->segment.type)
		release_segment(thinning, number,
				event->type != WF_EVENT_TCP_SEGMENT &&
					event->type != WF_EVENT_PACKET_RECEIVED &&
					(event->type != WF_EVENT_IRQ_EXIT ||
					 event->context != lane->segment.context));
	if (event->type == WF_EVENT_SWITCH || event->context == WF_CONTEXT_HARDIRQ)
		lane->last_break = event->time;
	if (event->type == WF_EVENT_SWITCH || event->type == WF_EVENT_GAP_END ||
	    (event->type == WF_EVENT_IRQ_EXIT && event->detail == WF_HANDLER_SOFTIRQ))
		lane->delivers_own_packet = false;
	if (event->type == WF_EVENT_TCP_SEGMENT) {
		lane->segment = *event;
	} else if (event->type == WF_EVENT_PACKET_RECEIVED) {
		receive(thinning, number, *event);
	} else if (is_softirqs_waking(event)) {
		struct wf_event marked = *event;

		mark_sender(thinning, lane, &marked);
		wf_stage_pass(stage, number, &marked);
	} else {
		wf_stage_pass(stage, number, event);
	}
}

static void take_run(struct wf_stage *stage, uint32_t number, struct wf_run *run)
{
	struct thinning *thinning = (struct thinning *)stage;
	const struct lane *lane =
		number < thinning->lanes.count ? &thinning->lanes.items[number] : NULL;

	/* A run in the middle of a packet's delivery is short. */
	if (!lane || !(lane->segment.type || lane->delivers_own_packet)) {
		wf_stage_pass_run(stage, number, run);
		return;
	}
	for (size_t i = 0; i < run->count; i++)
		take(stage, number, wf_run_event(run, i));
}

static void release_all(struct thinning *thinning, uint64_t horizon)
{
	size_t kept = 0;

	for (uint32_t number = 0; number < thinning->lanes.count; number++) {
		release_segment(thinning, number, true);
		give_up_delivery(thinning, &thinning->lanes.items[number]);
	}
	wf_vec_sort(&thinning->late, wf_events_by_time);
	wf_vec_for_each(sent, &thinning->late) {
		sent->type = WF_EVENT_LATE_PACKET;
		sent->cpu = WF_NO_CPU;
		if (sent->time < horizon)
			wf_stage_pass(&thinning->stage, WF_LANE_PACKETS, sent);
		else
			thinning->late.items[kept++] = *sent;
	}
	thinning->late.count = kept;
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct thinning *thinning = (struct thinning *)stage;

	release_all(thinning, progress->horizon);
	thinning->horizon = progress->horizon;
	return NULL;
}

static void renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	struct thinning *thinning = (struct thinning *)stage;

	wf_vec_free(&thinning->stacks);
	wf_vec_for_each(lane, &thinning->lanes)
		if (lane->segment.type)
			wf_trace_adopt_event(thinning->trace, old, &lane->segment);
}

struct wf_stage *wf_thinning_new(struct wf_trace *trace, const struct wf_clock *clock,
				 bool is_one_lane, uint64_t *senders_doubted_at)
{
	struct thinning *thinning = wf_alloc(1, sizeof(*thinning));

	if (!thinning)
		return NULL;
	thinning->stage = (struct wf_stage){ take, take_run, advance, .renumber = renumber };
	thinning->trace = trace;
	thinning->clock = clock;
	thinning->is_one_lane = is_one_lane;
	thinning->senders_doubted_at = senders_doubted_at;
	return &thinning->stage;
}

void wf_thinning_free(struct wf_stage *stage)
{
	struct thinning *thinning = (struct thinning *)stage;

	if (!thinning)
		return;
	wf_vec_for_each(lane, &thinning->lanes)
		wf_vec_free(&lane->sent);
	wf_vec_free(&thinning->late);
	wf_vec_free(&thinning->stacks);
	wf_vec_free(&thinning->lanes);
	wf_table_free(&thinning->devices);
	free(thinning);
}
