/* One name for an interrupt, whether its event or its entry stub tells of it. */
#include <wakeflame/kernel.h>

#include "libtrace/symbols/stubs.h"

static size_t without_suffix(const char *name, size_t length, const char *suffix)
{
	size_t tail = strlen(suffix);

	return length > tail && memcmp(name + length - tail, suffix, tail) == 0 ? length - tail
										: length;
}

wf_name wf_kernel_vector_name(struct wf_trace *trace, const char *event, size_t length)
{
	if (length == strlen("local_timer") && wf_starts_with(event, "local_timer"))
		return wf_trace_name(trace, "apic_timer");
	length = without_suffix(event, length, "_interrupt");
	return wf_trace_name_bytes(trace, event, without_suffix(event, length, "_ipi"));
}

wf_name wf_kernel_stub_name(struct wf_trace *trace, wf_name stub, bool *shared)
{
	size_t length;
	const char *name = wf_kernel_stub_interrupt(wf_trace_text(trace, stub), &length, shared);

	return name ? wf_kernel_vector_name(trace, name, length) : 0;
}

wf_name wf_kernel_softirq_name(struct wf_trace *trace, uint32_t vector)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	if (vector < WF_COUNT(names))
		return wf_trace_name(trace, names[vector]);
	return wf_trace_format_name(trace, "%u", vector);
}
