/* The parts of the report command. */
#ifndef WF_TOOLS_REPORT_H
#define WF_TOOLS_REPORT_H

#include "plugins/output/html/html.h"
#include "tools/analyze/analyzer.h"

/* facts.c */
void report_describe_machine(struct html_page *page, const struct trace_file *file,
			     bool shows_arguments);
void report_free_facts(struct html_page *page);

/* moments.c: markers and gaps. Set the first two members, and leave the rest zero. */
struct moments {
	struct html_page *page;
	const struct wf_trace *trace;
	uint64_t markers;
	WF_VEC(size_t) last_gap; /* by CPU plus 1: its place among the page's, plus 1 */
	bool joins_gaps;
};

struct wf_error *moments_take(void *context, const struct wf_event *event);
void moments_finish(struct moments *moments, uint64_t end, struct wf_notes *remarks);
void moments_free(struct moments *moments);

/* findings.c: the page's texts are kept in `texts`. */
void report_show_diagnosis(struct html_page *page, const struct wf_diagnosis *diagnosis,
			   struct wf_pool *texts);
void report_free_diagnosis(struct html_page *page);

/* view_warnings.c: all zeros is none. The texts must outlive it. */
struct view_warnings {
	struct view_warning {
		const char *view, *text;
		bool is_shared;
		bool varies; /* another view has other figures */
	} * items;
	size_t count, capacity;
};

/* Takes those of `own` that are not in `common`. */
void view_warnings_add(struct view_warnings *all, const char *view, const struct wf_notes *own,
		       const struct wf_notes *common);
/* Adds them to `notes`, and frees them. */
void view_warnings_finish(struct view_warnings *all, struct wf_notes *notes);

#endif
