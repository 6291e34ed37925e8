/* A layer that turns one stream of bytes into another: a decompressor, or UTF-16 to UTF-8. */
#ifndef WF_BASE_DECODER_H
#define WF_BASE_DECODER_H

#include <sys/stat.h>

#include <wakeflame/source.h>

#define WF_BLOCK_SIZE WF_SOURCE_HEAD

struct wf_decoding;

struct wf_decoder {
	size_t state_size;
	struct wf_error *(*open)(struct wf_decoding *decoding);
	/*
	 * Gives the next decoded bytes, which stay valid until the next call. None means the end.
	 * After WF_ERR_DAMAGED, the bytes that were given so far are still used.
	 */
	struct wf_error *(*next)(struct wf_decoding *decoding, struct wf_cursor *block);
	/* Also called if `open` failed. */
	void (*close)(struct wf_decoding *decoding);
};

struct wf_decoding {
	const char *name; /* of the encoding, for messages */
	struct wf_source *input;
	void *state;   /* starts as zeros */
	uint64_t read; /* bytes that wf_decoding_read() has taken from the input */
	bool input_ended;
	uint8_t undecoded[WF_BLOCK_SIZE];
};

/* As wf_source_open(), but it decodes nothing. */
WF_MUST_CHECK struct wf_error *wf_source_open_plain(const char *path, struct wf_source **source);
/* Replaces `*top` by a source that decodes it, and owns it. */
WF_MUST_CHECK struct wf_error *wf_source_add_layer(struct wf_source **top, const char *name,
						   const struct wf_decoder *decoder);

/* For a seekable source that is about to be read from its start again. */
void wf_source_restart_progress(struct wf_source *source);
/* When its file was last written, as wf_modified_time() gives it. 0 for a pipe. */
uint64_t wf_source_modified(const struct wf_source *source);

/* In nanoseconds since 1970. */
static inline uint64_t wf_modified_time(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * WF_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

/* Fills `undecoded` from `kept` on. `*size` includes the kept bytes. */
WF_MUST_CHECK struct wf_error *wf_decoding_read(struct wf_decoding *decoding, size_t kept,
						size_t *size);

/* Says that the data is cut short if the input has ended, and otherwise that it is damaged. */
WF_MUST_CHECK struct wf_error *wf_decoding_failed(const struct wf_decoding *decoding,
						  size_t unused_bytes);

/* What atrace prints before its trace. */
#define ATRACE_MARK "TRACE:\n"

extern const struct wf_decoder wf_decoder_gzip, wf_decoder_zstd, wf_decoder_xz, wf_decoder_bzip2,
	wf_decoder_zip, wf_decoder_utf16, wf_decoder_atrace;

#endif
