/* Reads text line by line, however it was saved. */
#ifndef WAKEFLAME_LINES_H
#define WAKEFLAME_LINES_H

#include <wakeflame/source.h>
#include <wakeflame/trace.h>

#define WF_MAX_LINE (4U << 20)

struct wf_line {
	/* Without a byte-order mark, line end or trailing space. The parser may change it. */
	char *text;
	size_t length;
	uint64_t number;
};

/* Lines that a parser could not use. All zeros is none. */
struct wf_bad_lines {
	uint64_t count, first;
};

WF_MUST_CHECK struct wf_error *
wf_lines_read(struct wf_source *source,
	      struct wf_error *(*take)(void *context, struct wf_line *line), void *context);

/*
 * The same for a trace, and adds a warning if the text seems to be cut: its last line has no line
 * end, and its last word ends none of the first lines.
 */
WF_MUST_CHECK struct wf_error *wf_lines_read_trace(struct wf_source *source,
						   struct wf_error *(*take)(void *context,
									    struct wf_line *line),
						   void *context, struct wf_notes *warnings);

/* Whether any line of the first bytes of an input passes `test`. */
bool wf_lines_any(struct wf_cursor head, bool (*test)(char *text));

/* A shell's prompt with its command, as copied along from a terminal, or a comment. */
bool wf_line_is_chatter(const char *text);

void wf_bad_line(struct wf_bad_lines *bad, const struct wf_line *line);
void wf_bad_lines_report(const struct wf_bad_lines *bad, struct wf_notes *warnings);

#endif
