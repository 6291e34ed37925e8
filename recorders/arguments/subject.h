/* Chooses the one argument that names a process in shared outputs: the file that it works on. */
#ifndef WF_ARGUMENTS_SUBJECT_H
#define WF_ARGUMENTS_SUBJECT_H

#include "libtrace/perf/execs.h"

struct wf_file_test {
	bool (*accepts)(void *context, const char *path);
	void *context;
};

/*
 * The subject as it is shown, which points into `argv`; or NULL. `program` is the file that was
 * executed. docs/recording.md has the rules.
 */
const char *wf_choose_subject(const struct wf_argv *argv, const char *program,
			      struct wf_file_test test);

#endif
