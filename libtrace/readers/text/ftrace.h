/* The text of ftrace: its two kinds of line, and its reader. */
#ifndef WF_INPUT_FTRACE_H
#define WF_INPUT_FTRACE_H

#include "text.h"

/* "NAME-TID (TGID) [CPU] FLAGS TIME: ", where TGID and FLAGS are optional. */
struct ftrace_header {
	const char *name;
	size_t name_length;
	int32_t pid;
	struct wf_event event;
	bool is_bare_count; /* the time is, and so has no known unit */
	char *rest;
};

/* ftrace_lines.c */
bool ftrace_parse_header(char *line, struct ftrace_header *header);
struct wf_location ftrace_parse_frame(struct wf_trace *trace, const char *text);

/* Picks the trace's lines out of a file that has others too. It may change them. */
struct line_filter {
	bool (*keeps)(void *state, struct wf_line *line);
	void *state;
};

/* ftrace.c. `filter` may be NULL. */
WF_MUST_CHECK struct wf_error *ftrace_read_text(struct wf_source *source,
						const struct line_filter *filter,
						const struct wf_input_options *options,
						struct wf_trace *trace,
						const struct wf_event_sink *sink);

#endif
