/* One cause, once: of the findings that tell the same thing, one stays. */
#ifndef WF_FOLDING_H
#define WF_FOLDING_H

#include "findings.h"

/* Once they have their stories. */
void wf_fold_findings(struct wf_diagnosis *diagnosis);

#endif
