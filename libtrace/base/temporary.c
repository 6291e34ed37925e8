#include <errno.h>
#include <fcntl.h>

#include <wakeflame/memory.h>

#include "temporary.h"

static const char *folder(void)
{
	return getenv("TMPDIR") ?: "/tmp";
}

struct wf_error *wf_temporary_open(int *fd)
{
	WF_SCOPED(wf_drop_memory) char *path = wf_format("%s/wakeflame-XXXXXX", folder());

	*fd = path ? mkostemp(path, O_CLOEXEC) : -1;
	if (*fd < 0)
		return wf_fail(WF_ERR_OS, "cannot make a temporary copy in %s: %m; set TMPDIR",
			       folder());
	unlink(path);
	return NULL;
}

struct wf_error *wf_temporary_write(int fd, const void *data, size_t size)
{
	errno = ENOSPC;
	if (write(fd, data, size) == (ssize_t)size)
		return NULL;
	return wf_fail(WF_ERR_OS, "cannot write a temporary copy in %s: %m; set TMPDIR", folder());
}
