/* Splits the file's data into records. */
#include <inttypes.h>
#include <zstd.h>

#include "perfdata.h"

#define HEADER_SIZE 8
#define WINDOW_SIZE (256U << 10)
/* A copy of a stack is mostly padding, so these records shrink far more than other data. */
#define MAX_EXPANSION 8000

struct stream {
	struct data_file *file;
	struct wf_error *(*take)(struct data_file *file, struct data_record *record);
	uint64_t offset, records;
	struct wf_buffer window, attachment, unpacked;
	struct wf_cursor ahead; /* from `offset` to the window's end */
	ZSTD_DCtx *zstd;
	uint64_t packed_bytes, unpacked_bytes;
};

struct wf_error *data_read_part(struct data_file *file, uint64_t offset, uint64_t size,
				struct wf_buffer *buffer, struct wf_cursor *part)
{
	if (offset > file->size || size > file->size - offset)
		return wf_fail(WF_ERR_DAMAGED, "it is cut short at byte %" PRIu64, file->size);
	if (size > DATA_MAX_SECTION)
		return wf_fail(WF_ERR_LIMIT, "it has a section of over %u MiB, which is the limit",
			       DATA_MAX_SECTION >> 20);
	if (!wf_vec_reserve(buffer, size + 1))
		return wf_memory_check();
	*part = wf_cursor_over(buffer->items, size);
	part->big_endian = file->big_endian;
	return wf_source_read_at(file->source, offset, buffer->items, size);
}

static struct wf_error *damaged(const struct stream *stream)
{
	return wf_fail(WF_ERR_DAMAGED, "it is damaged near byte %" PRIu64, stream->offset);
}

/* Takes a record off `in`. The type is 0, and `in` is as before, if only a part of one is there. */
static struct wf_error *split_record(struct stream *stream, struct wf_cursor *in,
				     struct data_record *record)
{
	struct wf_cursor rest = *in;

	record->type = data_half_word(&rest);
	record->misc = (uint16_t)wf_cursor_uint(&rest, sizeof(uint16_t));

	uint64_t size = wf_cursor_uint(&rest, sizeof(uint16_t));

	if (!rest.overrun && (size < HEADER_SIZE || !record->type || record->type > DATA_LAST_TYPE))
		return damaged(stream);
	record->body = wf_cursor_slice(&rest, size - HEADER_SIZE);
	record->number = stream->records;
	if (rest.overrun) {
		record->type = 0;
	} else {
		*in = rest;
		stream->records++;
	}
	return NULL;
}

static struct wf_error *take_unpacked(struct stream *stream)
{
	struct wf_cursor in = wf_cursor_over(stream->unpacked.items, stream->unpacked.count);
	struct data_record record = { 0 };

	in.big_endian = stream->file->big_endian;
	for (;;) {
		WF_TRY(split_record(stream, &in, &record));
		if (!record.type)
			break;
		if (record.type < DATA_ATTRIBUTES)
			WF_TRY(stream->take(stream->file, &record));
	}
	stream->unpacked.count = wf_cursor_left(&in);
	memmove(stream->unpacked.items, in.at, stream->unpacked.count);
	return NULL;
}

/* All compressed records are one stream, and a record inside it may span two of them. */
static struct wf_error *unpack(struct stream *stream, struct wf_cursor packed)
{
	ZSTD_inBuffer in = { packed.at, wf_cursor_left(&packed), 0 };

	if ((!stream->zstd && !(stream->zstd = ZSTD_createDCtx())) ||
	    !wf_vec_reserve(&stream->unpacked, WINDOW_SIZE))
		return wf_out_of_memory();
	stream->packed_bytes += in.size;
	for (bool is_full = false; in.pos < in.size || is_full;) {
		ZSTD_outBuffer out = { stream->unpacked.items, WINDOW_SIZE,
				       stream->unpacked.count };

		if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &in)))
			return damaged(stream);
		is_full = out.pos == out.size;
		stream->unpacked_bytes += out.pos - stream->unpacked.count;
		stream->unpacked.count = out.pos;
		if (stream->unpacked_bytes >
		    WF_FREE_EXPANSION + stream->packed_bytes * MAX_EXPANSION)
			return wf_fail(WF_ERR_LIMIT,
				       "its records expand more than %d times, which is the limit",
				       MAX_EXPANSION);
		WF_TRY(take_unpacked(stream));
	}
	return NULL;
}

static struct wf_error *next_record(struct stream *stream, struct data_record *record)
{
	struct data_file *file = stream->file;
	uint64_t end = WF_MIN(file->data_end, file->size);

	WF_TRY(split_record(stream, &stream->ahead, record));
	if (!record->type && stream->offset < end) {
		WF_TRY(data_read_part(file, stream->offset,
				      WF_MIN(WINDOW_SIZE, end - stream->offset), &stream->window,
				      &stream->ahead));
		WF_TRY(split_record(stream, &stream->ahead, record));
	}
	if (!record->type)
		return end < file->size ? damaged(stream)
					: wf_fail(WF_ERR_DAMAGED,
						  "it is cut short at byte %" PRIu64, file->size);
	stream->offset += HEADER_SIZE + wf_cursor_left(&record->body);
	return NULL;
}

/* Two kinds of record are followed by data that their size leaves out. */
static struct wf_error *pass_attachment(struct stream *stream, struct data_record *record)
{
	bool is_wanted = record->type == DATA_TRACING;
	uint64_t size = is_wanted ? data_half_word(&record->body) : data_word(&record->body);

	if (size > stream->file->size - stream->offset)
		return wf_fail(WF_ERR_DAMAGED, "it is cut short at byte %" PRIu64,
			       stream->file->size);
	if (is_wanted)
		WF_TRY(data_read_part(stream->file, stream->offset, size, &stream->attachment,
				      &record->body));
	stream->offset += size;
	wf_cursor_slice(&stream->ahead, WF_MIN(size, wf_cursor_left(&stream->ahead)));
	return NULL;
}

static void end_stream(struct stream *stream)
{
	wf_buffer_free(&stream->window);
	wf_buffer_free(&stream->attachment);
	wf_buffer_free(&stream->unpacked);
	ZSTD_freeDCtx(stream->zstd);
}

struct wf_error *data_read_records(struct data_file *file,
				   struct wf_error *(*take)(struct data_file *file,
							    struct data_record *record))
{
	WF_SCOPED(end_stream)
	struct stream stream = { .file = file,
				 .take = take,
				 .offset = file->data_start,
				 .ahead = wf_cursor_over(NULL, 0) };

	while (stream.offset < file->data_end) {
		struct data_record record = { 0 };

		WF_TRY(next_record(&stream, &record));
		if (record.type == DATA_TRACING || record.type == DATA_HARDWARE_TRACE)
			WF_TRY(pass_attachment(&stream, &record));
		if (record.type == DATA_COMPRESSED_PADDED)
			record.body = wf_cursor_slice(&record.body, data_word(&record.body));
		if (record.type == DATA_COMPRESSED || record.type == DATA_COMPRESSED_PADDED)
			WF_TRY(unpack(&stream, record.body));
		else
			WF_TRY(take(file, &record));
	}
	return stream.unpacked.count ? damaged(&stream) : wf_memory_check();
}
