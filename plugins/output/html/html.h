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

/* A time for which events were lost. */
struct html_gap {
	uint64_t start, end;
	int32_t cpu;
};

struct html_section {
	const char *heading, *lines;
	enum html_place {
		HTML_AMONG_OTHERS,
		HTML_BEFORE_FINDINGS,
		HTML_AFTER_FINDINGS
	} place;
};

/* A stretch of one lane. The times count from the start of the trace. */
struct html_wait {
	uint32_t lane;
	uint64_t from, to;
};

struct html_long_wait {
	const char *sentence;
	struct html_wait wait;
};

struct html_step {
	const char *text, *role;
};

/* Its graph is the part of the graph "finding" whose tid is its place, from 1. */
struct html_finding {
	const char *sentence, *command;
	uint64_t ns;
	double share;
	bool is_from_instants;
	struct html_wait example;
	WF_VEC(struct html_step) steps;
	struct wf_notes key_names; /* of frames that folding must leave */
};

struct html_page {
	const char *title, *subtitle;
	bool root_on_top;
	WF_VEC(struct wf_fact) facts;
	const struct wf_notes *remarks, *warnings;
	WF_VEC(struct html_section) diagnosis;
	WF_VEC(struct html_finding) findings;
	WF_VEC(struct html_long_wait) longest;
	const char *filters, *threads_json, *resources_json, *lanes_json; /* or NULL */
	WF_VEC(struct html_graph) graphs;
	uint64_t trace_start, end;
	const struct wf_timescale *scale; /* NULL if there is no time */
	WF_VEC(struct html_marker) markers;
	WF_VEC(struct html_gap) gaps;
};

WF_MUST_CHECK struct wf_error *html_write_page(const struct html_page *page, FILE *out);

/* header.c */
void html_write_header(const struct html_page *page, FILE *out);

/* data.c: elements that hold JSON, deflated, in base64 */
WF_MUST_CHECK struct wf_error *html_write_graph(const struct html_graph *graph, FILE *out);
WF_MUST_CHECK struct wf_error *html_write_packed(const char *class, const char *json, FILE *out);

#endif
