#include "merge.h"

/* A chunk's events outgrow the cache, and many lanes defeat the CPU's own prefetching. */
#define BYTES_PREFETCHED 288

static const struct wf_event *head(const struct wf_merge_lane *lane)
{
	return wf_merge_event(lane, lane->next);
}

static bool is_due(const struct wf_merge_lane *lane, uint64_t watermark)
{
	return lane->next < lane->events.count && head(lane)->time < watermark;
}

/* With a coarse clock, a waking ties with the switch that it caused, so switches go last. */
static bool goes_first(const struct wf_merge_lane *a, const struct wf_merge_lane *b)
{
	const struct wf_event *x = head(a), *y = head(b);

	if (x->time != y->time)
		return x->time < y->time;
	if ((x->type == WF_EVENT_SWITCH) != (y->type == WF_EVENT_SWITCH))
		return y->type == WF_EVENT_SWITCH;
	return x->cpu != y->cpu ? x->cpu < y->cpu : a < b;
}

static void sift_down(struct wf_merge_lane **heap, size_t count, size_t at)
{
	struct wf_merge_lane *lane = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && goes_first(heap[child + 1], heap[child]))
			child++;
		if (!goes_first(heap[child], lane))
			break;
		heap[at] = heap[child];
	}
	heap[at] = lane;
}

static void drop_released(struct wf_merge_lane *lane)
{
	size_t left = lane->events.count - lane->next;

	/* Moving no more than was released keeps the cost linear. */
	if (!lane->next || left > lane->next)
		return;
	memmove(lane->events.items, head(lane), left);
	lane->events.count = left;
	lane->next = 0;
}

struct wf_error *wf_merge_release(struct wf_merge *merge, uint64_t watermark,
				  const struct wf_event_sink *sink)
{
	if (!wf_vec_reserve(&merge->heap, merge->lanes.count))
		return wf_memory_check();

	struct wf_merge_lane **heap = merge->heap.items;
	size_t count = 0;

	wf_vec_for_each(lane, &merge->lanes)
		if (is_due(lane, watermark))
			heap[count++] = lane;
	for (size_t i = count / 2; i-- > 0;)
		sift_down(heap, count, i);

	while (count) {
		struct wf_merge_lane *lane = heap[0];
		size_t size = wf_merge_size(head(lane));
		struct wf_event event = { 0 };

		if (lane->next + BYTES_PREFETCHED < lane->events.count)
			__builtin_prefetch(lane->events.items + lane->next + BYTES_PREFETCHED);
		memcpy(&event, head(lane), offsetof(struct wf_event, more));
		if (size == sizeof(event))
			memcpy(event.more, head(lane)->more, sizeof(event.more));
		merge->released_time = event.time;
		WF_TRY(sink->event(sink->context, &event));
		lane->next += size;
		merge->count--;
		if (!is_due(lane, watermark)) {
			drop_released(lane);
			heap[0] = heap[--count];
		}
		if (count > 1)
			sift_down(heap, count, 0);
	}
	return wf_memory_check();
}

void wf_merge_adopt(struct wf_merge *merge, struct wf_trace *trace, const struct wf_trace *from)
{
	wf_vec_for_each(lane, &merge->lanes)
		for (size_t at = lane->next; at < lane->events.count;
		     at += wf_merge_size(wf_merge_event(lane, at)))
			wf_trace_adopt_event(trace, from, wf_merge_event(lane, at));
}

void wf_merge_report(const struct wf_merge *merge, struct wf_trace *trace)
{
	if (merge->clamped)
		wf_trace_set_number(trace, "clamped",
				    wf_trace_number(trace, "clamped") + merge->clamped);
}

void wf_merge_free(struct wf_merge *merge)
{
	wf_vec_for_each(lane, &merge->lanes)
		wf_vec_free(&lane->events);
	wf_vec_free(&merge->lanes);
	wf_vec_free(&merge->heap);
}
