#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "outfile.h"
#include <wakeflame/memory.h>

static struct wf_error *cannot_write(const struct wf_outfile *file)
{
	return wf_fail(WF_ERR_OS, "cannot write %s: %m", file->name);
}

static void give_to_sudo_user(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");

	/* Some file systems have no owners; the file is still private there, or cannot be. */
	if (geteuid() == 0 && user && group &&
	    fchown(fd, (uid_t)strtoul(user, NULL, 10), (gid_t)strtoul(group, NULL, 10)) < 0)
		return;
}

/* In this order, so that a signal handler never reads freed memory. */
static void forget_temporary(struct wf_outfile *file)
{
	free(__atomic_exchange_n(&file->temporary, NULL, __ATOMIC_SEQ_CST));
}

/* A shell makes the file of a redirection readable by all. */
static void make_private(int fd)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		fchmod(fd, status.st_mode & S_IRWXU);
}

static int create_beside(struct wf_outfile *file, enum wf_outfile_kind kind, const struct stat *old)
{
	const char *slash = file->path ? strrchr(file->path, '/') : NULL;
	int directory = slash ? (int)(slash + 1 - file->path) : 0;

	/* It is named before it exists, so that a signal handler can always remove it. */
	file->temporary =
		file->path ? wf_format("%.*s.wakeflame-XXXXXX", directory, file->path) : NULL;

	int fd = file->temporary ? mkostemp(file->temporary, O_CLOEXEC) : -1;

	if (fd < 0) {
		forget_temporary(file);
		return -1;
	}
	if (kind == WF_OUTFILE_PRIVATE) {
		give_to_sudo_user(fd);
	} else {
		mode_t mask = umask(0);

		umask(mask);
		fchmod(fd, old ? old->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
	}
	return fd;
}

/* Another user's pipe, left where a recording will go, would pass them the kernel's addresses. */
static bool is_a_strangers(const struct stat *status)
{
	const char *user = getenv("SUDO_UID");

	return status->st_uid != 0 && status->st_uid != geteuid() &&
	       !(user && status->st_uid == strtoul(user, NULL, 10));
}

static int open_in_place(const char *path, enum wf_outfile_kind kind)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC |
				    (kind == WF_OUTFILE_PRIVATE ? O_NOFOLLOW : 0));
	struct stat status;

	/* It may have been swapped since it was looked at. */
	if (fd >= 0 && kind == WF_OUTFILE_PRIVATE &&
	    (fstat(fd, &status) < 0 || is_a_strangers(&status))) {
		wf_drop_fd(&fd);
		errno = EPERM;
	}
	return fd;
}

struct wf_error *wf_outfile_open(struct wf_outfile *file, const char *path,
				 enum wf_outfile_kind kind)
{
	struct stat status;
	int fd;

	*file = (struct wf_outfile){ .name = path };
	if (strcmp(path, "-") == 0) {
		*file = (struct wf_outfile){ .name = "standard output", .stream = stdout };
		if (kind == WF_OUTFILE_PRIVATE)
			make_private(STDOUT_FILENO);
		return NULL;
	}
	if (kind == WF_OUTFILE_PRIVATE && lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
		return wf_fail(WF_ERR_OS,
			       "cannot write %s: it is a symbolic link; name the file "
			       "itself, or use '-o -'",
			       path);

	bool exists = stat(path, &status) == 0;
	/* Such a link names a descriptor that someone holds open; its file must stay. */
	bool names_descriptor = wf_starts_with(path, "/dev/std") ||
				wf_starts_with(path, "/dev/fd/") || wf_starts_with(path, "/proc/");

	if (exists && (!S_ISREG(status.st_mode) || names_descriptor)) {
		if (kind == WF_OUTFILE_PRIVATE && is_a_strangers(&status))
			return wf_fail(WF_ERR_OS,
				       "cannot write %s: it is another user's, and no regular file",
				       path);
		fd = open_in_place(path, kind);
	} else if (exists && access(path, W_OK) < 0) {
		return cannot_write(file);
	} else {
		file->path = exists && kind == WF_OUTFILE_PUBLIC ? realpath(path, NULL)
								 : wf_strdup(path);
		fd = create_beside(file, kind, exists ? &status : NULL);
	}
	file->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (file->stream)
		return NULL;

	struct wf_error *error = cannot_write(file);

	wf_drop_fd(&fd);
	return error;
}

struct wf_error *wf_outfile_publish(struct wf_outfile *file)
{
	if (file->temporary && rename(file->temporary, file->path) < 0)
		return cannot_write(file);
	forget_temporary(file);
	return NULL;
}

struct wf_error *wf_outfile_commit(struct wf_outfile *file)
{
	FILE *stream = file->stream;
	bool written = fflush(stream) == 0 && !ferror(stream);
	int cause = errno;

	file->stream = NULL;
	if (stream != stdout && fclose(stream) != 0)
		return cannot_write(file);
	errno = cause;
	return written ? wf_outfile_publish(file) : cannot_write(file);
}

void wf_outfile_drop(struct wf_outfile *file)
{
	if (file->stream && file->stream != stdout)
		fclose(file->stream);
	if (file->temporary)
		unlink(file->temporary);
	forget_temporary(file);
	free(file->path);
	*file = (struct wf_outfile){ 0 };
}
