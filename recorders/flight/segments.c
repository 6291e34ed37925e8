#include "segments.h"

struct kept_chunk {
	void *bytes;
	size_t size;
	uint64_t segment_start; /* 0 unless it is a segment's first */
};

static struct wf_error *keep_chunk(void *context, const void *data, size_t size)
{
	struct wf_segments *segments = context;
	struct kept_chunk chunk = { NULL, size,
				    segments->newest_bytes ? 0 : segments->newest_start };

	/* The file's header. Each dump gets its own. */
	if (!segments->newest_start)
		return NULL;
	if (!(chunk.bytes = wf_alloc(size, 1)) || !wf_vec_push(&segments->chunks, chunk)) {
		free(chunk.bytes);
		return wf_memory_check();
	}
	memcpy(chunk.bytes, data, size);
	segments->bytes += size;
	segments->newest_bytes += size;
	return NULL;
}

struct wf_byte_sink wf_segments_sink(struct wf_segments *segments)
{
	return (struct wf_byte_sink){ keep_chunk, segments };
}

void wf_segments_start(struct wf_segments *segments, uint64_t time)
{
	segments->newest_start = time;
	segments->newest_bytes = 0;
}

void wf_segments_trim(struct wf_segments *segments, uint64_t now, uint64_t span, uint64_t memory)
{
	struct kept_chunk *chunks = segments->chunks.items;
	size_t first = 0;

	for (size_t next = 1; next < segments->chunks.count; next++) {
		if (!chunks[next].segment_start)
			continue;
		if (now - chunks[next].segment_start < span && segments->bytes <= memory)
			break;
		for (; first < next; first++) {
			segments->bytes -= chunks[first].size;
			free(chunks[first].bytes);
		}
	}
	segments->chunks.count -= first;
	if (first)
		memmove(chunks, chunks + first, segments->chunks.count * sizeof(*chunks));
}

uint64_t wf_segments_oldest_start(const struct wf_segments *segments)
{
	return segments->chunks.count ? segments->chunks.items->segment_start
				      : segments->newest_start;
}

struct wf_error *wf_segments_write(const struct wf_segments *segments, struct wf_byte_sink out)
{
	wf_vec_for_each(chunk, &segments->chunks)
		WF_TRY(out.write(out.context, chunk->bytes, chunk->size));
	return NULL;
}

void wf_segments_free(struct wf_segments *segments)
{
	wf_vec_for_each(chunk, &segments->chunks)
		free(chunk->bytes);
	wf_vec_free(&segments->chunks);
}
