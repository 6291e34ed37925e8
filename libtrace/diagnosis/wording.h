/* The words for causes and findings, which all writers share. Names in them are not yet cleaned. */
#ifndef WF_WORDING_H
#define WF_WORDING_H

#include "findings.h"

struct wf_sentence {
	char text[1536];
};

/* What follows "waited", such as "for server ← worker ← nanosleep". */
struct wf_sentence wf_cause_text(const struct wf_diagnosis *diagnosis, wf_name waiter,
				 uint32_t cause, const struct wf_labels *labels);
struct wf_sentence wf_finding_text(const struct wf_diagnosis *diagnosis,
				   const struct wf_finding *finding);

/* A step of the critical path, such as "cc1 huge.c"; and the same with what it was doing. */
struct wf_sentence wf_step_text(const struct wf_diagnosis *diagnosis,
				const struct wf_path_part *part);
struct wf_sentence wf_part_text(const struct wf_diagnosis *diagnosis,
				const struct wf_path_part *part);

#endif
