#include <inttypes.h>
#include <zstd.h>

#include "chunks.h"

#define FRAME_DESCRIPTOR_OFFSET 4
#define FRAME_HAS_CHECKSUM 0x04

void wft_chunks_free(struct wft_chunks *chunks)
{
	ZSTD_freeDCtx(chunks->decompressor);
	wf_vec_free(&chunks->packed);
	wf_vec_free(&chunks->content);
}

static struct wf_error *read_on(struct wft_chunks *chunks, void *data, size_t size, size_t *got)
{
	if (!chunks->reads_by_offset)
		return wf_source_read(chunks->source, data, size, got);
	*got = WF_MIN(size, chunks->size - WF_MIN(chunks->offset, chunks->size));
	return *got ? wf_source_read_at(chunks->source, chunks->offset, data, *got) : NULL;
}

static struct wf_error *read_exactly(struct wft_chunks *chunks, size_t size)
{
	if (!wf_vec_reserve(&chunks->packed, size))
		return wf_memory_check();
	WF_TRY(read_on(chunks, chunks->packed.items, size, &chunks->packed.count));
	chunks->offset += chunks->packed.count;
	if (chunks->packed.count < size)
		return wf_fail(WF_ERR_DAMAGED, "the file is cut short at byte %" PRIu64,
			       chunks->offset);
	return NULL;
}

struct wf_error *wft_read_header(struct wft_chunks *chunks)
{
	WF_TRY(read_exactly(chunks, WFT_HEADER_SIZE));

	uint64_t version = wf_load(chunks->packed.items + WFT_MAGIC_SIZE, sizeof(uint32_t), false);

	if (!version || version > WFT_VERSION)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it has format version %" PRIu64
			       ", and this wakeflame reads up to version "
			       "%d; use a newer wakeflame",
			       version, WFT_VERSION);
	return NULL;
}

static struct wf_error *too_large(void)
{
	return wf_fail(WF_ERR_DAMAGED, "it is larger than %u MiB, which is the limit",
		       WFT_MAX_CHUNK >> 20);
}

static struct wf_error *decompress(struct wft_chunks *chunks)
{
	const struct wf_buffer *packed = &chunks->packed;
	unsigned long long size = ZSTD_getFrameContentSize(packed->items, packed->count);

	if (size >= ZSTD_CONTENTSIZE_ERROR || size <= WFT_TYPE_SIZE ||
	    !(packed->items[FRAME_DESCRIPTOR_OFFSET] & FRAME_HAS_CHECKSUM))
		return wf_fail(WF_ERR_DAMAGED, "it is not a checksummed zstd frame");
	if (size > WFT_MAX_CHUNK)
		return too_large();
	WF_TRY(wf_check_expansion(chunks->offset, chunks->unpacked += size));
	if (!chunks->decompressor && !(chunks->decompressor = ZSTD_createDCtx()))
		return wf_out_of_memory();
	if (!wf_vec_reserve(&chunks->content, size))
		return wf_memory_check();
	chunks->content.count = ZSTD_decompressDCtx(chunks->decompressor, chunks->content.items,
						    size, packed->items, packed->count);
	if (chunks->content.count != size)
		return wf_fail(WF_ERR_DAMAGED, "zstd says: %s",
			       ZSTD_getErrorName(chunks->content.count));
	return NULL;
}

/* From the prefix that has just been read. False if that is invalid. */
static bool chunk_size(const struct wft_chunks *chunks, uint32_t *size)
{
	*size = (uint32_t)wf_load(chunks->packed.items, sizeof(*size), false);
	return *size ==
	       ~(uint32_t)wf_load(chunks->packed.items + sizeof(*size), sizeof(*size), false);
}

struct wf_error *wft_locate_damage(struct wf_error *error, uint64_t offset)
{
	char place[64];

	if (!error || error->code != WF_ERR_DAMAGED)
		return error;
	snprintf(place, sizeof(place), "the chunk at byte %" PRIu64 " is damaged", offset);
	return wf_error_in(error, place);
}

struct wf_error *wft_read_chunk(struct wft_chunks *chunks, struct wft_chunk *chunk)
{
	uint64_t start = chunks->offset;
	uint32_t size;

	*chunk = (struct wft_chunk){ 0 };
	WF_TRY(read_exactly(chunks, WFT_PREFIX_SIZE));
	if (!chunk_size(chunks, &size))
		return wft_locate_damage(wf_fail(WF_ERR_DAMAGED, "its length is invalid"), start);
	if (size > ZSTD_compressBound(WFT_MAX_CHUNK))
		return wft_locate_damage(too_large(), start);
	WF_TRY(read_exactly(chunks, size));
	WF_TRY(wft_locate_damage(decompress(chunks), start));
	chunk->body = wf_cursor_over(chunks->content.items, chunks->content.count);
	chunk->type = (const char *)wf_cursor_take(&chunk->body, WFT_TYPE_SIZE);
	chunk->number = wf_cursor_varint(&chunk->body);
	return NULL;
}

static struct wf_error *read_last_but_one(struct wft_chunks *scout, struct wft_chunk *chunk)
{
	uint64_t starts[2] = { 0 };

	for (uint32_t size; scout->offset + WFT_PREFIX_SIZE <= scout->size; scout->offset += size) {
		WF_TRY(read_exactly(scout, WFT_PREFIX_SIZE));
		if (!chunk_size(scout, &size) || size > scout->size - scout->offset ||
		    size > ZSTD_compressBound(WFT_MAX_CHUNK))
			break;
		starts[0] = starts[1];
		starts[1] = scout->offset - WFT_PREFIX_SIZE;
	}
	scout->offset = starts[0];
	return starts[0] ? wft_read_chunk(scout, chunk) : NULL;
}

struct wf_error *wft_look_ahead(struct wft_chunks *chunks, struct wft_chunks *scout,
				struct wft_chunk *chunk)
{
	*chunk = (struct wft_chunk){ 0 };
	WF_TRY(wf_source_seekable(chunks->source, &chunks->size));
	chunks->reads_by_offset = true;
	*scout = (struct wft_chunks){ chunks->source, .offset = chunks->offset,
				      .reads_by_offset = true, .size = chunks->size };

	struct wf_error *error = read_last_but_one(scout, chunk);

	if (!error || error->code != WF_ERR_DAMAGED)
		return error;
	/* The damage is reported when the reader itself gets there. */
	wf_error_free(error);
	return NULL;
}

struct wf_error *wft_has_more(struct wft_chunks *chunks, bool *has_more)
{
	uint8_t byte;
	size_t got;

	WF_TRY(read_on(chunks, &byte, 1, &got));
	*has_more = got;
	return NULL;
}
