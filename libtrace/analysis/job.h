#ifndef WF_JOB_H
#define WF_JOB_H

#include <wakeflame/plugin.h>
#include <wakeflame/series.h>

/*
 * Told how far a view has come with the work that follows the reading. `total` is 0 as that work
 * begins. `view` is NULL before a view writes its text, which may go to the same terminal.
 */
struct wf_progress_sink {
	void (*report)(void *context, const char *view, uint64_t done,
		       uint64_t total); /* or NULL */
	void *context;
};

/* One view to run, and where its results go. */
struct wf_job {
	const struct wf_view *view;
	struct wf_view_options options;
	struct wf_profile *profile; /* added to; the caller finishes it */
	enum wf_column column;
	const char *root;  /* a frame to put before every line, or NULL */
	const char *label; /* marks the warnings of one trace among several, or NULL */
	FILE *text;	   /* for a view that writes text; or NULL */
	void *data;	   /* where a view of the library leaves its result as data; or NULL */
	struct wf_series *series; /* also gets the result, by thread and time; or NULL */
	bool optional;		  /* if the trace cannot give this view, it just stays empty */
};

#endif
