#include <ctype.h>
#include <inttypes.h>
#include <zstd.h>

#include "libtrace/symbols/kallsyms.h"

#include "events_chunk.h"

#define FRAME_DESCRIPTOR_OFFSET 4
#define FRAME_HAS_CHECKSUM 0x04

struct reader {
	struct wf_source *source;
	const struct wf_event_sink *sink;
	ZSTD_DCtx *decompressor;
	struct wf_buffer packed, content;
	struct wft_tables tables;
	struct wf_merge merge;
	uint64_t offset, unpacked, chunks, watermark;
	bool ended;

	bool has_looked_ahead; /* from then on, the source is read by offset */
	uint64_t size;
	struct wf_late_names late_names;
	struct wf_error *look_ahead_error;
};

static void free_reader(struct reader *reader)
{
	ZSTD_freeDCtx(reader->decompressor);
	wf_vec_free(&reader->packed);
	wf_vec_free(&reader->content);
	wft_tables_clear(&reader->tables);
	wf_merge_free(&reader->merge);
	wf_table_free(&reader->late_names.rows);
	wf_error_free(reader->look_ahead_error);
}

bool wf_wft_recognises(struct wf_cursor head)
{
	size_t size = WF_MIN(wf_cursor_left(&head), WFT_MAGIC_SIZE);

	return size && memcmp(head.at, WFT_MAGIC, size) == 0;
}

static struct wf_error *read_on(struct reader *reader, void *data, size_t size, size_t *got)
{
	if (!reader->has_looked_ahead)
		return wf_source_read(reader->source, data, size, got);
	*got = WF_MIN(size, reader->size - WF_MIN(reader->offset, reader->size));
	return *got ? wf_source_read_at(reader->source, reader->offset, data, *got) : NULL;
}

static struct wf_error *read_exactly(struct reader *reader, size_t size)
{
	if (!wf_vec_reserve(&reader->packed, size))
		return wf_memory_check();
	WF_TRY(read_on(reader, reader->packed.items, size, &reader->packed.count));
	reader->offset += reader->packed.count;
	if (reader->packed.count < size)
		return wf_fail(WF_ERR_DAMAGED, "the file is cut short at byte %" PRIu64,
			       reader->offset);
	return NULL;
}

static struct wf_error *read_header(struct reader *reader)
{
	WF_TRY(read_exactly(reader, WFT_HEADER_SIZE));

	uint64_t version = wf_load(reader->packed.items + WFT_MAGIC_SIZE, sizeof(uint32_t), false);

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

static struct wf_error *decompress(struct reader *reader)
{
	const struct wf_buffer *packed = &reader->packed;
	unsigned long long size = ZSTD_getFrameContentSize(packed->items, packed->count);

	if (size >= ZSTD_CONTENTSIZE_ERROR || size <= WFT_TYPE_SIZE ||
	    !(packed->items[FRAME_DESCRIPTOR_OFFSET] & FRAME_HAS_CHECKSUM))
		return wf_fail(WF_ERR_DAMAGED, "it is not a checksummed zstd frame");
	if (size > WFT_MAX_CHUNK)
		return too_large();
	WF_TRY(wf_check_expansion(reader->offset, reader->unpacked += size));
	if (!wf_vec_reserve(&reader->content, size))
		return wf_memory_check();
	reader->content.count = ZSTD_decompressDCtx(reader->decompressor, reader->content.items,
						    size, packed->items, packed->count);
	if (reader->content.count != size)
		return wf_fail(WF_ERR_DAMAGED, "zstd says: %s",
			       ZSTD_getErrorName(reader->content.count));
	return NULL;
}

/* From the prefix that has just been read. False if that is invalid. */
static bool chunk_size(const struct reader *reader, uint32_t *size)
{
	*size = (uint32_t)wf_load(reader->packed.items, sizeof(*size), false);
	return *size ==
	       ~(uint32_t)wf_load(reader->packed.items + sizeof(*size), sizeof(*size), false);
}

/* Unpacks the last chunk but one, if the scout finds two. */
static struct wf_error *unpack_last_but_one(struct reader *scout)
{
	uint64_t starts[2] = { 0 };
	uint32_t sizes[2] = { 0 };

	for (uint32_t size; scout->offset + WFT_PREFIX_SIZE <= scout->size; scout->offset += size) {
		WF_TRY(read_exactly(scout, WFT_PREFIX_SIZE));
		if (!chunk_size(scout, &size) || size > scout->size - scout->offset ||
		    size > ZSTD_compressBound(WFT_MAX_CHUNK))
			break;
		starts[0] = starts[1];
		sizes[0] = sizes[1];
		starts[1] = scout->offset;
		sizes[1] = size;
	}
	if (!sizes[0])
		return NULL;
	scout->offset = starts[0];
	WF_TRY(read_exactly(scout, sizes[0]));
	return decompress(scout);
}

static struct wf_error *look_ahead(struct reader *reader)
{
	WF_TRY(wf_source_seekable(reader->source, &reader->size));
	reader->has_looked_ahead = true;

	WF_SCOPED(free_reader)
	struct reader scout = { .source = reader->source,
				.decompressor = ZSTD_createDCtx(),
				.offset = reader->offset,
				.has_looked_ahead = true,
				.size = reader->size };
	struct wf_error *error =
		scout.decompressor ? unpack_last_but_one(&scout) : wf_out_of_memory();
	struct wf_cursor body =
		wf_cursor_over(scout.content.items, error ? 0 : scout.content.count);
	const uint8_t *type = wf_cursor_take(&body, WFT_TYPE_SIZE);

	wf_cursor_varint(&body);
	if (type && memcmp(type, WFT_LATE_NAMES, WFT_TYPE_SIZE) == 0)
		wf_late_names_read(&reader->late_names, reader->tables.trace, body);
	if (!error || error->code != WF_ERR_DAMAGED)
		return error;
	/* The damage is reported when the reader itself gets there. */
	wf_error_free(error);
	return NULL;
}

static const struct wf_late_names *fetch_late_names(void *context)
{
	struct reader *reader = context;

	if (!reader->has_looked_ahead && !reader->look_ahead_error)
		reader->look_ahead_error = look_ahead(reader);
	return &reader->late_names;
}

static char *copy_string(struct wf_cursor *body)
{
	struct wf_cursor text = wf_cursor_counted(body);

	return wf_format("%.*s", (int)wf_cursor_left(&text), (const char *)text.at);
}

static struct wf_error *read_facts(struct wf_trace *trace, struct wf_cursor *body)
{
	while (wf_cursor_left(body)) {
		WF_SCOPED(wf_drop_memory) char *key = copy_string(body);
		WF_SCOPED(wf_drop_memory) char *value = copy_string(body);

		if (!key || !value)
			return wf_memory_check();
		if (body->overrun)
			return wf_fail(WF_ERR_DAMAGED, "it has an invalid fact");
		if (strcmp(key, WFT_WARNING_KEY) != 0)
			wf_trace_set_fact(trace, key, value);
		else if (!trace->kallsyms || strcmp(value, WF_HIDDEN_SYMBOLS_WARNING) != 0)
			wf_notes_add(&trace->warnings, "%s", value);
	}
	return NULL;
}

static struct wf_error *parse_chunk(struct reader *reader)
{
	WF_TRY(decompress(reader));

	struct wf_cursor body = wf_cursor_over(reader->content.items, reader->content.count);
	const char *type = (const char *)wf_cursor_take(&body, WFT_TYPE_SIZE);

	uint64_t number = wf_cursor_varint(&body);

	/* A flight recorder's dump starts in the middle of its recording. */
	if (type && !reader->chunks && memcmp(type, WFT_RESET, WFT_TYPE_SIZE) == 0)
		reader->chunks = number;
	if (!type || number != reader->chunks++)
		return wf_fail(WF_ERR_DAMAGED, "it is out of sequence");
	if (memcmp(type, WFT_EVENTS, WFT_TYPE_SIZE) == 0)
		return wft_read_events(&reader->tables, &body, &reader->merge, &reader->watermark);
	if (memcmp(type, WFT_FACTS, WFT_TYPE_SIZE) == 0)
		return read_facts(reader->tables.trace, &body);
	if (memcmp(type, WFT_RESET, WFT_TYPE_SIZE) == 0)
		wft_tables_clear(&reader->tables);
	else if (memcmp(type, WFT_END, WFT_TYPE_SIZE) == 0)
		reader->ended = true;
	else if (!islower((uint8_t)type[0]))
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it needs support for '%.4s' chunks; use a newer wakeflame", type);
	return NULL;
}

static struct wf_error *read_chunk(struct reader *reader)
{
	uint64_t start = reader->offset;
	struct wf_error *error;
	uint32_t size;
	char place[64];

	WF_TRY(read_exactly(reader, WFT_PREFIX_SIZE));
	if (!chunk_size(reader, &size)) {
		error = wf_fail(WF_ERR_DAMAGED, "its length is invalid");
	} else if (size > ZSTD_compressBound(WFT_MAX_CHUNK)) {
		error = too_large();
	} else {
		WF_TRY(read_exactly(reader, size));
		error = parse_chunk(reader);
		error = wf_error_first(reader->look_ahead_error, error);
		reader->look_ahead_error = NULL;
	}
	if (!error || error->code != WF_ERR_DAMAGED)
		return error;
	snprintf(place, sizeof(place), "the chunk at byte %" PRIu64 " is damaged", start);
	return wf_error_in(error, place);
}

static struct wf_error *warn_of_trailing_data(struct reader *reader)
{
	uint8_t byte;
	size_t got;

	WF_TRY(read_on(reader, &byte, 1, &got));
	if (got)
		wf_notes_add(&reader->tables.trace->warnings,
			     "the recording ends at byte %" PRIu64 "; what follows it was ignored",
			     reader->offset);
	return NULL;
}

struct wf_error *wf_wft_read(struct wf_source *source, struct wf_trace *trace,
			     const struct wf_event_sink *sink)
{
	WF_SCOPED(free_reader)
	struct reader reader = {
		.source = source,
		.sink = sink,
		.decompressor = ZSTD_createDCtx(),
		.tables = { .trace = trace, .late_names = fetch_late_names, .context = &reader }
	};

	if (!reader.decompressor)
		return wf_out_of_memory();
	WF_TRY(read_header(&reader));
	while (!reader.ended) {
		struct wf_error *error = read_chunk(&reader);

		if (error && (error->code != WF_ERR_DAMAGED || !reader.merge.released_time))
			return error;
		if (error) {
			/* Events past the last watermark stay out: other CPUs' may be missing. */
			wf_trace_damaged(trace, error, "only the whole chunks before it are used");
			break;
		}
		WF_TRY(wf_merge_release(&reader.merge, reader.watermark, sink));
		if (wf_merge_count(&reader.merge) > WFT_MAX_UNORDERED)
			return wf_fail(WF_ERR_LIMIT,
				       "more than %u of its events wait for a watermark, which is "
				       "the limit",
				       WFT_MAX_UNORDERED);
	}
	wf_merge_report(&reader.merge, trace);
	return reader.ended ? warn_of_trailing_data(&reader) : NULL;
}
