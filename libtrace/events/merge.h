/* Merges lanes of events, each in its own order, into one stream by time. */
#ifndef WAKEFLAME_MERGE_H
#define WAKEFLAME_MERGE_H

#include <wakeflame/trace.h>

#define WF_MAX_LANES (8 * WF_MAX_CPUS)

struct wf_merge_lane {
	WF_VEC(struct wf_event) events;
	size_t next;
	uint64_t last_time;
};

/* All zeros is an empty merge. */
struct wf_merge {
	WF_VEC(struct wf_merge_lane) lanes;
	WF_VEC(struct wf_merge_lane *) heap;
	uint64_t released_time;
	uint64_t clamped;
};

/* An event earlier than its lane's last, or than one released, is moved up to it and counted. */
static inline void wf_merge_push(struct wf_merge *merge, uint32_t lane_number,
				 const struct wf_event *event)
{
	struct wf_merge_lane *lane = wf_vec_slot(&merge->lanes, lane_number);

	if (!lane || !wf_vec_push(&lane->events, *event))
		return;

	uint64_t earliest = WF_MAX(lane->last_time, merge->released_time);

	if (event->time < earliest) {
		lane->events.items[lane->events.count - 1].time = earliest;
		merge->clamped += wf_event_is_record(event);
	}
	lane->last_time = WF_MAX(earliest, event->time);
}

/* Hands over, in order, every event earlier than `watermark`. */
WF_MUST_CHECK struct wf_error *wf_merge_release(struct wf_merge *merge, uint64_t watermark,
						const struct wf_event_sink *sink);

/* The number of events that have not been released. */
size_t wf_merge_count(const struct wf_merge *merge);
/* Adds the number of moved events to the trace's facts. */
void wf_merge_report(const struct wf_merge *merge, struct wf_trace *trace);
void wf_merge_free(struct wf_merge *merge);

#endif
