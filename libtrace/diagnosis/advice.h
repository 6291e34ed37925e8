/* What to type next: the options that isolate a finding, and those that would show more of it. */
#ifndef WF_ADVICE_H
#define WF_ADVICE_H

#include "findings.h"

/* Clean text. All zeros is none. */
struct wf_words {
	char **items;
	size_t count, capacity;
};

/* For any view. */
struct wf_words wf_finding_options(const struct wf_diagnosis *diagnosis,
				   const struct wf_finding *finding);
/* The command that shows most of it, for a shell; the caller frees it. `finding` is NULL if nothing
 * held work up. */
char *wf_command_text(const struct wf_diagnosis *diagnosis, const struct wf_finding *finding);
void wf_words_free(struct wf_words *words);

/* A sentence on how to record what the largest such finding lacks; or NULL. */
const char *wf_recording_advice(const struct wf_diagnosis *diagnosis);

#endif
