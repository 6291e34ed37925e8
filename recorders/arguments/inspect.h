/* Asks /proc what the sample of an exec cannot tell, while the process still lives. */
#ifndef WF_ARGUMENTS_INSPECT_H
#define WF_ARGUMENTS_INSPECT_H

#include "libtrace/perf/execs.h"
#include "recorders/common/clock.h"
#include "recorders/proc/chore.h"

struct wf_inspection {
	struct wf_chore chore;
	struct wf_clock clock;
	uint64_t time; /* it holds only if the pid was still this process's by then */
	bool has_argv;
	bool used_cmdline;   /* then it must not have run another program by that time either */
	const char *subject; /* or NULL */
	struct wf_argv argv;
	uint64_t record[];
};

/*
 * `record` is the sample. NULL if the process's locks or its file system hold the answer up.
 * Otherwise the caller frees the result.
 */
struct wf_inspection *wf_inspect_exec(const struct perf_event_header *record, int32_t pid,
				      uint64_t clock_offset);

/* The first inspection would be slow, and a command's first children may not wait for it. */
void wf_inspect_rehearse(void);

#endif
