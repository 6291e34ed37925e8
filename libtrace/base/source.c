#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#include "decoder.h"
#include "temporary.h"

/* A file, or a decoder over another source. */
struct wf_source {
	int fd;
	bool regular;
	uint64_t start, size, modified; /* of a regular file */
	uint64_t done;
	wf_progress_fn progress;
	void *progress_context;

	const struct wf_decoder *decoder;
	struct wf_decoding decoding;
	struct wf_cursor decoded; /* but not yet read */
	bool ended;
	struct wf_error *damage;

	size_t head_size, head_used;
	uint8_t head[WF_BLOCK_SIZE];
};

static struct wf_error *read_file(struct wf_source *source, uint8_t *data, size_t size, size_t *got)
{
	for (*got = 0; *got < size;) {
		ssize_t count = read(source->fd, data + *got, size - *got);

		if (count == 0)
			break;
		if (count < 0 && errno != EINTR)
			return wf_fail(WF_ERR_OS, "cannot read it: %m");
		*got += WF_MAX(count, 0);
		/* A slow pipe can take long to fill one request. */
		if (source->progress && !source->regular)
			source->progress(source->progress_context, source->done + *got, 0);
	}
	return NULL;
}

struct wf_error *wf_check_expansion(uint64_t packed, uint64_t unpacked)
{
	if (unpacked <= WF_FREE_EXPANSION ||
	    (unpacked - WF_FREE_EXPANSION) / WF_MAX_EXPANSION <= packed)
		return NULL;
	return wf_fail(WF_ERR_LIMIT,
		       "its compressed data expands more than %d times, which is the limit",
		       WF_MAX_EXPANSION);
}

/* Compares with the file itself, since the expansions of layers multiply. */
static struct wf_error *check_expansion(const struct wf_source *source)
{
	const struct wf_source *file = source;

	while (file->decoding.input)
		file = file->decoding.input;
	return wf_check_expansion(file->regular ? WF_MIN(file->done, file->size) : file->done,
				  source->done);
}

static struct wf_error *read_decoded(struct wf_source *source, uint8_t *data, size_t size,
				     size_t *got)
{
	for (*got = 0; *got < size && !source->ended;) {
		size_t part = WF_MIN(size - *got, wf_cursor_left(&source->decoded));

		if (part) {
			memcpy(data + *got, wf_cursor_take(&source->decoded, part), part);
			*got += part;
			continue;
		}

		struct wf_error *error = source->decoder->next(&source->decoding, &source->decoded);

		if (error && error->code != WF_ERR_DAMAGED)
			return error;
		source->damage = error;
		source->ended = error || !wf_cursor_left(&source->decoded);
	}
	return check_expansion(source);
}

static struct wf_error *read_on(struct wf_source *source, uint8_t *data, size_t size, size_t *got)
{
	return (source->decoder ? read_decoded : read_file)(source, data, size, got);
}

static void advance(struct wf_source *source, size_t bytes)
{
	source->done += bytes;
	if (source->progress && source->fd >= 0)
		source->progress(source->progress_context, source->done, source->size);
}

struct wf_error *wf_source_add_layer(struct wf_source **top, const char *name,
				     const struct wf_decoder *decoder)
{
	struct wf_source *source = wf_alloc(1, sizeof(*source));

	if (!source)
		return wf_out_of_memory();
	source->fd = -1;
	source->decoder = decoder;
	source->decoded = wf_cursor_over(NULL, 0);
	source->decoding.name = name;
	source->decoding.input = *top;
	source->decoding.state = wf_alloc(1, source->decoder->state_size);
	*top = source;
	if (!source->decoding.state)
		return wf_out_of_memory();
	WF_TRY(source->decoder->open(&source->decoding));
	return read_on(source, source->head, WF_BLOCK_SIZE, &source->head_size);
}

struct wf_error *wf_source_open_plain(const char *path, struct wf_source **result)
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
		source->modified = wf_modified_time(&status);
		source->start = lseek(source->fd, 0, SEEK_CUR);
		source->size = status.st_size - WF_MIN(source->start, (uint64_t)status.st_size);
	}
	return read_on(source, source->head, WF_BLOCK_SIZE, &source->head_size);
}

void wf_source_close(struct wf_source *source)
{
	if (!source)
		return;
	if (source->decoding.state)
		source->decoder->close(&source->decoding);
	free(source->decoding.state);
	wf_error_free(source->damage);
	wf_source_close(source->decoding.input);
	wf_drop_fd(&source->fd);
	free(source);
}

void wf_source_on_progress(struct wf_source *source, wf_progress_fn progress, void *context)
{
	for (; source; source = source->decoding.input) {
		source->progress = progress;
		source->progress_context = context;
	}
}

void wf_source_restart_progress(struct wf_source *source)
{
	source->done = 0;
}

uint64_t wf_source_modified(const struct wf_source *source)
{
	return source->decoding.input ? wf_source_modified(source->decoding.input)
				      : source->modified;
}

struct wf_cursor wf_source_head(const struct wf_source *source)
{
	return wf_cursor_over(source->head, source->head_size);
}

struct wf_error *wf_source_damage(const struct wf_source *source)
{
	if (!source)
		return NULL;
	return wf_error_first(
		wf_source_damage(source->decoding.input),
		source->damage ? wf_fail(WF_ERR_DAMAGED, "%s", source->damage->message) : NULL);
}

struct wf_error *wf_source_read(struct wf_source *source, void *data, size_t size, size_t *got)
{
	size_t from_head = WF_MIN(size, source->head_size - source->head_used);

	*got = 0;
	if (!size)
		return NULL;
	memcpy(data, source->head + source->head_used, from_head);
	source->head_used += from_head;
	if (source->head_size == WF_BLOCK_SIZE)
		WF_TRY(read_on(source, (uint8_t *)data + from_head, size - from_head, got));
	*got += from_head;
	advance(source, *got);
	return NULL;
}

/* Copies the rest of a stream to a temporary file, and reads from there. */
static struct wf_error *spool(struct wf_source *source)
{
	WF_SCOPED(wf_drop_fd) int fd = -1;
	uint8_t block[WF_BLOCK_SIZE];
	size_t got;

	WF_TRY(wf_temporary_open(&fd));
	/* What has been read stays a hole, so that offsets hold. */
	lseek(fd, (off_t)source->done, SEEK_SET);
	do {
		WF_TRY(wf_source_read(source, block, sizeof(block), &got));
		WF_TRY(wf_temporary_write(fd, block, got));
	} while (got);

	wf_drop_fd(&source->fd);
	source->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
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
		WF_TRY(read_file(source, data, size, &got));
	}
	if (got < size)
		return wf_fail(WF_ERR_DAMAGED,
			       "the file ends at byte %" PRIu64
			       ", but should have data at %" PRIu64,
			       source->size, WF_MAX(offset, source->size));
	advance(source, size);
	return NULL;
}
