/* Turns the evidence into a diagnosis, once the trace has ended. */
#ifndef WF_CAUSES_H
#define WF_CAUSES_H

#include "evidence.h"
#include "libtrace/chains/critical_path.h"

/* causes.c: the findings and the longest waits, which finish it. Chains take the detours. */
WF_MUST_CHECK struct wf_error *wf_find_causes(struct wf_evidence *evidence,
					      struct wf_detours *detours);

/* critical_parts.c: the critical path, if the trace is a command's and its first thread is shown */
void wf_find_critical_parts(struct wf_evidence *evidence, struct wf_detours *detours);

#endif
