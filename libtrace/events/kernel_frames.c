#include <wakeflame/kernel.h>

#include "kernel_frames.h"

wf_stack wf_kallsyms_stack(const struct wf_kallsyms *kallsyms, struct wf_trace *trace,
			   const uint64_t *addresses, size_t count)
{
	uint32_t locations[WF_MAX_STACK_DEPTH];
	bool is_return_address = false;
	wf_stack stack = 0;
	size_t depth = 0;

	for (; depth < WF_MIN(count, WF_MAX_STACK_DEPTH); depth++) {
		struct wf_location location = { .address = addresses[depth] };

		wf_kallsyms_name(kallsyms, trace, &location, is_return_address);
		if (!(locations[depth] = wf_trace_location(trace, &location)))
			return 0;
		is_return_address =
			!(trace->locations.items[locations[depth] - 1].roles & WF_ROLES_OF_ENTRIES);
	}
	while (depth)
		stack = wf_trace_call(trace, stack, locations[--depth]);
	return stack;
}
