/* Files in $TMPDIR that have no name, and so vanish when they are closed. */
#ifndef WF_BASE_TEMPORARY_H
#define WF_BASE_TEMPORARY_H

#include <wakeflame/error.h>

WF_MUST_CHECK struct wf_error *wf_temporary_open(int *fd);
WF_MUST_CHECK struct wf_error *wf_temporary_write(int fd, const void *data, size_t size);

#endif
