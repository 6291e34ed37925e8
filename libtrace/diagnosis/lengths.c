#include "lengths.h"

/* Each doubling of the length has this many classes. */
#define CLASSES 128

static size_t class_of(uint64_t ns)
{
	size_t shift = 63 - __builtin_clzll((ns / CLASSES) | 1);

	return shift * CLASSES + (size_t)(ns >> shift);
}

static uint64_t middle_of(size_t class)
{
	size_t shift = WF_MAX(class / CLASSES, 1) - 1;

	return ((uint64_t)(class - shift * CLASSES) << shift) + (UINT64_C(1) << shift) / 2;
}

static void count_in_class(struct wf_lengths *lengths, uint64_t ns)
{
	uint64_t *count = wf_vec_slot(&lengths->items, class_of(ns));

	if (count)
		++*count;
}

void wf_lengths_add(struct wf_lengths *lengths, uint64_t ns)
{
	if (lengths->count == WF_EXACT_LENGTHS) {
		struct wf_lengths exact = *lengths;

		memset(&lengths->items, 0, sizeof(lengths->items));
		wf_vec_for_each(length, &exact.items)
			count_in_class(lengths, *length);
		wf_lengths_free(&exact);
	}
	if (++lengths->count > WF_EXACT_LENGTHS)
		count_in_class(lengths, ns);
	else if (!wf_vec_push(&lengths->items, ns))
		lengths->count--;
	lengths->longest = WF_MAX(lengths->longest, ns);
}

static int by_length(const void *left, const void *right)
{
	return WF_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void wf_lengths_finish(struct wf_lengths *lengths)
{
	if (lengths->count <= WF_EXACT_LENGTHS)
		wf_vec_sort(&lengths->items, by_length);
}

uint64_t wf_lengths_percentile(const struct wf_lengths *lengths, unsigned int percent)
{
	uint64_t rank = (lengths->count * percent + 99) / 100, passed = 0;

	if (lengths->count <= WF_EXACT_LENGTHS)
		return lengths->items.items[rank - 1];
	for (size_t class = 0; class < lengths->items.count && rank < lengths->count; class ++)
		if ((passed += lengths->items.items[class]) >= rank)
			return WF_MIN(middle_of(class), lengths->longest);
	return lengths->longest;
}

void wf_lengths_free(struct wf_lengths *lengths)
{
	wf_vec_free(&lengths->items);
}
