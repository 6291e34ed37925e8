#include "shown.h"

void wf_shown_add(struct wf_shown *shown, uint32_t thread, uint64_t start, uint64_t end,
		  uint32_t tag)
{
	if (!tag && thread >= shown->threads.count)
		return;

	struct wf_track *tags = wf_vec_slot(&shown->threads, thread);

	/* Neighbours with one tag share a stretch, so this takes next to no memory. */
	if (tags)
		wf_track_extend(tags, start, end, tag);
	shown->count += tag != 0;
	shown->ns += tag ? end - start : 0;
}

void wf_shown_free(struct wf_shown *shown)
{
	wf_vec_for_each(tags, &shown->threads)
		wf_track_free(tags);
	wf_vec_free(&shown->threads);
}

/* Moves `span` on to the next of its thread. */
static bool advance(struct wf_shown_walk *walk, struct wf_shown_span *span)
{
	struct wf_track *tags = &walk->shown->threads.items[span->thread];

	while (span->to < wf_track_end(tags)) {
		struct wf_stretch tagged = wf_track_find(tags, span->to);

		span->from = span->to;
		span->to = tagged.end;
		span->tag = tagged.value;
		if (!tagged.value)
			continue;
		span->whole = wf_store_span_at(walk->store, span->thread, span->from);
		span->to = WF_MIN(span->to, span->whole.end);
		if (walk->kinds & 1U << wf_store_state(walk->store, span->whole.value)->kind)
			return true;
	}
	return false;
}

static void sift_down(struct wf_shown_walk *walk, size_t at)
{
	struct wf_shown_turn *heap = walk->heap.items, sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < walk->heap.count; at = child) {
		child += child + 1 < walk->heap.count && heap[child + 1].end < heap[child].end;
		if (heap[child].end >= sinking.end)
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

struct wf_shown_walk wf_shown_walk(struct wf_shown *shown, struct wf_store *store,
				   unsigned int kinds)
{
	struct wf_shown_walk walk = { .store = store, .shown = shown, .kinds = kinds };

	for (uint32_t id = 0; id < WF_MIN(shown->threads.count, store->histories.count); id++) {
		struct wf_shown_span span = { .thread = id };

		if (advance(&walk, &span) && wf_vec_push(&walk.spans, span))
			wf_vec_push(&walk.heap, (struct wf_shown_turn){
							span.to, (uint32_t)walk.spans.count - 1 });
	}
	for (size_t at = walk.heap.count / 2; at-- > 0;)
		sift_down(&walk, at);
	return walk;
}

bool wf_shown_next(struct wf_shown_walk *walk, struct wf_shown_span *span)
{
	if (!walk->heap.count)
		return false;

	struct wf_shown_turn *first = walk->heap.items;
	struct wf_shown_span *next = &walk->spans.items[first->place];

	*span = *next;
	if (advance(walk, next))
		first->end = next->to;
	else
		*first = walk->heap.items[--walk->heap.count];
	sift_down(walk, 0);
	walk->done++;
	return true;
}

void wf_shown_walk_free(struct wf_shown_walk *walk)
{
	wf_vec_free(&walk->spans);
	wf_vec_free(&walk->heap);
}
