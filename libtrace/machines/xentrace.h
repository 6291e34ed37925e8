/* Reads the file of xentrace, for the changes of state that Xen's scheduler made. */
#ifndef WF_XENTRACE_H
#define WF_XENTRACE_H

#include <wakeflame/source.h>
#include <wakeflame/trace.h>

#define WF_XENTRACE_COMMAND "xentrace -D -e 0x21000 FILE"

enum wf_xen_state {
	WF_XEN_RUNNING,
	WF_XEN_RUNNABLE,
	WF_XEN_BLOCKED,
	WF_XEN_OFFLINE,
	WF_XEN_LOST, /* no state: the CPU's records are missing from here on */
};

struct wf_xen_change {
	uint64_t cycles;
	uint32_t order; /* in the file */
	uint16_t cpu, domain, vcpu;
	uint8_t from, to;
};

/* All zeros is empty. */
struct wf_xentrace {
	WF_VEC(struct wf_xen_change) changes; /* by time */
	uint64_t lost;
};

WF_MUST_CHECK struct wf_error *wf_xentrace_read(struct wf_source *source,
						struct wf_xentrace *xentrace);
void wf_xentrace_free(struct wf_xentrace *xentrace);

#endif
