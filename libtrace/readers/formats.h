/* The formats of tracepoints, as trace.dat and perf.data both store them. */
#ifndef WF_READERS_FORMATS_H
#define WF_READERS_FORMATS_H

#include "libtrace/ftrace/ftrace.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

/* With a NULL `ftrace` these only move the cursor. A format that is of no use gets a warning. */
WF_MUST_CHECK struct wf_error *read_page_formats(struct wf_ftrace *ftrace, struct wf_cursor *in);
WF_MUST_CHECK struct wf_error *read_system_formats(struct wf_ftrace *ftrace,
						   struct wf_notes *warnings, struct wf_cursor *in,
						   const char *system);
WF_MUST_CHECK struct wf_error *read_all_formats(struct wf_ftrace *ftrace, struct wf_notes *warnings,
						struct wf_cursor *in);

#endif
