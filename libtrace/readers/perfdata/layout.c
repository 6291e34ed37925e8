/* Finds the parts of a file. A pipe has none but its records. */
#include "perfdata.h"

#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define FEATURE_BITS 256
#define SECTION_SIZE 16
#define SMALLEST_ATTRIBUTES 64
#define FEATURE_HOST_NAME 3
#define FEATURE_OF_SIMPLEPERF 129

struct section {
	uint64_t offset, size;
};

static struct section next_section(struct wf_cursor *in)
{
	uint64_t offset = data_word(in);

	return (struct section){ offset, data_word(in) };
}

static struct wf_error *read_events(struct data_file *file, struct section table, uint64_t each)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer rows = { 0 }, id_bytes = { 0 };
	struct wf_cursor in, ids;

	if (each < SMALLEST_ATTRIBUTES + SECTION_SIZE || table.size % each)
		return wf_fail(WF_ERR_DAMAGED, "its list of events is damaged");
	WF_TRY(data_read_part(file, table.offset, table.size, &rows, &in));
	for (uint64_t id_room = file->size; wf_cursor_left(&in);) {
		struct wf_cursor attributes = wf_cursor_slice(&in, each - SECTION_SIZE);
		struct section place = next_section(&in);

		if (place.size > id_room)
			return wf_fail(WF_ERR_DAMAGED, "its list of events is damaged");
		id_room -= place.size;
		WF_TRY(data_read_part(file, place.offset, place.size, &id_bytes, &ids));
		WF_TRY(data_add_event(file, attributes, ids));
	}
	return NULL;
}

static bool has_bit(struct wf_cursor bitmap, size_t word_size, size_t bit)
{
	size_t word_bits = 8 * word_size;

	wf_cursor_take(&bitmap, bit / word_bits * word_size);
	return wf_cursor_uint(&bitmap, word_size) >> (bit % word_bits) & 1;
}

/* The bitmap is of the machine's words, whose size shows only in a bit that is always set. */
static bool has_feature(struct wf_cursor bitmap, size_t feature)
{
	bool is_narrow = has_bit(bitmap, sizeof(uint32_t), FEATURE_HOST_NAME) &&
			 !has_bit(bitmap, sizeof(uint64_t), FEATURE_HOST_NAME);

	return has_bit(bitmap, is_narrow ? sizeof(uint32_t) : sizeof(uint64_t), feature);
}

static struct wf_error *read_features(struct data_file *file, struct wf_cursor bitmap)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer bytes = { 0 };
	uint64_t row = file->data_end;
	struct wf_cursor in;

	for (size_t feature = 0; feature < FEATURE_BITS; feature++) {
		if (!has_feature(bitmap, feature))
			continue;
		WF_TRY(data_read_part(file, row, SECTION_SIZE, &bytes, &in));
		row += SECTION_SIZE;

		struct section place = next_section(&in);

		WF_TRY(data_read_part(file, place.offset, place.size, &bytes, &in));
		WF_TRY(data_take_feature(file, feature, in));
	}
	return NULL;
}

static struct wf_error *read_file_header(struct data_file *file, struct wf_cursor in)
{
	uint64_t attributes_size = data_word(&in);
	struct section events = next_section(&in), data = next_section(&in);

	next_section(&in);
	if (has_feature(in, FEATURE_OF_SIMPLEPERF))
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"it is simpleperf's kind of perf.data; run its 'stackcollapse.py -i FILE "
			"> out.folded', and then 'wakeflame render out.folded'");
	if (data.offset + data.size < data.offset)
		return wf_fail(WF_ERR_DAMAGED, "its header is damaged");
	WF_TRY(read_events(file, events, attributes_size));
	file->data_start = data.offset;
	file->data_end = data.size ? data.offset + data.size : file->size;

	struct wf_error *error = data.size ? read_features(file, in)
					   : wf_fail(WF_ERR_DAMAGED, "perf did not finish it");

	if (!error || error->code != WF_ERR_DAMAGED)
		return error;
	wf_trace_damaged(
		file->trace, error,
		"it may lack its build ids and the formats of its tracepoints, which come last");
	return NULL;
}

struct wf_error *data_read_layout(struct data_file *file)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer bytes = { 0 };
	struct wf_cursor in;

	file->big_endian = wf_cursor_starts_with(wf_source_head(file->source), DATA_MAGIC_SWAPPED);
	WF_TRY(data_read_part(file, 0, PIPE_HEADER_SIZE, &bytes, &in));
	data_word(&in);

	uint64_t header_size = data_word(&in);

	if (header_size == PIPE_HEADER_SIZE) {
		file->data_start = header_size;
		file->data_end = file->size;
		return NULL;
	}
	if (header_size < FILE_HEADER_SIZE)
		return wf_fail(WF_ERR_DAMAGED, "its header is damaged");
	WF_TRY(data_read_part(file, PIPE_HEADER_SIZE, FILE_HEADER_SIZE - PIPE_HEADER_SIZE, &bytes,
			      &in));
	return read_file_header(file, in);
}
