/* Opens a source, and takes each compression or encoding off it. */
#include "decoder.h"

#define MAX_LAYERS 3

/* An encoding is known by its first bytes alone. In `magic`, '?' stands for any byte. */
static const struct encoding {
	const char *name, *magic;
	const struct wf_decoder *decoder;
} encodings[] = {
	{ "gzip", "\x1f\x8b\x08", &wf_decoder_gzip },
	{ "zstd", "\x28\xb5\x2f\xfd", &wf_decoder_zstd },
	{ "xz", "\3757zXZ", &wf_decoder_xz },
	{ "bzip2", "BZh?1AY&SY", &wf_decoder_bzip2 },
	{ "zip", "PK\3\4", &wf_decoder_zip },
	{ "atrace", ATRACE_MARK "x", &wf_decoder_atrace },
	{ "atrace", "capturing trace... done\n" ATRACE_MARK "x", &wf_decoder_atrace },
	{ "UTF-16", "\xff\xfe", &wf_decoder_utf16 },
	{ "UTF-16", "\xfe\xff", &wf_decoder_utf16 },
};

static const struct encoding *encoding_of(struct wf_cursor head)
{
	for (size_t i = 0; i < WF_COUNT(encodings); i++) {
		const char *magic = encodings[i].magic;
		size_t same = 0;

		while (magic[same] && same < wf_cursor_left(&head) &&
		       (magic[same] == '?' || (uint8_t)magic[same] == head.at[same]))
			same++;
		if (!magic[same])
			return &encodings[i];
	}
	return NULL;
}

struct wf_error *wf_source_open(const char *path, struct wf_source **source)
{
	WF_TRY(wf_source_open_plain(path, source));
	for (int layers = 0; layers < MAX_LAYERS; layers++) {
		const struct encoding *encoding = encoding_of(wf_source_head(*source));

		if (!encoding)
			break;
		WF_TRY(wf_source_add_layer(source, encoding->name, encoding->decoder));
	}
	return NULL;
}
