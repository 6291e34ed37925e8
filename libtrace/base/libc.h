/* What glibc has and musl lacks. The Makefile includes it before every source file. */
#ifndef WF_BASE_LIBC_H
#define WF_BASE_LIBC_H

#include <features.h>

#ifndef __GLIBC__
#include <errno.h>
#include <string.h>

#define ACCESSPERMS 0777
#define DEFFILEMODE 0666

#define TEMP_FAILURE_RETRY(call)                                   \
	({                                                         \
		long result_;                                      \
		while ((result_ = (call)) == -1 && errno == EINTR) \
			continue;                                  \
		result_;                                           \
	})

/* glibc's kind, which never changes its argument. */
#define basename wf_basename
static inline char *wf_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return (char *)(slash ? slash + 1 : path);
}
#endif

#endif
