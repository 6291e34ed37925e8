/* Reads a file's header, and unpacks its chunks one at a time. */
#ifndef WF_WFT_CHUNKS_H
#define WF_WFT_CHUNKS_H

#include "format.h"

/* Set `source`, and leave the rest zero. */
struct wft_chunks {
	struct wf_source *source;
	struct ZSTD_DCtx_s *decompressor;
	struct wf_buffer packed, content;
	uint64_t offset, unpacked;
	bool reads_by_offset; /* since it has looked ahead; then `size` is known */
	uint64_t size;
};

/* Valid until the next chunk is read. */
struct wft_chunk {
	const char *type;
	uint64_t number;
	struct wf_cursor body;
};

static inline bool wft_chunk_is(const struct wft_chunk *chunk, const char *type)
{
	return chunk->type && memcmp(chunk->type, type, WFT_TYPE_SIZE) == 0;
}

WF_MUST_CHECK struct wf_error *wft_read_header(struct wft_chunks *chunks);
WF_MUST_CHECK struct wf_error *wft_read_chunk(struct wft_chunks *chunks, struct wft_chunk *chunk);
/* Adds to a WF_ERR_DAMAGED where its chunk starts. */
WF_MUST_CHECK struct wf_error *wft_locate_damage(struct wf_error *error, uint64_t offset);
/*
 * Reads the last chunk but one into `scout`, which starts as all zeros. `chunks` goes on where it
 * was. Without such a chunk, or if it is damaged, the result has no type.
 */
WF_MUST_CHECK struct wf_error *wft_look_ahead(struct wft_chunks *chunks, struct wft_chunks *scout,
					      struct wft_chunk *chunk);
WF_MUST_CHECK struct wf_error *wft_has_more(struct wft_chunks *chunks, bool *has_more);
/* The source stays open. */
void wft_chunks_free(struct wft_chunks *chunks);

#endif
