#include <zstd.h>

#ifdef CONFIG_ZLIB
#define ZLIB_CONST
#include <zlib.h>
#endif
#ifdef CONFIG_LZMA
#include <lzma.h>
#endif

#include "decoder.h"

static bool is_zstd(struct wf_cursor head)
{
	return wf_cursor_starts_with(head, "\x28\xb5\x2f\xfd");
}

static void *open_zstd(struct wf_cursor head)
{
	return ZSTD_createDStream();
}

static bool decode_zstd(void *stream, struct wf_decoding *decoding)
{
	ZSTD_inBuffer in = { decoding->in.at, wf_cursor_left(&decoding->in), 0 };
	ZSTD_outBuffer out = { decoding->out, decoding->out_end - decoding->out, 0 };
	size_t result = ZSTD_decompressStream(stream, &out, &in);

	decoding->in.at += in.pos;
	decoding->out += out.pos;
	if (in.pos || out.pos)
		decoding->at_boundary = result == 0;
	return !ZSTD_isError(result);
}

static void close_zstd(void *stream)
{
	ZSTD_freeDStream(stream);
}

const struct wf_decoder wf_decoder_zstd = { "zstd", is_zstd, open_zstd, decode_zstd, close_zstd };

static bool is_gzip(struct wf_cursor head)
{
	return wf_cursor_starts_with(head, "\x1f\x8b\x08");
}

#ifdef CONFIG_ZLIB
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

static void *open_gzip(struct wf_cursor head)
{
	z_stream *stream = wf_alloc(1, sizeof(*stream));

	if (stream && inflateInit2(stream, GZIP_WINDOW_BITS) == Z_OK)
		return stream;
	free(stream);
	return NULL;
}

static bool decode_gzip(void *state, struct wf_decoding *decoding)
{
	z_stream *stream = state;

	if (decoding->at_boundary && !wf_cursor_left(&decoding->in))
		return true;
	if (decoding->at_boundary)
		inflateReset(stream);
	stream->next_in = decoding->in.at;
	stream->avail_in = (uInt)wf_cursor_left(&decoding->in);
	stream->next_out = decoding->out;
	stream->avail_out = (uInt)WF_MIN(decoding->out_end - decoding->out, INT32_MAX);

	int result = inflate(stream, Z_NO_FLUSH);

	decoding->in.at = stream->next_in;
	decoding->out = stream->next_out;
	decoding->at_boundary = result == Z_STREAM_END;
	return result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR;
}

static void close_gzip(void *stream)
{
	inflateEnd(stream);
	free(stream);
}

const struct wf_decoder wf_decoder_gzip = { "gzip", is_gzip, open_gzip, decode_gzip, close_gzip };
#else
const struct wf_decoder wf_decoder_gzip = { .name = "gzip", .recognises = is_gzip };
#endif

static bool is_xz(struct wf_cursor head)
{
	return wf_cursor_starts_with(head, "\3757zXZ");
}

#ifdef CONFIG_LZMA
#define XZ_MEMORY_LIMIT (256U << 20)

static void *open_xz(struct wf_cursor head)
{
	lzma_stream *stream = wf_alloc(1, sizeof(*stream));

	if (stream && lzma_stream_decoder(stream, XZ_MEMORY_LIMIT, 0) == LZMA_OK)
		return stream;
	free(stream);
	return NULL;
}

static bool decode_xz(void *state, struct wf_decoding *decoding)
{
	lzma_stream *stream = state;

	if (decoding->at_boundary && !wf_cursor_left(&decoding->in))
		return true;
	if (decoding->at_boundary && lzma_stream_decoder(stream, XZ_MEMORY_LIMIT, 0) != LZMA_OK)
		return false;
	stream->next_in = decoding->in.at;
	stream->avail_in = wf_cursor_left(&decoding->in);
	stream->next_out = decoding->out;
	stream->avail_out = decoding->out_end - decoding->out;

	lzma_ret result = lzma_code(stream, LZMA_RUN);

	decoding->in.at = stream->next_in;
	decoding->out = stream->next_out;
	decoding->at_boundary = result == LZMA_STREAM_END;
	return result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR;
}

static void close_xz(void *stream)
{
	lzma_end(stream);
	free(stream);
}

const struct wf_decoder wf_decoder_xz = { "xz", is_xz, open_xz, decode_xz, close_xz };
#else
const struct wf_decoder wf_decoder_xz = { .name = "xz", .recognises = is_xz };
#endif
