/* The words for causes and findings, which all writers share. Names in them are not yet cleaned. */
#ifndef WF_WORDING_H
#define WF_WORDING_H

#include "findings.h"

struct wf_sentence {
	char text[3072];
};

void wf_append(struct wf_sentence *sentence, const char *format, ...) WF_PRINTF(2, 3);

/* False for a label that tells a reader nothing, such as [pipe] or a futex's address. */
bool wf_label_has_name(const struct wf_trace *trace, wf_name label);
/* Such as "a mutex [futex stock] in reserve". */
struct wf_sentence wf_lock_text(const struct wf_trace *trace, const struct wf_site_words *words,
				wf_name label);
/* Such as "reserve (futex)". */
struct wf_sentence wf_site_text(const struct wf_trace *trace, const struct wf_site_words *words);
/* Such as "memcpy under render"; or empty. */
struct wf_sentence wf_code_text(const struct wf_trace *trace, const struct wf_hot_code *code);

/* What follows "waited", such as "for server ← worker ← nanosleep". */
struct wf_sentence wf_story_text(const struct wf_diagnosis *diagnosis, wf_name waiter,
				 const struct wf_story *story);
struct wf_sentence wf_finding_text(const struct wf_diagnosis *diagnosis,
				   const struct wf_finding *finding);

/* A step of the critical path, such as "cc1 huge.c"; and the same with what it was doing. */
struct wf_sentence wf_step_text(const struct wf_diagnosis *diagnosis,
				const struct wf_path_part *part);
struct wf_sentence wf_part_text(const struct wf_diagnosis *diagnosis,
				const struct wf_path_part *part);
struct wf_sentence wf_interrupted_text(const struct wf_diagnosis *diagnosis,
				       const struct wf_interrupted *group);

#endif
