/* Tells the user what a result shows, what it leaves out, and what the trace lacks. */
#ifndef WF_ANALYSIS_NOTES_H
#define WF_ANALYSIS_NOTES_H

#include "coverage.h"
#include "job.h"
#include "scope.h"

WF_MUST_CHECK struct wf_error *wf_check_needs(const struct wf_scope *scope);
/* As remarks of the job's profile. */
void wf_describe_scope(const struct wf_scope *scope, const struct wf_job *job, bool stopped_early);
void wf_warn_of_missing_data(const struct wf_scope *scope, const struct wf_coverage *coverage,
			     struct wf_notes *warnings);
/* Adds the facts that only the trace's stacks show. */
void wf_note_trace_traits(struct wf_trace *trace);

#endif
