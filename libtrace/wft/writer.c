#include <zstd.h>

#include "run.h"

#include "definitions.h"
#include "parts.h"

#define COMPRESSION_LEVEL 3
/* Bounds the compressor's memory. A chunk repeats itself over short distances only. */
#define WINDOW_LOG 17
/* A column this long gets a zstd block, and so entropy tables, of its own. */
#define OWN_BLOCK_SIZE 512
#define END_CHUNK_ROOM 64
#define EVENTS_AT_ONCE 64 /* that a lane's columns get room for */

enum column {
	COLUMN_SHAPES,
	COLUMN_TIME_LOW,
	COLUMN_TIME_HIGH,
	COLUMN_FIRST_VALUE,
	COLUMNS = COLUMN_FIRST_VALUE + WFT_VALUES,
};

struct lane {
	int32_t cpu;
	uint32_t count, last_shape;
	uint64_t first_time, last_time;
	struct wf_buffer columns[COLUMNS];
	uint64_t last_values[WFT_VALUES];
};

struct wf_writer {
	struct wf_byte_sink out;
	ZSTD_CCtx *compressor;
	struct wft_definitions definitions;
	WF_VEC(struct lane) lanes;

	struct wf_buffer content; /* of the chunk being built */
	WF_VEC(size_t) block_ends;
	struct wf_buffer packed;
	struct wf_buffer written_facts;

	uint64_t chunks, watermark, limit, pending_records;
	struct wf_writer_stats stats;
};

static struct wf_error *put(struct wf_writer *writer, const struct wf_buffer *bytes)
{
	WF_TRY(wf_memory_check());
	WF_TRY(writer->out.write(writer->out.context, bytes->items, bytes->count));
	writer->stats.bytes += bytes->count;
	return NULL;
}

static void begin_chunk(struct wf_writer *writer, const char *type)
{
	writer->content.count = 0;
	writer->block_ends.count = 0;
	wf_buffer_add(&writer->content, type, WFT_TYPE_SIZE);
	wf_buffer_add_varint(&writer->content, writer->chunks);
}

static void end_block(struct wf_writer *writer)
{
	size_t blocks = writer->block_ends.count;
	size_t start = blocks ? writer->block_ends.items[blocks - 1] : 0;

	if (writer->content.count - start >= OWN_BLOCK_SIZE)
		wf_vec_push(&writer->block_ends, writer->content.count);
}

static struct wf_error *compress(struct wf_writer *writer)
{
	size_t size = writer->content.count, blocks = writer->block_ends.count;
	size_t room = WFT_PREFIX_SIZE + ZSTD_compressBound(size) + blocks * OWN_BLOCK_SIZE;

	if (!wf_vec_reserve(&writer->packed, room))
		return wf_memory_check();

	ZSTD_outBuffer out = { writer->packed.items, room, WFT_PREFIX_SIZE };
	ZSTD_inBuffer in = { writer->content.items, 0, 0 };

	ZSTD_CCtx_reset(writer->compressor, ZSTD_reset_session_only);
	ZSTD_CCtx_setPledgedSrcSize(writer->compressor, size);
	for (size_t i = 0; i <= blocks; i++) {
		in.size = i < blocks ? writer->block_ends.items[i] : size;

		size_t left = ZSTD_compressStream2(writer->compressor, &out, &in,
						   i < blocks ? ZSTD_e_flush : ZSTD_e_end);

		if (left)
			return wf_fail(WF_ERR_OS, "cannot compress: %s", ZSTD_getErrorName(left));
	}

	uint32_t frame_size = (uint32_t)(out.pos - WFT_PREFIX_SIZE);

	writer->packed.count = 0;
	wf_buffer_add_le32(&writer->packed, frame_size);
	wf_buffer_add_le32(&writer->packed, ~frame_size);
	writer->packed.count = out.pos;
	return NULL;
}

static struct wf_error *end_chunk(struct wf_writer *writer, size_t room_after)
{
	WF_TRY(wf_memory_check());
	if (writer->content.count > WFT_MAX_CHUNK)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "a chunk would be larger than the format allows");
	WF_TRY(compress(writer));
	if (writer->limit &&
	    writer->stats.bytes + writer->packed.count + room_after > writer->limit)
		writer->stats.full = true;
	if (writer->stats.full && room_after)
		return wf_fail(WF_ERR_LIMIT, "the file has reached its size limit");
	writer->chunks++;
	return put(writer, &writer->packed);
}

static struct wf_error *write_facts_if_changed(struct wf_writer *writer)
{
	struct wf_buffer *content = &writer->content, *written = &writer->written_facts;

	begin_chunk(writer, WFT_FACTS);

	size_t start = content->count;

	wft_add_facts(content, writer->definitions.trace);

	size_t size = content->count - start;

	if (size == written->count &&
	    (!size || memcmp(content->items + start, written->items, size) == 0))
		return NULL;
	written->count = 0;
	wf_buffer_add(written, content->items + start, size);
	return end_chunk(writer, END_CHUNK_ROOM);
}

struct wf_error *wf_write_header(struct wf_byte_sink out)
{
	uint8_t header[WFT_HEADER_SIZE] = WFT_MAGIC;

	header[WFT_MAGIC_SIZE] = WFT_VERSION;
	return out.write(out.context, header, sizeof(header));
}

struct wf_error *wf_writer_open(const struct wf_trace *trace, struct wf_byte_sink out,
				struct wf_writer **result)
{
	struct wf_writer *writer = *result = wf_alloc(1, sizeof(*writer));

	if (!writer || !(writer->compressor = ZSTD_createCCtx()))
		return wf_out_of_memory();
	writer->out = out;
	writer->definitions.trace = trace;
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_windowLog, WINDOW_LOG);
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
	writer->stats.bytes = WFT_HEADER_SIZE;
	return wf_write_header(out);
}

void wf_writer_free(struct wf_writer *writer)
{
	if (!writer)
		return;
	wf_vec_for_each(lane, &writer->lanes)
		for (int i = 0; i < COLUMNS; i++)
			wf_vec_free(&lane->columns[i]);
	wf_vec_free(&writer->lanes);
	wf_vec_free(&writer->content);
	wf_vec_free(&writer->block_ends);
	wf_vec_free(&writer->packed);
	wf_vec_free(&writer->written_facts);
	wft_definitions_clear(&writer->definitions);
	ZSTD_freeCCtx(writer->compressor);
	free(writer);
}

void wf_writer_set_limit(struct wf_writer *writer, uint64_t bytes)
{
	writer->limit = bytes;
}

/* For `count` events from this time on, and then for those up to the next check. */
static __attribute__((noinline)) struct lane *make_room(struct wf_writer *writer, uint32_t number,
							int32_t cpu, uint64_t time, size_t count)
{
	struct lane *lane = wf_vec_slot(&writer->lanes, number);
	size_t room = (count + EVENTS_AT_ONCE) * WF_VARINT_MAX;

	for (int i = 0; lane && i < COLUMN_FIRST_VALUE; i++)
		if (!wf_vec_reserve(&lane->columns[i], lane->columns[i].count + room))
			return NULL;
	if (lane && !lane->count) {
		lane->cpu = cpu;
		lane->first_time = lane->last_time = time;
		lane->last_shape = 0;
		memset(lane->last_values, 0, sizeof(lane->last_values));
	}
	return lane;
}

static inline void append(struct lane *lane, uint32_t shape, uint64_t time)
{
	struct wf_buffer *time_low = &lane->columns[COLUMN_TIME_LOW];
	/* A time that steps back wraps around, and the reader's sum wraps with it. */
	uint64_t delta = time - lane->last_time;

	lane->last_time = time;
	lane->last_shape = shape;
	time_low->items[time_low->count++] = (uint8_t)delta;
	wf_buffer_put_varint(&lane->columns[COLUMN_TIME_HIGH], delta >> 8);
	wf_buffer_put_varint(&lane->columns[COLUMN_SHAPES], shape);
}

/*
 * Returns the event's shape. Differences are short where values follow each other, as sectors do.
 */
static __attribute__((noinline)) uint32_t append_values(struct wf_writer *writer, struct lane *lane,
							const struct wf_event *event)
{
	for (int i = 0; i < WFT_VALUES; i++) {
		uint64_t value = i ? event->more[i - 1] : event->value;

		if (!value)
			continue;
		wf_buffer_add_varint(&lane->columns[COLUMN_FIRST_VALUE + i],
				     wft_zigzag(value - lane->last_values[i]));
		lane->last_values[i] = value;
	}
	return wft_find_shape(&writer->definitions, event, lane->last_shape);
}

void wf_writer_add(struct wf_writer *writer, uint32_t lane_number, const struct wf_event *event)
{
	struct lane *lane = lane_number < writer->lanes.count &&
					    writer->lanes.items[lane_number].count % EVENTS_AT_ONCE
				    ? &writer->lanes.items[lane_number]
				    : make_room(writer, lane_number, event->cpu, event->time, 1);

	if (!lane)
		return;
	append(lane,
	       wft_has_values(event) ? append_values(writer, lane, event)
				     : wft_shape_id(&writer->definitions, event, lane->last_shape),
	       event->time);
	lane->count++;
	writer->stats.pending_events++;
	writer->pending_records += wf_event_is_record(event);
}

void wf_writer_add_run(struct wf_writer *writer, uint32_t lane_number, const struct wf_run *run)
{
	size_t count = run->count;
	struct lane *lane = make_room(writer, lane_number, run->kinds->cpu, *run->times, count);
	uint32_t shapes[WF_LONGEST_RUN];

	if (!lane)
		return;
	for (size_t i = 0; i < run->kind_count; i++)
		shapes[i] = wft_shape_id(&writer->definitions, &run->kinds[i],
					 i ? shapes[i - 1] : lane->last_shape);

	/* A copy can stay in registers. */
	struct lane copy = *lane;

	for (size_t i = 0; i < count; i++)
		append(&copy, shapes[run->kind_of[i]], run->times[i]);
	copy.count += count;
	*lane = copy;
	writer->stats.pending_events += count;
	writer->pending_records += count;
}

static void move_bytes(struct wf_buffer *to, struct wf_buffer *from)
{
	wf_buffer_add(to, from->items, from->count);
	/* Kept, each of many lanes would hold on to the memory of its busiest moment. */
	wf_vec_free(from);
}

static void add_runs(struct wf_writer *writer)
{
	struct wf_buffer *content = &writer->content;
	size_t runs = 0;

	wf_vec_for_each(lane, &writer->lanes)
		runs += lane->count != 0;
	wf_buffer_add_varint(content, runs);
	wf_vec_for_each(lane, &writer->lanes) {
		if (!lane->count)
			continue;
		wf_buffer_add_varint(content, lane - writer->lanes.items);
		wf_buffer_add_varint(content, (uint64_t)lane->cpu + 1);
		wf_buffer_add_varint(content, lane->count);
		wf_buffer_add_varint(content, lane->first_time);
		lane->count = 0;
	}
}

static void add_column(struct wf_writer *writer, enum column column)
{
	size_t size = 0;

	wf_vec_for_each(lane, &writer->lanes)
		size += lane->columns[column].count;
	end_block(writer);
	wf_buffer_add_varint(&writer->content, size);
	wf_vec_for_each(lane, &writer->lanes)
		move_bytes(&writer->content, &lane->columns[column]);
}

struct wf_error *wf_writer_flush(struct wf_writer *writer, uint64_t watermark)
{
	WF_TRY(write_facts_if_changed(writer));
	watermark = WF_MAX(watermark, writer->watermark);
	begin_chunk(writer, WFT_EVENTS);
	wf_buffer_add_varint(&writer->content, watermark);
	for (int i = 0; i < WFT_TABLES; i++) {
		wf_buffer_add_varint(&writer->content, writer->definitions.unwritten[i].count);
		move_bytes(&writer->content, &writer->definitions.unwritten[i]);
		end_block(writer);
	}
	add_runs(writer);
	for (int i = 0; i < COLUMNS; i++)
		add_column(writer, i);
	writer->stats.pending_events = 0;
	WF_TRY(end_chunk(writer, END_CHUNK_ROOM));
	writer->watermark = watermark;
	writer->stats.records += writer->pending_records;
	writer->pending_records = 0;
	return NULL;
}

struct wf_error *wf_writer_reset(struct wf_writer *writer)
{
	writer->written_facts.count = 0;
	wft_definitions_clear(&writer->definitions);
	begin_chunk(writer, WFT_RESET);
	return end_chunk(writer, END_CHUNK_ROOM);
}

static struct wf_error *write_late_names(struct wf_writer *writer)
{
	const struct wf_buffer *names = &writer->definitions.trace->late_names;

	begin_chunk(writer, WFT_LATE_NAMES);
	wf_buffer_add(&writer->content, names->items, names->count);
	return names->count ? end_chunk(writer, END_CHUNK_ROOM) : NULL;
}

struct wf_error *wf_writer_finish(struct wf_writer *writer)
{
	struct wf_error *error = writer->stats.full ? NULL : wf_writer_flush(writer, UINT64_MAX);

	error = error ? error : write_late_names(writer);
	if (error && !writer->stats.full)
		return error;
	wf_error_free(error);
	begin_chunk(writer, WFT_END);
	return end_chunk(writer, 0);
}

struct wf_error *wf_writer_start_again(struct wf_writer *writer)
{
	writer->chunks = writer->watermark = writer->written_facts.count = 0;
	writer->stats.bytes += WFT_HEADER_SIZE;
	wft_definitions_clear(&writer->definitions);
	return wf_write_header(writer->out);
}

struct wf_error *wf_writer_mark_part(struct wf_writer *writer, struct wf_part part)
{
	begin_chunk(writer, WFT_PART);
	wf_buffer_add_varint(&writer->content, part.recording);
	wf_buffer_add_varint(&writer->content, part.number);
	return end_chunk(writer, END_CHUNK_ROOM);
}

struct wf_error *wf_writer_end_copy(struct wf_writer *writer, const struct wf_trace *more,
				    struct wf_byte_sink out)
{
	struct wf_byte_sink own = writer->out;
	uint64_t chunks = writer->chunks, bytes = writer->stats.bytes;

	writer->out = out;
	begin_chunk(writer, WFT_FACTS);
	wft_add_facts(&writer->content, more);

	struct wf_error *error = end_chunk(writer, 0);

	error = error ? error : write_late_names(writer);
	begin_chunk(writer, WFT_END);
	error = error ? error : end_chunk(writer, 0);
	writer->out = own;
	writer->chunks = chunks;
	writer->stats.bytes = bytes;
	return error;
}

size_t wf_writer_pending(const struct wf_writer *writer)
{
	return writer->stats.pending_events;
}

struct wf_writer_stats wf_writer_stats(const struct wf_writer *writer)
{
	struct wf_writer_stats stats = writer->stats;

	stats.table_memory = wft_definitions_memory(&writer->definitions);
	return stats;
}
