#include <inttypes.h>
#include <zlib.h>

#include "tracedat.h"

#define LARGEST_CLOCK_STEP WF_MS

#define PLAIN_READ_SIZE 65536

struct wf_error *dat_read(struct dat_file *file, uint64_t offset, uint64_t size,
			  struct wf_buffer *buffer, struct wf_cursor *cursor)
{
	buffer->count = 0;
	*cursor = wf_cursor_over(NULL, 0);
	if (size > DAT_MAX_SECTION)
		return wf_fail(WF_ERR_DAMAGED,
			       "the part at byte %" PRIu64 " claims to be larger than %u MiB",
			       offset, DAT_MAX_SECTION >> 20);
	/* Reserve no more than the file holds: a larger read fails before it writes anything. */
	if (!wf_vec_reserve(buffer, WF_MIN(size, file->size) + 1))
		return wf_memory_check();
	WF_TRY(wf_source_read_at(file->source, offset, buffer->items, size));
	buffer->count = size;
	*cursor = wf_cursor_over(buffer->items, size);
	cursor->big_endian = file->big_endian;
	return NULL;
}

static bool unpack(struct dat_file *file, uint8_t *out, size_t size)
{
	uLongf length = size;

	if (file->compression == DAT_ZLIB)
		return uncompress(out, &length, file->packed.items, file->packed.count) == Z_OK &&
		       length == size;
	if (!file->zstd)
		file->zstd = ZSTD_createDCtx();
	return file->zstd && ZSTD_decompressDCtx(file->zstd, out, size, file->packed.items,
						 file->packed.count) == size;
}

struct wf_error *dat_read_packed(struct dat_file *file, uint64_t *offset, struct wf_buffer *buffer,
				 struct wf_cursor *cursor)
{
	const size_t header_size = 2 * sizeof(uint32_t);
	uint64_t start = *offset;

	buffer->count = 0;
	WF_TRY(dat_read(file, start, header_size, &file->packed, cursor));

	uint64_t packed_size = wf_cursor_uint(cursor, sizeof(uint32_t));
	uint64_t size = wf_cursor_uint(cursor, sizeof(uint32_t));

	WF_TRY(dat_read(file, start + header_size, packed_size, &file->packed, cursor));
	*offset += header_size + packed_size;
	if (size <= DAT_MAX_SECTION)
		WF_TRY(wf_check_expansion(file->packed_bytes += packed_size,
					  file->unpacked_bytes += size));
	if (size <= DAT_MAX_SECTION && !wf_vec_reserve(buffer, size + 1))
		return wf_memory_check();
	if (size > DAT_MAX_SECTION || !unpack(file, buffer->items, size))
		return wf_fail(WF_ERR_DAMAGED, "the block at byte %" PRIu64 " does not decompress",
			       start);
	buffer->count = size;
	*cursor = wf_cursor_over(buffer->items, size);
	cursor->big_endian = file->big_endian;
	return NULL;
}

void dat_rewind(struct dat_extent *extent)
{
	extent->next = extent->start;
	extent->pages.count = extent->pages_used = 0;
	extent->ended = false;
	extent->page_time = 0;
	wf_error_free(extent->deferred);
	extent->deferred = NULL;
}

void dat_extent_free(struct dat_extent *extent)
{
	wf_vec_free(&extent->pages);
	wf_vec_free(&extent->last_page);
	wf_error_free(extent->deferred);
}

static struct wf_error *read_chunk(struct dat_file *file, struct dat_extent *extent)
{
	struct wf_cursor cursor;

	extent->ended = true;
	if (extent->next == extent->start) {
		WF_TRY(dat_read(file, extent->start, sizeof(uint32_t), &file->packed, &cursor));
		extent->chunks_left = (uint32_t)wf_cursor_uint(&cursor, sizeof(uint32_t));
		extent->next += sizeof(uint32_t);
	}
	/* Some versions of trace-cmd leave the count's own four bytes out of the size. */
	if (extent->next >= extent->end)
		return extent->chunks_left
			       ? wf_fail(WF_ERR_DAMAGED, "chunks are missing at byte %" PRIu64,
					 extent->next)
			       : NULL;
	if (!extent->chunks_left)
		return wf_fail(WF_ERR_DAMAGED, "there are uncounted chunks at byte %" PRIu64,
			       extent->next);
	extent->chunks_left--;
	extent->pages_offset = extent->next;

	struct wf_error *error = dat_read_packed(file, &extent->next, &extent->pages, &cursor);

	extent->ended = extent->next == extent->pages_offset;
	return error;
}

static struct wf_error *read_plain(struct dat_file *file, struct dat_extent *extent,
				   size_t page_size)
{
	uint64_t in_file = file->size - WF_MIN(file->size, extent->next);
	uint64_t size = WF_MIN(extent->end - extent->next,
			       PLAIN_READ_SIZE / page_size * page_size + page_size);
	struct wf_cursor cursor;

	/* Of a cut file, take the whole pages before failing. */
	if (size > in_file && in_file >= page_size)
		size = in_file / page_size * page_size;
	extent->ended = true;
	extent->pages_offset = extent->next;
	if (!size)
		return NULL;
	WF_TRY(dat_read(file, extent->next, size, &extent->pages, &cursor));
	extent->next += size;
	extent->ended = false;
	return NULL;
}

static bool has_page(const struct dat_extent *extent, const struct dat_instance *instance)
{
	return extent->pages.count - extent->pages_used >= instance->page_size;
}

/* Reads on until `pages` holds an unused page, or the extent has ended. */
static struct wf_error *read_pages(struct dat_file *file, struct dat_extent *extent,
				   const struct dat_instance *instance)
{
	while (!has_page(extent, instance)) {
		bool partial = extent->pages_used < extent->pages.count;

		extent->pages.count = extent->pages_used = 0;
		if (partial)
			return wf_fail(WF_ERR_DAMAGED,
				       "the data at byte %" PRIu64 " ends inside a page",
				       extent->pages_offset);
		if (extent->ended)
			return NULL;
		WF_TRY(instance->compressed ? read_chunk(file, extent)
					    : read_plain(file, extent, instance->page_size));
	}
	return NULL;
}

/*
 * A CPU's pages are in order of time. A page that starts after its successor, while its neighbours
 * agree with each other, has a damaged timestamp. Using it would move all later events to that
 * time. A small step may be the clock's own, which the timeline clamps and counts.
 */
static struct wf_error *check_time(const struct dat_file *file, struct dat_extent *extent,
				   const uint8_t *page, const uint8_t *successor)
{
	uint64_t time = wf_load(page, sizeof(time), file->big_endian);
	uint64_t next = successor ? wf_load(successor, sizeof(next), file->big_endian) : 0;

	if (extent->page_time < next && next < time && time - next > LARGEST_CLOCK_STEP)
		return wf_fail(WF_ERR_DAMAGED,
			       "CPU %d is damaged near byte %" PRIu64
			       ": a page is dated after the next one",
			       extent->cpu, extent->page_offset);
	extent->page_time = time;
	return NULL;
}

struct wf_error *dat_next_page(struct dat_file *file, struct dat_extent *extent,
			       const uint8_t **page)
{
	const struct dat_instance *instance = &file->instances.items[extent->instance];
	struct wf_error *deferred = extent->deferred;

	*page = NULL;
	extent->deferred = NULL;
	WF_TRY(deferred);
	WF_TRY(read_pages(file, extent, instance));
	if (!has_page(extent, instance))
		return NULL;

	const uint8_t *current = extent->pages.items + extent->pages_used;

	extent->page_offset =
		extent->pages_offset + (instance->compressed ? 0 : extent->pages_used);
	extent->pages_used += instance->page_size;
	if (!has_page(extent, instance)) {
		extent->last_page.count = 0;
		wf_buffer_add(&extent->last_page, current, instance->page_size);
		if (!extent->last_page.count)
			return wf_out_of_memory();
		current = extent->last_page.items;
		extent->deferred = read_pages(file, extent, instance);
	}
	WF_TRY(check_time(file, extent, current,
			  has_page(extent, instance) ? extent->pages.items + extent->pages_used
						     : NULL));
	*page = current;
	return NULL;
}
