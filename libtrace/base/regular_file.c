#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

/* Files of /proc and tracefs are regular but have no size, and reading some consumes them. */
static bool is_plain(int fd)
{
	struct stat status;

	errno = EINVAL;
	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

int wf_open_regular(const char *path, int flags)
{
	const int reading = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	/* Merely opening a device can act on it, so the path is only looked up at first. */
	WF_SCOPED(wf_drop_fd) int found = open(path, O_PATH | O_CLOEXEC | flags);
	char same_file[32];

	if (found < 0 || !is_plain(found))
		return -1;
	snprintf(same_file, sizeof(same_file), "/proc/self/fd/%d", found);

	int fd = open(same_file, reading);

	if (fd < 0 && errno == ENOENT)
		fd = open(path, reading | flags);
	if (fd >= 0 && !is_plain(fd))
		wf_drop_fd(&fd);
	return fd;
}
