#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#define HEAD_SIZE 65536

struct wf_source {
	int fd;
	bool regular;
	uint64_t start, size; /* of a regular file */
	uint64_t done;
	wf_progress_fn progress;
	void *progress_context;
	size_t head_size, head_used;
	uint8_t head[HEAD_SIZE];
};

static struct wf_error *read_fully(struct wf_source *source, uint8_t *data, size_t size,
				   size_t *got)
{
	for (*got = 0; *got < size;) {
		ssize_t count = read(source->fd, data + *got, size - *got);

		if (count == 0)
			break;
		if (count < 0 && errno != EINTR)
			return wf_fail(WF_ERR_OS, "cannot read it: %m");
		*got += WF_MAX(count, 0);
	}
	return NULL;
}

static void advance(struct wf_source *source, size_t bytes)
{
	source->done += bytes;
	if (source->progress)
		source->progress(source->progress_context, source->done, source->size);
}

struct wf_error *wf_source_open(const char *path, struct wf_source **result)
{
	struct wf_source *source = *result = wf_alloc(1, sizeof(*source));
	struct stat status;

	if (!source)
		return wf_memory_check();
	source->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					    : open(path, O_RDONLY | O_CLOEXEC);
	if (source->fd < 0 || fstat(source->fd, &status) < 0)
		return wf_fail(WF_ERR_OS, "cannot open it: %m");
	if (S_ISREG(status.st_mode) && status.st_size) {
		source->regular = true;
		source->start = lseek(source->fd, 0, SEEK_CUR);
		source->size = status.st_size - WF_MIN(source->start, (uint64_t)status.st_size);
	}
	return read_fully(source, source->head, HEAD_SIZE, &source->head_size);
}

void wf_source_close(struct wf_source *source)
{
	if (source)
		wf_drop_fd(&source->fd);
	free(source);
}

void wf_source_on_progress(struct wf_source *source, wf_progress_fn progress, void *context)
{
	source->progress = progress;
	source->progress_context = context;
}

struct wf_cursor wf_source_head(const struct wf_source *source)
{
	return wf_cursor_over(source->head, source->head_size);
}

struct wf_error *wf_source_read(struct wf_source *source, void *data, size_t size, size_t *got)
{
	size_t from_head = WF_MIN(size, source->head_size - source->head_used);

	*got = 0;
	if (!size)
		return NULL;
	memcpy(data, source->head + source->head_used, from_head);
	source->head_used += from_head;
	if (source->head_size == HEAD_SIZE)
		WF_TRY(read_fully(source, (uint8_t *)data + from_head, size - from_head, got));
	*got += from_head;
	advance(source, *got);
	return NULL;
}

static struct wf_error *spool(struct wf_source *source)
{
	const char *directory = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
	WF_SCOPED(wf_drop_memory) char *path = wf_format("%s/wakeflame-XXXXXX", directory);
	WF_SCOPED(wf_drop_fd) int fd = path ? mkostemp(path, O_CLOEXEC) : -1;
	uint8_t block[HEAD_SIZE];
	size_t got;

	if (fd < 0)
		return wf_fail(WF_ERR_OS, "cannot make a temporary copy in %s: %m; set TMPDIR",
			       directory);
	unlink(path);
	do {
		WF_TRY(wf_source_read(source, block, sizeof(block), &got));
		errno = ENOSPC;
		if (write(fd, block, got) != (ssize_t)got)
			return wf_fail(WF_ERR_OS,
				       "cannot write a temporary copy in %s: %m; set TMPDIR",
				       directory);
	} while (got);

	int original = source->fd;

	source->fd = fd;
	fd = original;
	source->regular = true;
	source->start = 0;
	source->size = source->done;
	source->done = 0;
	return NULL;
}

struct wf_error *wf_source_seekable(struct wf_source *source, uint64_t *size)
{
	if (!source->regular)
		WF_TRY(spool(source));
	*size = source->size;
	return NULL;
}

struct wf_error *wf_source_read_at(struct wf_source *source, uint64_t offset, void *data,
				   size_t size)
{
	size_t got = 0;

	if (offset <= source->size && size <= source->size - offset) {
		if (lseek(source->fd, (off_t)(source->start + offset), SEEK_SET) < 0)
			return wf_fail(WF_ERR_OS, "cannot seek in it: %m");
		WF_TRY(read_fully(source, data, size, &got));
	}
	if (got < size)
		return wf_fail(WF_ERR_DAMAGED,
			       "the file ends at byte %" PRIu64
			       ", but should have data at %" PRIu64,
			       source->size, WF_MAX(offset, source->size));
	advance(source, size);
	return NULL;
}
