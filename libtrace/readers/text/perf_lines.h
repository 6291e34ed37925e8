/* The two kinds of line that perf script prints: a record's header, and a frame. */
#ifndef WF_INPUT_PERF_LINES_H
#define WF_INPUT_PERF_LINES_H

#include "text.h"

/*
 * "NAME PID/TID [CPU] MISC DATE CLOCK TIME: PERIOD EVENT: ". 'perf script -F' can leave out most.
 */
struct header {
	const char *name;
	size_t name_length;
	int32_t pid;
	struct wf_event event;
	bool has_tid, has_cpu, has_time, is_bare;
	uint64_t period; /* or 0 */
	char *rest;	 /* from the event's name on */
};

enum side {
	SIDE_USER,
	SIDE_KERNEL,
	SIDE_INLINED, /* that of the frame that it was inlined into */
};

struct frame {
	uint32_t location;
	enum side side;
};

char *perf_skip_blanks(char *text);
bool perf_parse_header(char *line, struct header *header);
/* One with neither a time nor an event. Much other text looks the same. */
bool perf_parse_bare_header(char *line, struct header *header);
/* Whether it is what 'perf script -F +srcline' prints under a frame. */
bool perf_is_source_line(const char *text);
/* The opening bracket that the text's last character closes, or NULL. */
const char *perf_module_bracket(const char *text, const char *end);
/* Reads "ADDRESS FUNCTION+OFFSET (MODULE)". The location is 0 if the text is no frame. */
struct frame perf_parse_frame(struct wf_trace *trace, const char *text);

#endif
