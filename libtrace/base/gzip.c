/*
 * gzip is read with zlib, because libarchive does not check gzip's CRC: most changed bytes would
 * give wrong data without an error.
 */
#include <zlib.h>

#include "decoder.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

struct gzip {
	z_stream stream;
	bool is_single; /* what follows its end is not data */
	int status;	/* of the last inflate() */
	uint8_t decoded[WF_BLOCK_SIZE];
};

static struct wf_error *open_gzip(struct wf_decoding *decoding)
{
	struct gzip *gzip = decoding->state;

	return inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) == Z_OK ? NULL : wf_out_of_memory();
}

/* zlib's own wrapping, after a line of text. */
static struct wf_error *open_atrace(struct wf_decoding *decoding)
{
	struct gzip *gzip = decoding->state;
	size_t size;

	WF_TRY(wf_decoding_read(decoding, 0, &size));

	uint8_t *mark = memmem(decoding->undecoded, size, ATRACE_MARK, strlen(ATRACE_MARK));

	gzip->stream.next_in = mark + strlen(ATRACE_MARK);
	gzip->stream.avail_in = (uInt)(decoding->undecoded + size - gzip->stream.next_in);
	gzip->is_single = true;
	return inflateInit(&gzip->stream) == Z_OK ? NULL : wf_out_of_memory();
}

static struct wf_error *next_gzip(struct wf_decoding *decoding, struct wf_cursor *block)
{
	struct gzip *gzip = decoding->state;
	z_stream *stream = &gzip->stream;

	stream->next_out = gzip->decoded;
	stream->avail_out = sizeof(gzip->decoded);
	while (stream->next_out == gzip->decoded) {
		if (gzip->status == Z_MEM_ERROR)
			return wf_out_of_memory();
		if (gzip->status != Z_OK && gzip->status != Z_STREAM_END)
			return wf_decoding_failed(decoding, stream->avail_in);
		if (!stream->avail_in) {
			size_t size;

			WF_TRY(wf_decoding_read(decoding, 0, &size));
			stream->next_in = decoding->undecoded;
			stream->avail_in = (uInt)size;
		}
		if (gzip->status == Z_STREAM_END && (decoding->input_ended || gzip->is_single))
			break;
		/* Several gzip files may follow each other. */
		if (gzip->status == Z_STREAM_END)
			inflateReset(stream);
		gzip->status = inflate(stream, Z_NO_FLUSH);
	}
	*block = wf_cursor_over(gzip->decoded, stream->next_out - gzip->decoded);
	return NULL;
}

static void close_gzip(struct wf_decoding *decoding)
{
	struct gzip *gzip = decoding->state;

	inflateEnd(&gzip->stream);
}

const struct wf_decoder wf_decoder_gzip = { sizeof(struct gzip), open_gzip, next_gzip, close_gzip };
const struct wf_decoder wf_decoder_atrace = { sizeof(struct gzip), open_atrace, next_gzip,
					      close_gzip };
