/* Time that was taken from threads on their CPU: by the hypervisor, and by interrupts. */
#ifndef WF_TAKEN_H
#define WF_TAKEN_H

#include "evidence.h"

void wf_take_stolen_span(struct wf_evidence *evidence, const struct wf_span *span,
			 struct wf_slice slice);
void wf_take_handler(struct wf_evidence *evidence, const struct wf_handler *handler);
/* Once the groups are formed. */
void wf_find_what_was_taken(struct wf_evidence *evidence);

#endif
