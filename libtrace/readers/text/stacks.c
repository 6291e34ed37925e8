#include "text.h"

wf_stack frames_to_stack(struct frames *frames, struct wf_trace *trace, size_t first, size_t count)
{
	if (!count)
		return 0;

	const uint32_t *locations = frames->items + first;
	/* Most stacks repeat, so they are looked up whole. */
	uint32_t id = wf_pool_intern(&frames->known, locations, count * sizeof(*locations));
	wf_stack stack = id ? frames->known.blobs.items[id - 1].value : 0;

	if (!id || stack)
		return stack;
	while (count)
		stack = wf_trace_call(trace, stack, locations[--count]);
	return frames->known.blobs.items[id - 1].value = stack;
}

void frames_free(struct frames *frames)
{
	wf_pool_free(&frames->known);
	wf_vec_free(frames);
}

size_t without_offset(const char *symbol, size_t length)
{
	const char *plus = memrchr(symbol, '+', length);

	return plus && plus > symbol && symbol + length - plus > 3 && plus[1] == '0' &&
			       plus[2] == 'x'
		       ? (size_t)(plus - symbol)
		       : length;
}
