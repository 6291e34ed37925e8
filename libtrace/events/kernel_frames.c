#include <wakeflame/kernel.h>

#include "kernel_frames.h"
#include "libtrace/base/cache.h"

static uint32_t locate(const struct wf_kallsyms *kallsyms, struct wf_trace *trace, uint64_t address,
		       bool is_return_address, struct wf_kernel_frames *known)
{
	struct wf_kernel_frame *slot =
		known ? &known->slots[wf_cache_slot(address, WF_KERNEL_FRAME_BITS)] : NULL;
	struct wf_location location = { .address = address };

	if (slot && slot->location && slot->address == address &&
	    slot->is_return_address == is_return_address)
		return slot->location;
	wf_kallsyms_name(kallsyms, trace, &location, is_return_address);

	uint32_t id = wf_trace_location(trace, &location);

	if (slot)
		*slot = (struct wf_kernel_frame){ address, id, is_return_address };
	return id;
}

wf_stack wf_kallsyms_stack(const struct wf_kallsyms *kallsyms, struct wf_trace *trace,
			   const uint64_t *addresses, size_t count, struct wf_kernel_frames *known)
{
	uint32_t locations[WF_MAX_STACK_DEPTH];
	bool is_return_address = false;
	wf_stack stack = 0;
	size_t depth = 0;

	for (; depth < WF_MIN(count, WF_MAX_STACK_DEPTH); depth++) {
		locations[depth] =
			locate(kallsyms, trace, addresses[depth], is_return_address, known);
		if (!locations[depth])
			return 0;
		is_return_address =
			!(trace->locations.items[locations[depth] - 1].roles & WF_ROLES_OF_ENTRIES);
	}
	while (depth)
		stack = wf_trace_call(trace, stack, locations[--depth]);
	return stack;
}
