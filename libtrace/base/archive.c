/* zstd, xz, bzip2 and zip, through libarchive. */
#include <errno.h>

#include "decoder.h"
#include "libarchive.h"

struct unpacker {
	struct wf_libarchive lib;
	struct archive *archive;
	struct wf_error *input_error; /* met in a callback, which cannot return it */
	uint64_t zip_size, zip_offset;
};

static void close_archive(struct wf_decoding *decoding)
{
	struct unpacker *unpacker = decoding->state;

	if (unpacker->archive)
		unpacker->lib.archive_read_free(unpacker->archive);
	unpacker->archive = NULL;
	wf_error_free(unpacker->input_error);
	unpacker->input_error = NULL;
}

/* Why libarchive's last call failed. */
static struct wf_error *failure(struct wf_decoding *decoding)
{
	struct unpacker *unpacker = decoding->state;
	struct wf_error *error = unpacker->input_error;
	const char *cause = unpacker->lib.archive_error_string(unpacker->archive);

	unpacker->input_error = NULL;
	if (error)
		return error;
	if (unpacker->lib.archive_errno(unpacker->archive) == ENOMEM)
		return wf_out_of_memory();
	if (!unpacker->zip_size)
		return wf_decoding_failed(decoding, 0);
	return wf_fail(WF_ERR_DAMAGED, "the zip data is damaged or cut short: %.*s",
		       cause ? (int)strcspn(cause, "\n") : 0, cause ? cause : "");
}

static la_ssize_t read_stream(struct archive *archive, void *context, const void **data)
{
	struct wf_decoding *decoding = context;
	struct unpacker *unpacker = decoding->state;
	size_t size = 0;

	*data = decoding->undecoded;
	unpacker->input_error =
		wf_error_first(unpacker->input_error, wf_decoding_read(decoding, 0, &size));
	return unpacker->input_error ? ARCHIVE_FATAL : (la_ssize_t)size;
}

static struct wf_error *open_stream(struct wf_decoding *decoding, int filter)
{
	struct unpacker *unpacker = decoding->state;
	struct wf_libarchive *lib = &unpacker->lib;
	struct archive_entry *entry;

	WF_TRY(wf_libarchive_load(lib, decoding->name));

	struct archive *archive = unpacker->archive = lib->archive_read_new();

	if (!archive)
		return wf_out_of_memory();
	/* A libarchive that lacks the filter warns here, and would run a program in its place. */
	if ((filter == ARCHIVE_FILTER_ZSTD ? lib->archive_read_support_filter_zstd
	     : filter == ARCHIVE_FILTER_XZ
		     ? lib->archive_read_support_filter_xz
		     : lib->archive_read_support_filter_bzip2)(archive) != ARCHIVE_OK)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "this system's libarchive does not read %s; decompress it first",
			       decoding->name);
	/* Exactly one filter, since the limit on expansion must see each layer. */
	if (lib->archive_read_append_filter(archive, filter) != ARCHIVE_OK ||
	    lib->archive_read_support_format_raw(archive) != ARCHIVE_OK ||
	    lib->archive_read_open(archive, decoding, NULL, read_stream, NULL) != ARCHIVE_OK ||
	    lib->archive_read_next_header(archive, &entry) != ARCHIVE_OK)
		return failure(decoding);
	return NULL;
}

static struct wf_error *next_block(struct wf_decoding *decoding, struct wf_cursor *block)
{
	struct unpacker *unpacker = decoding->state;
	const void *data = NULL;
	size_t size = 0;
	la_int64_t offset;
	int status = ARCHIVE_OK;

	while (status == ARCHIVE_OK && !size)
		status = unpacker->lib.archive_read_data_block(unpacker->archive, &data, &size,
							       &offset);
	if (status != ARCHIVE_OK && status != ARCHIVE_EOF)
		return failure(decoding);
	*block = wf_cursor_over(data, size);
	return NULL;
}

static struct wf_error *next_of_stream(struct wf_decoding *decoding, struct wf_cursor *block)
{
	struct unpacker *unpacker = decoding->state;

	WF_TRY(next_block(decoding, block));
	/* libarchive stops without an error if a later bzip2 stream has a damaged header. */
	if (!wf_cursor_left(block) &&
	    (uint64_t)unpacker->lib.archive_filter_bytes(unpacker->archive, -1) < decoding->read)
		return wf_decoding_failed(decoding, 0);
	return NULL;
}

static la_ssize_t read_zip(struct archive *archive, void *context, const void **data)
{
	struct wf_decoding *decoding = context;
	struct unpacker *unpacker = decoding->state;
	size_t size = WF_MIN(unpacker->zip_size - unpacker->zip_offset, WF_BLOCK_SIZE);

	*data = decoding->undecoded;
	unpacker->input_error = wf_error_first(
		unpacker->input_error, wf_source_read_at(decoding->input, unpacker->zip_offset,
							 decoding->undecoded, size));
	unpacker->zip_offset += size;
	return unpacker->input_error ? ARCHIVE_FATAL : (la_ssize_t)size;
}

static la_int64_t seek_zip(struct archive *archive, void *context, la_int64_t offset, int whence)
{
	struct wf_decoding *decoding = context;
	struct unpacker *unpacker = decoding->state;
	uint64_t target = (uint64_t)offset + (whence == SEEK_END   ? unpacker->zip_size
					      : whence == SEEK_CUR ? unpacker->zip_offset
								   : 0);

	if (target > unpacker->zip_size)
		return ARCHIVE_FATAL;
	unpacker->zip_offset = target;
	return (la_int64_t)target;
}

/* Opens the zip afresh, and passes its files until it has counted `most` or there are no more. */
static struct wf_error *count_files(struct wf_decoding *decoding, size_t most, size_t *count)
{
	struct unpacker *unpacker = decoding->state;
	struct wf_libarchive *lib = &unpacker->lib;

	close_archive(decoding);
	unpacker->zip_offset = 0;

	struct archive *archive = unpacker->archive = lib->archive_read_new();

	if (!archive)
		return wf_out_of_memory();
	/* With mac-ext, the attributes that macOS stores under __MACOSX/ do not count as files. */
	if (lib->archive_read_support_format_zip_seekable(archive) != ARCHIVE_OK ||
	    lib->archive_read_set_options(archive, "zip:mac-ext") != ARCHIVE_OK ||
	    lib->archive_read_set_seek_callback(archive, seek_zip) != ARCHIVE_OK ||
	    lib->archive_read_open(archive, decoding, NULL, read_zip, NULL) != ARCHIVE_OK)
		return failure(decoding);
	for (*count = 0; *count < most;) {
		struct archive_entry *entry;
		int status = lib->archive_read_next_header(archive, &entry);

		if (status == ARCHIVE_EOF)
			break;
		/* A warning is about metadata, such as a name that the locale cannot show. */
		if (status < ARCHIVE_WARN)
			return failure(decoding);
		if (lib->archive_entry_is_encrypted(entry))
			return wf_fail(WF_ERR_UNSUPPORTED, "the zip is encrypted; unpack it first");
		*count += lib->archive_entry_filetype(entry) != AE_IFDIR;
	}
	return NULL;
}

/* A zip lists its files at its end, so it must be seekable to be refused before it is read. */
static struct wf_error *open_zip(struct wf_decoding *decoding)
{
	struct unpacker *unpacker = decoding->state;
	size_t count = 0;

	WF_TRY(wf_libarchive_load(&unpacker->lib, decoding->name));
	WF_TRY(wf_source_seekable(decoding->input, &unpacker->zip_size));
	WF_TRY(count_files(decoding, 2, &count));
	if (!count)
		return wf_fail(WF_ERR_NO_DATA, "the zip holds no file");
	if (count > 1)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "the zip holds several files, so it is not clear which to read; "
			       "pass one on with 'unzip -p ZIP NAME', and read it as '-'");
	return count_files(decoding, 1, &count);
}

static struct wf_error *open_zstd(struct wf_decoding *decoding)
{
	return open_stream(decoding, ARCHIVE_FILTER_ZSTD);
}

static struct wf_error *open_xz(struct wf_decoding *decoding)
{
	return open_stream(decoding, ARCHIVE_FILTER_XZ);
}

static struct wf_error *open_bzip2(struct wf_decoding *decoding)
{
	return open_stream(decoding, ARCHIVE_FILTER_BZIP2);
}

#define DECODER(open, next)                                        \
	{                                                          \
		sizeof(struct unpacker), open, next, close_archive \
	}

const struct wf_decoder wf_decoder_zstd = DECODER(open_zstd, next_of_stream);
const struct wf_decoder wf_decoder_xz = DECODER(open_xz, next_of_stream);
const struct wf_decoder wf_decoder_bzip2 = DECODER(open_bzip2, next_of_stream);
const struct wf_decoder wf_decoder_zip = DECODER(open_zip, next_block);
