/* Names kernel addresses as they become a trace's locations and stacks. */
#ifndef WF_KERNEL_FRAMES_H
#define WF_KERNEL_FRAMES_H

#include <wakeflame/trace.h>

#include "libtrace/symbols/kallsyms.h"

/*
 * Sets the function and the module of a location, if a function is known to hold its address. A
 * call that never returns can end its function, so a return address is looked up one byte earlier.
 */
static inline void wf_kallsyms_name(const struct wf_kallsyms *kallsyms, struct wf_trace *trace,
				    struct wf_location *location, bool is_return_address)
{
	const char *module;
	const char *function =
		wf_kallsyms_function(kallsyms, location->address - is_return_address, &module);

	if (!function)
		return;
	location->function = wf_trace_name(trace, function);
	location->module = wf_trace_name(trace, module);
}

#define WF_KERNEL_FRAME_BITS 11

/* The locations of recent addresses. Most samples have a new stack of known frames. */
struct wf_kernel_frames {
	struct wf_kernel_frame {
		uint64_t address;
		uint32_t location; /* 0 in a free slot */
		bool is_return_address;
	} slots[1 << WF_KERNEL_FRAME_BITS];
};

/*
 * The stack of these addresses, which come innermost first, named in that way. `known` may be NULL.
 */
wf_stack wf_kallsyms_stack(const struct wf_kallsyms *kallsyms, struct wf_trace *trace,
			   const uint64_t *addresses, size_t count, struct wf_kernel_frames *known);

#endif
