#include "sorter.h"
#include "libtrace/base/temporary.h"

#define BLOCK_EVENTS 32768
#define WINDOW_EVENTS 256

struct place {
	uint64_t time;
	uint32_t index;
};

static int by_time(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return WF_COMPARE(a->time, b->time) ?: WF_COMPARE(a->index, b->index);
}

static struct wf_error *sort_latest(struct sorter *sorter)
{
	const struct wf_event *events = sorter->latest.items;
	size_t count = sorter->latest.count, in_order = 1;

	while (in_order < count && events[in_order - 1].time <= events[in_order].time)
		in_order++;
	if (in_order >= count)
		return NULL;

	WF_SCOPED(wf_drop_memory) struct place *places = wf_alloc(count, sizeof(*places));
	WF_SCOPED(wf_drop_memory) struct wf_event *unsorted = wf_alloc(count, sizeof(*unsorted));

	if (!places || !unsorted)
		return wf_out_of_memory();
	memcpy(unsorted, events, count * sizeof(*events));
	for (uint32_t i = 0; i < count; i++)
		places[i] = (struct place){ events[i].time, i };
	qsort(places, count, sizeof(*places), by_time);
	for (size_t i = 0; i < count; i++)
		sorter->latest.items[i] = unsorted[places[i].index];
	return NULL;
}

static struct wf_error *store_latest(struct sorter *sorter)
{
	struct sorted_block block = { .number = (uint32_t)sorter->blocks.count,
				      .count = (uint32_t)sorter->latest.count };

	WF_TRY(sort_latest(sorter));
	if (!wf_vec_reserve(&sorter->blocks, sorter->blocks.count + 1))
		return wf_memory_check();
	if (!block.number)
		WF_TRY(wf_temporary_open(&sorter->fd));
	block.next_time = sorter->latest.items[0].time;
	sorter->blocks.items[sorter->blocks.count++] = block;
	sorter->latest.count = 0;
	return wf_temporary_write(sorter->fd, sorter->latest.items,
				  block.count * sizeof(struct wf_event));
}

struct wf_error *sorter_add(struct sorter *sorter, const struct wf_event *event)
{
	if (sorter->latest.count == BLOCK_EVENTS)
		WF_TRY(store_latest(sorter));
	return wf_vec_push(&sorter->latest, *event) ? NULL : wf_memory_check();
}

static struct wf_error *read_window(const struct sorter *sorter, struct sorted_block *block)
{
	size_t size = WF_MIN(WINDOW_EVENTS, block->count - block->next) * sizeof(struct wf_event);
	uint64_t first = (uint64_t)block->number * BLOCK_EVENTS + block->next;

	if (!block->window && !(block->window = wf_alloc(WINDOW_EVENTS, sizeof(struct wf_event))))
		return wf_out_of_memory();
	if (pread(sorter->fd, block->window, size, (off_t)(first * sizeof(struct wf_event))) !=
	    (ssize_t)size)
		return wf_fail(WF_ERR_OS, "cannot read its temporary copy: %m");
	return NULL;
}

static bool goes_first(const struct sorted_block *a, const struct sorted_block *b)
{
	return a->next_time != b->next_time ? a->next_time < b->next_time : a->number < b->number;
}

static void sift_down(struct sorted_block *heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && goes_first(&heap[child + 1], &heap[child]);
		if (!goes_first(&heap[child], &heap[at]))
			return;

		struct sorted_block parent = heap[at];

		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static struct wf_error *merge_blocks(struct sorter *sorter, const struct wf_event_sink *sink)
{
	struct sorted_block *heap = sorter->blocks.items, *top = heap;
	size_t count = sorter->blocks.count;

	for (size_t i = count / 2; i-- > 0;)
		sift_down(heap, count, i);
	for (; count; sift_down(heap, count, 0)) {
		if (!top->window)
			WF_TRY(read_window(sorter, top));
		WF_TRY(sink->event(sink->context, &top->window[top->next % WINDOW_EVENTS]));
		if (++top->next == top->count) {
			free(top->window);
			*top = heap[--count];
			heap[count].window = NULL;
			continue;
		}
		if (top->next % WINDOW_EVENTS == 0)
			WF_TRY(read_window(sorter, top));
		top->next_time = top->window[top->next % WINDOW_EVENTS].time;
	}
	return NULL;
}

struct wf_error *sorter_send(struct sorter *sorter, const struct wf_event_sink *sink)
{
	if (sorter->blocks.count) {
		WF_TRY(store_latest(sorter));
		wf_vec_free(&sorter->latest);
		return merge_blocks(sorter, sink);
	}
	WF_TRY(sort_latest(sorter));
	wf_vec_for_each(event, &sorter->latest)
		WF_TRY(sink->event(sink->context, event));
	return NULL;
}

void sorter_free(struct sorter *sorter)
{
	if (sorter->blocks.count)
		close(sorter->fd);
	wf_vec_for_each(block, &sorter->blocks)
		free(block->window);
	wf_vec_free(&sorter->blocks);
	wf_vec_free(&sorter->latest);
}
