/* Adds what Xen's own scheduler did to a recording of dom0. */
#ifndef WF_XEN_SCHEDULE_H
#define WF_XEN_SCHEDULE_H

#include "host_machine.h"
#include "xentrace.h"

/* Once the host is finished. Fails unless the two are of the same machine and time. */
WF_MUST_CHECK struct wf_error *wf_add_xen_schedule(struct wf_host_machine *host,
						   const struct wf_xentrace *xentrace);

#endif
