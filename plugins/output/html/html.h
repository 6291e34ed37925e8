/* The page that both the html output and the report write. */
#ifndef WF_HTML_H
#define WF_HTML_H

#include <wakeflame/plugin.h>
#include <wakeflame/series.h>

/* One flame graph. With a series the profile is unfinished, and in nanoseconds or samples. */
struct html_graph {
	const char *name, *summary;
	const struct wf_profile *profile;
	struct wf_series *series;
};

struct html_marker {
	uint64_t time;
	const char *text;
};

struct html_section {
	const char *heading, *lines;
};

struct html_page {
	const char *title, *subtitle;
	bool root_on_top;
	WF_VEC(struct wf_fact) facts;
	const struct wf_notes *remarks, *warnings;
	WF_VEC(struct html_section) diagnosis;
	const char *threads_json; /* or NULL */
	WF_VEC(struct html_graph) graphs;
	uint64_t trace_start, end;
	const struct wf_timescale *scale; /* NULL if there is no time */
	WF_VEC(struct html_marker) markers;
};

WF_MUST_CHECK struct wf_error *html_write_page(const struct html_page *page, FILE *out);

/* data.c: an element that holds the graph as JSON, deflated, in base64 */
WF_MUST_CHECK struct wf_error *html_write_graph(const struct html_graph *graph, FILE *out);

#endif
