/* Merges lanes of events, each in its own order, into one stream by time. */
#ifndef WAKEFLAME_MERGE_H
#define WAKEFLAME_MERGE_H

#include <wakeflame/bytes.h>
#include <wakeflame/trace.h>

#include "kinds.h"

#define WF_MAX_LANES (8 * WF_MAX_CPUS)

struct wf_merge_lane {
	struct wf_buffer events; /* each as long as wf_merge_size() says */
	size_t next;		 /* the offset of the first that has not been released */
	uint64_t last_time;
};

/* All zeros is an empty merge. */
struct wf_merge {
	WF_VEC(struct wf_merge_lane) lanes;
	WF_VEC(struct wf_merge_lane *) heap;
	uint64_t released_time;
	uint64_t clamped;
	size_t count; /* of the events that have not been released */
};

/* Millions may wait here, so an event keeps its `more` only if its kind has any. */
static inline size_t wf_merge_size(const struct wf_event *event)
{
	return wf_event_kind(event->type)->more[0] ? sizeof(*event)
						   : offsetof(struct wf_event, more);
}

/* The event at this offset in a lane. Its `more` is not to be used. */
static inline struct wf_event *wf_merge_event(const struct wf_merge_lane *lane, size_t offset)
{
	return (struct wf_event *)(lane->events.items + offset);
}

/* An event earlier than its lane's last, or than one released, is moved up to it and counted. */
static inline void wf_merge_push(struct wf_merge *merge, uint32_t lane_number,
				 const struct wf_event *event)
{
	struct wf_merge_lane *lane = wf_vec_slot(&merge->lanes, lane_number);

	if (!lane || !wf_vec_reserve(&lane->events, lane->events.count + sizeof(*event)))
		return;

	struct wf_event *kept = wf_merge_event(lane, lane->events.count);
	uint64_t earliest = WF_MAX(lane->last_time, merge->released_time);

	*kept = *event;
	lane->events.count += wf_merge_size(event);
	merge->count++;
	if (event->time < earliest) {
		kept->time = earliest;
		merge->clamped += wf_event_is_record(event);
	}
	lane->last_time = kept->time;
}

/* Hands over, in order, every event earlier than `watermark`. */
WF_MUST_CHECK struct wf_error *wf_merge_release(struct wf_merge *merge, uint64_t watermark,
						const struct wf_event_sink *sink);

/* The number of events that have not been released. */
static inline size_t wf_merge_count(const struct wf_merge *merge)
{
	return merge->count;
}

/* wf_trace_adopt_event() for each event that has not been released. */
void wf_merge_adopt(struct wf_merge *merge, struct wf_trace *trace, const struct wf_trace *from);
/* Adds the number of moved events to the trace's facts. */
void wf_merge_report(const struct wf_merge *merge, struct wf_trace *trace);
void wf_merge_free(struct wf_merge *merge);

#endif
