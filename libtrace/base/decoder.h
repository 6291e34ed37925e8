/* A layer that turns one stream of bytes into another: a decompressor, or UTF-16 to UTF-8. */
#ifndef WF_BASE_DECODER_H
#define WF_BASE_DECODER_H

#include <wakeflame/bytes.h>

struct wf_decoding {
	struct wf_cursor in;
	uint8_t *out, *out_end;
	bool at_boundary; /* the input may end here */
};

struct wf_decoder {
	const char *name;
	bool (*recognises)(struct wf_cursor head);
	/* NULL without memory. A decoder that this build lacks has no functions but the above. */
	void *(*open)(struct wf_cursor head);
	/* Moves `in` and `out` on. False if the data is damaged. */
	bool (*decode)(void *state, struct wf_decoding *decoding);
	void (*close)(void *state);
};

extern const struct wf_decoder wf_decoder_gzip, wf_decoder_zstd, wf_decoder_xz, wf_decoder_utf16;

#endif
