/* Has the kernel trace nothing but the target, for --only. */
#ifndef WF_CAPTURE_RESTRICT_H
#define WF_CAPTURE_RESTRICT_H

#include "recorders/common/target.h"
#include "recorders/tracefs/tracer.h"

WF_MUST_CHECK struct wf_error *wf_restrict_to_target(struct wf_tracer *tracer,
						     const struct wf_target *target);

#endif
