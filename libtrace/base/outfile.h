/* An output that replaces its file whole, or not at all. */
#ifndef WAKEFLAME_OUTFILE_H
#define WAKEFLAME_OUTFILE_H

#include <wakeflame/error.h>

enum wf_outfile_kind {
	WF_OUTFILE_PUBLIC,
	/* For kernel addresses: mode 0600, owned by whoever ran sudo, never through a link. */
	WF_OUTFILE_PRIVATE,
};

struct wf_outfile {
	const char *name; /* for messages */
	FILE *stream;
	char *path, *temporary; /* both NULL if it is written in place */
};

/* "-" is standard output. A device or pipe is written in place. */
WF_MUST_CHECK struct wf_error *wf_outfile_open(struct wf_outfile *file, const char *path,
					       enum wf_outfile_kind kind);
/* Gives the file its name now, for a writer whose unfinished output is worth having. */
WF_MUST_CHECK struct wf_error *wf_outfile_publish(struct wf_outfile *file);
/* Closes it, checks all writes and publishes it. */
WF_MUST_CHECK struct wf_error *wf_outfile_commit(struct wf_outfile *file);
/* Removes it unless it was published. Also safe after a commit, and on all zeros. */
void wf_outfile_drop(struct wf_outfile *file);

#endif
