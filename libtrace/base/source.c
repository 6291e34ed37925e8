#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#include "decoder.h"

#define BLOCK_SIZE WF_SOURCE_HEAD
#define MAX_LAYERS 3

/* A file, or a decoder over another source. */
struct wf_source {
	int fd;
	bool regular;
	uint64_t start, size; /* of a regular file */
	uint64_t done;
	wf_progress_fn progress;
	void *progress_context;

	struct wf_source *inner;
	const struct wf_decoder *decoder;
	void *decoder_state;
	struct wf_decoding decoding;
	bool ended;
	char damage[128];
	uint8_t undecoded[BLOCK_SIZE];

	size_t head_size, head_used;
	uint8_t head[BLOCK_SIZE];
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

static void end_with_damage(struct wf_source *source, const char *problem)
{
	snprintf(source->damage, sizeof(source->damage), "the %s data is %s byte %" PRIu64,
		 source->decoder->name, problem,
		 source->inner->done - wf_cursor_left(&source->decoding.in));
	source->ended = true;
}

static struct wf_error *read_decoded(struct wf_source *source, uint8_t *data, size_t size,
				     size_t *got)
{
	struct wf_decoding *decoding = &source->decoding;

	decoding->out = data;
	decoding->out_end = data + size;
	while (decoding->out < decoding->out_end && !source->ended) {
		const uint8_t *before = decoding->out;
		size_t available = wf_cursor_left(&decoding->in);

		if (!available) {
			WF_TRY(wf_source_read(source->inner, source->undecoded, BLOCK_SIZE,
					      &available));
			decoding->in = wf_cursor_over(source->undecoded, available);
		}
		if (!source->decoder->decode(source->decoder_state, decoding))
			end_with_damage(source, "damaged somewhere before");
		else if (decoding->out > before || wf_cursor_left(&decoding->in) < available)
			continue;
		else if (available || !decoding->at_boundary)
			end_with_damage(source, "cut short at");
		else
			source->ended = true;
	}
	*got = decoding->out - data;

	/* Against the file itself, since layers multiply. */
	const struct wf_source *packed = source;

	while (packed->inner->inner)
		packed = packed->inner;
	return wf_check_expansion(packed->inner->done - wf_cursor_left(&packed->decoding.in),
				  source->done);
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

static const struct wf_decoder *decoder_for(const struct wf_source *source)
{
	static const struct wf_decoder *const decoders[] = { &wf_decoder_gzip, &wf_decoder_zstd,
							     &wf_decoder_xz, &wf_decoder_utf16 };

	for (size_t i = 0; i < WF_COUNT(decoders); i++)
		if (decoders[i]->recognises(wf_source_head(source)))
			return decoders[i];
	return NULL;
}

static struct wf_error *add_layer(struct wf_source **top, const struct wf_decoder *decoder)
{
	if (!decoder->open)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "this build does not read %s; decompress it first", decoder->name);

	struct wf_source *source = wf_alloc(1, sizeof(*source));

	if (!source)
		return wf_memory_check();
	source->fd = -1;
	source->inner = *top;
	source->decoder = decoder;
	source->decoder_state = decoder->open(wf_source_head(source->inner));
	*top = source;
	if (!source->decoder_state)
		return wf_out_of_memory();
	return read_on(source, source->head, BLOCK_SIZE, &source->head_size);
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
	WF_TRY(read_on(source, source->head, BLOCK_SIZE, &source->head_size));
	for (int layers = 0; layers < MAX_LAYERS && decoder_for(*result); layers++)
		WF_TRY(add_layer(result, decoder_for(*result)));
	return NULL;
}

void wf_source_close(struct wf_source *source)
{
	if (!source)
		return;
	if (source->decoder_state)
		source->decoder->close(source->decoder_state);
	wf_source_close(source->inner);
	wf_drop_fd(&source->fd);
	free(source);
}

void wf_source_on_progress(struct wf_source *source, wf_progress_fn progress, void *context)
{
	for (; source; source = source->inner) {
		source->progress = progress;
		source->progress_context = context;
	}
}

struct wf_cursor wf_source_head(const struct wf_source *source)
{
	return wf_cursor_over(source->head, source->head_size);
}

struct wf_error *wf_source_damage(const struct wf_source *source)
{
	if (!source)
		return NULL;
	return wf_error_first(wf_source_damage(source->inner),
			      *source->damage ? wf_fail(WF_ERR_DAMAGED, "%s", source->damage)
					      : NULL);
}

struct wf_error *wf_source_read(struct wf_source *source, void *data, size_t size, size_t *got)
{
	size_t from_head = WF_MIN(size, source->head_size - source->head_used);

	*got = 0;
	if (!size)
		return NULL;
	memcpy(data, source->head + source->head_used, from_head);
	source->head_used += from_head;
	if (source->head_size == BLOCK_SIZE)
		WF_TRY(read_on(source, (uint8_t *)data + from_head, size - from_head, got));
	*got += from_head;
	advance(source, *got);
	return NULL;
}

static struct wf_error *spool(struct wf_source *source)
{
	const char *directory = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
	WF_SCOPED(wf_drop_memory) char *path = wf_format("%s/wakeflame-XXXXXX", directory);
	WF_SCOPED(wf_drop_fd) int fd = path ? mkostemp(path, O_CLOEXEC) : -1;
	uint8_t block[BLOCK_SIZE];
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
