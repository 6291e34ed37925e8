/* systrace's page: a viewer's script, and then ftrace's text in a script element of its own. */
#include "ftrace.h"

#define DATA_TAG "<script class=\"trace-data\""
/* The oldest pages have a string in JavaScript instead, whose lines end in \n\. */
#define DATA_VARIABLE "var linuxPerfData = \"\\"
#define QUOTED_LINE_END "\\n\\"

enum place {
	IN_VIEWER,
	AT_DATA,
	IN_DATA,
	IN_STRING,
};

static bool keeps_quoted(enum place *place, struct wf_line *line)
{
	if (!wf_ends_with(line->text, QUOTED_LINE_END)) {
		*place = IN_VIEWER;
		line->text[strcspn(line->text, "\\\"")] = '\0';
	} else {
		line->text[line->length - strlen(QUOTED_LINE_END)] = '\0';
	}
	line->length = strlen(line->text);
	return true;
}

static bool keeps(void *state, struct wf_line *line)
{
	enum place *place = state;
	const char *text = line->text + strspn(line->text, " \t");

	if (*place == IN_STRING)
		return *text && keeps_quoted(place, line);
	if (wf_starts_with(text, DATA_TAG) || wf_ends_with(text, DATA_VARIABLE)) {
		*place = *text == '<' && !wf_ends_with(text, DATA_VARIABLE) ? AT_DATA : IN_STRING;
		return false;
	}
	/* Other such elements hold lists of processes, or JSON. */
	if (*place == AT_DATA && *text)
		*place = strchr("{[", *text) || wf_ends_with(text, " DUMP") ? IN_VIEWER : IN_DATA;
	if (*place == IN_DATA && wf_ends_with(text, "</script>")) {
		*place = IN_VIEWER;
		line->length -= strlen("</script>");
		line->text[line->length] = '\0';
		return true;
	}
	return *place == IN_DATA;
}

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	enum place place = IN_VIEWER;

	WF_TRY(ftrace_read_text(source, &(struct line_filter){ keeps, &place }, options, trace,
				sink));
	if (place != IN_VIEWER)
		wf_trace_damaged(trace, wf_fail(WF_ERR_DAMAGED, "the page ends inside its trace"),
				 "what came before is used");
	return NULL;
}

static bool is_tag(char *line)
{
	return wf_starts_with(line, "<!DOCTYPE") || wf_starts_with(line, "<html");
}

static bool is_sign_of_systrace(char *line)
{
	const char *text = line + strspn(line, " \t");

	return wf_starts_with(text, "<title>Android System Trace") ||
	       wf_starts_with(text, "<!-- BEGIN TRACE -->") || wf_starts_with(text, DATA_TAG);
}

static bool recognises(struct wf_cursor head)
{
	return wf_lines_any(head, is_tag) && wf_lines_any(head, is_sign_of_systrace);
}

const struct wf_input wf_input_systrace = {
	.name = "systrace",
	.summary = "the page that Android's systrace writes",
	.recognises = recognises,
	.read_events = read_events,
};
