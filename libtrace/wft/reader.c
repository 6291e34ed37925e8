#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "libtrace/symbols/kallsyms.h"

#include "chunks.h"
#include "events_chunk.h"
#include "parts.h"

struct reader {
	struct wft_chunks chunks;
	struct wft_tables tables;
	struct wf_merge merge;
	uint64_t next_number, watermark;
	bool ended;
	bool continues; /* the part before this one has been read */
	bool repeats;	/* so far, its events only repeat what that one has said */

	const char *last_part; /* has the late names of all; NULL if that is this file */
	bool has_late_names;
	struct wf_late_names late_names;
	struct wf_error *late_names_error;
};

static void free_reader(struct reader *reader)
{
	wft_chunks_free(&reader->chunks);
	wft_tables_clear(&reader->tables);
	wf_merge_free(&reader->merge);
	wf_table_free(&reader->late_names.rows);
	wf_error_free(reader->late_names_error);
}

static void close_file(struct wft_chunks *chunks)
{
	wf_source_close(chunks->source);
	wft_chunks_free(chunks);
}

bool wf_wft_recognises(struct wf_cursor head)
{
	size_t size = WF_MIN(wf_cursor_left(&head), WFT_MAGIC_SIZE);

	return size && memcmp(head.at, WFT_MAGIC, size) == 0;
}

static struct wf_error *open_file(struct wft_chunks *chunks, const char *path)
{
	WF_TRY(wf_source_open(path, &chunks->source));
	if (!wf_wft_recognises(wf_source_head(chunks->source)))
		return wf_fail(WF_ERR_UNSUPPORTED, "it is no .wft file");
	return wft_read_header(chunks);
}

struct wf_part wf_wft_find_part(const char *path)
{
	WF_SCOPED(close_file) struct wft_chunks chunks = { 0 };
	struct wft_chunk first = { 0 };
	struct wf_part part = { 0 };
	struct stat status;

	if (strcmp(path, "-") == 0 || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return part;
	/* Whoever reads the file meets the same error, and reports it. */
	wf_error_free(open_file(&chunks, path) ?: wft_read_chunk(&chunks, &first));
	if (wft_chunk_is(&first, WFT_PART)) {
		part.recording = wf_cursor_varint(&first.body);
		part.number = wf_cursor_varint(&first.body);
	}
	return part;
}

static struct wf_error *read_late_names(struct reader *reader)
{
	WF_SCOPED(close_file) struct wft_chunks last_part = { 0 };
	WF_SCOPED(wft_chunks_free) struct wft_chunks scout = { 0 };
	struct wft_chunk chunk;

	if (reader->last_part)
		WF_TRY(wf_error_in(open_file(&last_part, reader->last_part), reader->last_part));
	WF_TRY(wft_look_ahead(reader->last_part ? &last_part : &reader->chunks, &scout, &chunk));
	if (wft_chunk_is(&chunk, WFT_LATE_NAMES))
		wf_late_names_read(&reader->late_names, reader->tables.trace, chunk.body);
	return NULL;
}

static const struct wf_late_names *fetch_late_names(void *context)
{
	struct reader *reader = context;

	if (!reader->has_late_names)
		reader->late_names_error = read_late_names(reader);
	reader->has_late_names = true;
	return &reader->late_names;
}

static char *copy_string(struct wf_cursor *body)
{
	struct wf_cursor text = wf_cursor_counted(body);

	return wf_format("%.*s", (int)wf_cursor_left(&text), (const char *)text.at);
}

static bool is_about_start(const char *key)
{
	return strcmp(key, "recorded") == 0 || strcmp(key, "epoch_ns") == 0 ||
	       strcmp(key, "lost_user_stacks_before") == 0;
}

static struct wf_error *read_facts(const struct reader *reader, struct wf_cursor *body)
{
	struct wf_trace *trace = reader->tables.trace;

	while (wf_cursor_left(body)) {
		WF_SCOPED(wf_drop_memory) char *key = copy_string(body);
		WF_SCOPED(wf_drop_memory) char *value = copy_string(body);

		if (!key || !value)
			return wf_memory_check();
		if (body->overrun)
			return wf_fail(WF_ERR_DAMAGED, "it has an invalid fact");
		if (reader->continues && is_about_start(key))
			continue;
		if (strcmp(key, WFT_WARNING_KEY) != 0)
			wf_trace_set_fact(trace, key, value);
		else if (!trace->kallsyms || strcmp(value, WF_HIDDEN_SYMBOLS_WARNING) != 0)
			wf_notes_add(&trace->warnings, "%s", value);
	}
	return NULL;
}

static struct wf_error *use_chunk(struct reader *reader, struct wft_chunk *chunk)
{
	/* A flight recorder's dump starts in the middle of its recording. */
	if (!reader->next_number && wft_chunk_is(chunk, WFT_RESET))
		reader->next_number = chunk->number;
	if (!chunk->type || chunk->number != reader->next_number++)
		return wf_fail(WF_ERR_DAMAGED, "it is out of sequence");
	if (wft_chunk_is(chunk, WFT_EVENTS))
		return reader->repeats ? NULL
				       : wft_read_events(&reader->tables, &chunk->body,
							 &reader->merge, &reader->watermark);
	if (wft_chunk_is(chunk, WFT_FACTS))
		return read_facts(reader, &chunk->body);
	if (wft_chunk_is(chunk, WFT_RESET)) {
		wft_tables_clear(&reader->tables);
		reader->repeats = false;
	} else if (wft_chunk_is(chunk, WFT_END)) {
		reader->ended = true;
	} else if (!islower((uint8_t)chunk->type[0])) {
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it needs support for '%.4s' chunks; use a newer wakeflame",
			       chunk->type);
	}
	return NULL;
}

static struct wf_error *read_chunk(struct reader *reader)
{
	uint64_t start = reader->chunks.offset;
	struct wft_chunk chunk;

	WF_TRY(wft_read_chunk(&reader->chunks, &chunk));

	struct wf_error *error = use_chunk(reader, &chunk);

	error = wf_error_first(reader->late_names_error, error);
	reader->late_names_error = NULL;
	return wft_locate_damage(error, start);
}

static struct wf_error *warn_of_trailing_data(struct reader *reader)
{
	bool has_more;

	WF_TRY(wft_has_more(&reader->chunks, &has_more));
	if (has_more)
		wf_notes_add(&reader->tables.trace->warnings,
			     "the recording ends at byte %" PRIu64 "; what follows it was ignored",
			     reader->chunks.offset);
	return NULL;
}

/* `later_part` is its name, if it is not the first file. */
static struct wf_error *read_file(struct reader *reader, const struct wf_event_sink *sink,
				  const char *later_part)
{
	while (!reader->ended) {
		struct wf_error *error = read_chunk(reader);

		error = later_part ? wf_error_in(error, later_part) : error;
		if (error && (error->code != WF_ERR_DAMAGED || !reader->merge.released_time))
			return error;
		if (error) {
			/* Events past the last watermark stay out: other CPUs' may be missing. */
			wf_trace_damaged(reader->tables.trace, error,
					 "only the whole chunks before it are used");
			return NULL;
		}
		WF_TRY(wf_merge_release(&reader->merge, reader->watermark, sink));
		if (wf_merge_count(&reader->merge) > WFT_MAX_UNORDERED)
			return wf_fail(WF_ERR_LIMIT,
				       "more than %u of its events wait for a watermark, which is "
				       "the limit",
				       WFT_MAX_UNORDERED);
	}
	return warn_of_trailing_data(reader);
}

static struct wf_error *read_later_part(struct reader *reader, const struct wf_event_sink *sink,
					const char *path)
{
	wft_chunks_free(&reader->chunks);
	reader->chunks = (struct wft_chunks){ 0 };
	reader->next_number = reader->watermark = 0;
	reader->ended = false;
	reader->continues = reader->repeats = true;

	struct wf_error *error = wf_error_in(open_file(&reader->chunks, path), path)
					 ?: read_file(reader, sink, path);

	wf_source_close(reader->chunks.source);
	return error;
}

struct wf_error *wf_wft_read_parts(struct wf_source *first, const char *const *later,
				   struct wf_trace *trace, const struct wf_event_sink *sink)
{
	WF_SCOPED(free_reader)
	struct reader reader = {
		.chunks.source = first,
		.tables = { .trace = trace, .late_names = fetch_late_names, .context = &reader }
	};

	for (const char *const *path = later; path && *path; path++)
		reader.last_part = *path;
	WF_TRY(wft_read_header(&reader.chunks));
	WF_TRY(read_file(&reader, sink, NULL));
	for (; later && *later && reader.ended; later++)
		WF_TRY(read_later_part(&reader, sink, *later));
	wf_merge_report(&reader.merge, trace);
	return NULL;
}

struct wf_error *wf_wft_read(struct wf_source *source, struct wf_trace *trace,
			     const struct wf_event_sink *sink)
{
	return wf_wft_read_parts(source, NULL, trace, sink);
}
