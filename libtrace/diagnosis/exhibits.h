/* What a report shows behind the findings: a graph and a typical wait for each, and the lanes. */
#ifndef WF_EXHIBITS_H
#define WF_EXHIBITS_H

#include "judge.h"

/* Once the diagnosis is finished, while the store is still revised. */
void wf_exhibit(struct wf_judge *judge);

#endif
