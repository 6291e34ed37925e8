/* Runs views over a trace. */
#ifndef WAKEFLAME_ANALYSIS_H
#define WAKEFLAME_ANALYSIS_H

#include "job.h"
#include "libtrace/debuginfo/symbolizer.h"
#include "libtrace/machines/pair.h"

struct wf_analysis {
	struct wf_input_options input;
	struct wf_symbol_options symbols;
	const struct wf_filter *filter;
	const struct wf_job *jobs;
	size_t job_count;		    /* may be 0 */
	const struct wf_event_sink *events; /* also gets every event; may be NULL */
	struct wf_pair *pair;		    /* to the host's recording; may be NULL */
	struct wf_progress_sink progress;   /* for the reading, see wf_source_on_progress() */
};

/* Does all of it in one pass over the source. */
WF_MUST_CHECK struct wf_error *wf_analyse(const struct wf_input *input, struct wf_source *source,
					  const struct wf_analysis *analysis,
					  struct wf_trace *trace, struct wf_summary *summary);

/* Just the events, with no timeline. */
WF_MUST_CHECK struct wf_error *wf_read_events(const struct wf_input *input,
					      struct wf_source *source,
					      const struct wf_input_options *options,
					      struct wf_trace *trace,
					      const struct wf_event_sink *sink);

/* For an input that holds a ready profile. */
WF_MUST_CHECK struct wf_error *wf_load_profile(const struct wf_input *input,
					       struct wf_source *source,
					       const struct wf_input_options *options,
					       struct wf_profile *profile);

#endif
