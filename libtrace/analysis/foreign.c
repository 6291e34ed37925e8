/* Files that are often tried but that no built-in input reads, and what to do with them instead. */
#include <wakeflame/lines.h>

#include "registry.h"

#define TAR_MAGIC_OFFSET 257

static bool holds(struct wf_cursor head, const char *text)
{
	return memmem(head.at, wf_cursor_left(&head), text, strlen(text));
}

static bool is_format_file(struct wf_cursor head)
{
	return wf_cursor_starts_with(head, "\tfield: u64 timestamp;") ||
	       (wf_cursor_starts_with(head, "name: ") && holds(head, "\nformat:"));
}

static bool is_tar(struct wf_cursor head)
{
	return wf_cursor_take(&head, TAR_MAGIC_OFFSET) && wf_cursor_starts_with(head, "ustar");
}

static bool is_graph_line(char *line)
{
	int end = 0;

	sscanf(line, " %*u)%*[^|]| %*[A-Za-z0-9_.]() %*1[{]%n",
	       &end); /* NOLINT: nothing is converted */
	return strcmp(line, "# tracer: function_graph") == 0 || (end && !line[end]);
}

static bool is_function_graph(struct wf_cursor head)
{
	return wf_lines_any(head, is_graph_line);
}

static bool is_chrome_json(struct wf_cursor head)
{
	return (wf_cursor_starts_with(head, "{") || wf_cursor_starts_with(head, "[")) &&
	       (holds(head, "raceEvents\"") || holds(head, "\"ph\":"));
}

static bool is_goroutine_line(char *line)
{
	int end = 0;

	sscanf(line, "goroutine %*u [%*[^]]]:%n", &end); /* NOLINT: nothing is converted */
	return end && !line[end];
}

static bool is_goroutine_dump(struct wf_cursor head)
{
	return wf_lines_any(head, is_goroutine_line);
}

static bool is_go_trace(struct wf_cursor head)
{
	return wf_cursor_starts_with(head, "go 1.") &&
	       holds(wf_cursor_over(head.at, WF_MIN(wf_cursor_left(&head), 16)), " trace");
}

static bool is_mangled_atrace(struct wf_cursor head)
{
	return holds(head, "TRACE:\r\nx\x9c") || holds(head, "TRACE:\r\r\nx\x9c");
}

/* Their scripts and names may have lines that look like a trace's. */
static bool is_drawing(struct wf_cursor head)
{
	return (wf_cursor_starts_with(head, "<?xml") && holds(head, "\n<svg ")) ||
	       (wf_cursor_starts_with(head, "<!DOCTYPE html>") &&
		holds(head, "<link rel=\"icon\" href=\"data:,\">"));
}

#define USE_TRACE_CMD "record the scheduler with 'wakeflame record' or trace-cmd instead"

static const struct foreign_kind {
	const char *magic;
	bool (*recognises)(struct wf_cursor head); /* if it has none */
	bool is_trace;
	const char *message;
} kinds[] = {
	{ NULL, is_format_file, false,
	  "it is one of tracefs's format files, which describe events but hold none" },
	{ NULL, is_drawing, false, "it is a finished graph or report; open it in a browser" },
	{ NULL, is_tar, false, "it is a tar archive; unpack it first" },
	{ "PERFFILE", NULL, true,
	  "it is a perf.data file from before Linux 3.4; run 'perf script -i FILE > perf.txt' and "
	  "use perf.txt" },
	{ NULL, is_function_graph, true,
	  "it is the text of the function_graph tracer, which does not say which thread made each "
	  "event, or when; use 'trace-cmd extract' on that buffer, or record after "
	  "'echo nop > current_tracer'" },
	{ NULL, is_mangled_atrace, true,
	  "it is the output of 'atrace -z', damaged by a terminal's line ends; capture it with "
	  "'adb exec-out atrace -z'" },
	{ NULL, is_chrome_json, true,
	  "it is Chrome's JSON trace; if it has scheduler events, 'jq -r .systemTraceEvents FILE > "
	  "trace.txt' takes them out" },
	{ NULL, is_goroutine_dump, false,
	  "it is a dump of Go's goroutines; fetch /debug/pprof/goroutine?debug=1 instead" },
	{ NULL, is_go_trace, true,
	  "it is Go's execution trace; 'go tool trace -pprof=sync FILE > sync.pprof' makes a "
	  "profile for 'wakeflame render'" },
	{ "FLR", NULL, true,
	  "it is a Java Flight Recorder file; async-profiler's 'jfrconv -o collapsed FILE "
	  "out.folded' makes a profile for 'wakeflame render'" },
	{ "\xc1\x1f\xfc\xc1", NULL, true,
	  "it is a stream of an LTTng trace (CTF); " USE_TRACE_CMD },
	{ "\x57\x1d\xd1\x75", NULL, true,
	  "it is the metadata of an LTTng trace (CTF); " USE_TRACE_CMD },
};

static const struct foreign_kind *kind_of(struct wf_cursor head)
{
	for (const struct foreign_kind *kind = kinds; kind < kinds + WF_COUNT(kinds); kind++)
		if (kind->magic ? wf_cursor_starts_with(head, kind->magic) &&
					  memchr(head.at, '\0', wf_cursor_left(&head))
				: kind->recognises(head))
			return kind;
	return NULL;
}

bool wf_is_unread_trace(struct wf_cursor head)
{
	const struct foreign_kind *kind = kind_of(head);

	return kind && kind->is_trace;
}

struct wf_error *wf_refuse_if_foreign(struct wf_cursor head)
{
	const struct foreign_kind *kind = kind_of(head);

	return kind ? wf_fail(WF_ERR_UNSUPPORTED, "%s", kind->message) : NULL;
}
