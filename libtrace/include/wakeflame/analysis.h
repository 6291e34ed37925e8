/* Runs views over a trace. */
#ifndef WAKEFLAME_ANALYSIS_H
#define WAKEFLAME_ANALYSIS_H

#include <wakeflame/plugin.h>

/* Whose time is shown. All zeros is the default. */
struct wf_filter {
	bool all_threads; /* even if the trace has a target */
	bool complete_only;
	const char *states; /* letters of ps; "" for all; NULL to leave out idle kernel threads */
};

struct wf_job {
	const struct wf_view *view;
	struct wf_view_options options;
	struct wf_profile *profile; /* added to; the caller finishes it */
};

struct wf_analysis {
	struct wf_input_options input;
	const struct wf_filter *filter;
	const struct wf_job *jobs;
	size_t job_count;		    /* may be 0 */
	const struct wf_event_sink *events; /* also gets every event; may be NULL */
};

/* Does all of it in one pass over the source. */
WF_MUST_CHECK struct wf_error *wf_analyse(const struct wf_input *input, struct wf_source *source,
					  const struct wf_analysis *analysis,
					  struct wf_trace *trace, struct wf_summary *summary);

/* The same for an input that holds a ready profile. */
WF_MUST_CHECK struct wf_error *wf_load_profile(const struct wf_input *input,
					       struct wf_source *source,
					       const struct wf_input_options *options,
					       struct wf_profile *profile);

#endif
