/* The lines of `wakeflame doctor` that are about no one recorder. */
#ifndef WF_CAPTURE_DIAGNOSE_H
#define WF_CAPTURE_DIAGNOSE_H

#include "recorders/common/checkup.h"
#include "user_stacks.h"

void wf_diagnose_kernel(const struct wf_tracer *tracer, const struct wf_kallsyms *kallsyms,
			const struct wf_user_choice *user, bool kernel_ids,
			const struct wf_checkup *checkup);

#endif
