/* The recorders that the build has and the user has not left out. */
#ifndef WF_SOURCES_RECORDERS_H
#define WF_SOURCES_RECORDERS_H

#include "recorder.h"

/* All zeros is none. */
struct wf_recorders {
	WF_VEC(struct active_recorder) active;
};

/* `without` is the list that --without gave, or NULL. */
WF_MUST_CHECK struct wf_error *wf_recorders_check(const char *without);
bool wf_recorders_include(const char *without, const char *name);

/* Appends to `wanted`, perhaps the same tracepoint twice. The first counts. */
WF_MUST_CHECK struct wf_error *wf_recorders_arm(struct wf_recorders *recorders,
						const struct wf_recorder_setup *setup,
						struct wf_tracepoints *wanted);
void wf_recorders_start(struct wf_recorders *recorders);
void wf_recorders_poll(struct wf_recorders *recorders, bool is_last, struct wf_annotations *found);
void wf_recorders_free(struct wf_recorders *recorders);
void wf_recorders_diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup);

#endif
