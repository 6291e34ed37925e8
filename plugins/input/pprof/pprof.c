/* pprof's profile.proto. Its gzip layer is gone by the time that it gets here. */
#include <inttypes.h>

#include <wakeflame/plugin.h>
#include <wakeflame/text.h>

#include "fields.h"
#include "protobuf.h"
#include "pruning.h"

#define READ_SIZE 65536
#define MAX_SIZE (1U << 30)

struct entry {
	uint64_t key;
	struct wf_cursor message;
	uint32_t first_frame, frame_count; /* of a location, once it has been used */
};

struct entries {
	WF_TABLE(struct entry) by_id;
};

struct reader {
	struct wf_profile *profile;
	struct wf_buffer data;
	struct wf_pool texts;
	WF_VEC(uint32_t) strings; /* ids in `texts` */
	WF_VEC(struct wf_cursor) types;
	struct entries mappings, locations, functions;
	WF_VEC(uint32_t) location_frames, frames;
	struct pruning pruning;
	uint64_t default_type, negative_samples;
	bool dangling; /* something refers to what the file does not have */
};

static void free_reader(struct reader *reader)
{
	wf_vec_free(&reader->data);
	wf_pool_free(&reader->texts);
	wf_vec_free(&reader->strings);
	wf_vec_free(&reader->types);
	wf_table_free(&reader->mappings.by_id);
	wf_table_free(&reader->locations.by_id);
	wf_table_free(&reader->functions.by_id);
	wf_vec_free(&reader->location_frames);
	wf_vec_free(&reader->frames);
	pruning_free(&reader->pruning);
}

static const char *string_at(struct reader *reader, uint64_t index)
{
	reader->dangling |= index >= reader->strings.count;
	return index < reader->strings.count
		       ? wf_pool_text(&reader->texts, reader->strings.items[index])
		       : "";
}

static const char *string_of(struct reader *reader, struct entries *entries, uint64_t id, int field)
{
	const struct entry *entry = id ? wf_table_get(&entries->by_id, &id) : NULL;

	reader->dangling |= id && !entry;
	return entry ? string_at(reader, field_value(entry->message, field)) : "";
}

static void add_entry(struct entries *entries, struct wf_cursor message)
{
	uint64_t id = field_value(message, ANY_ID);
	struct entry *entry = wf_table_put(&entries->by_id, &id);

	if (entry)
		entry->message = message;
}

static struct wf_error *load(struct reader *reader, struct wf_source *source)
{
	struct wf_buffer *data = &reader->data;

	for (size_t got = 1; got; data->count += got) {
		if (data->count > MAX_SIZE)
			return wf_fail(WF_ERR_LIMIT, "it is larger than %u MiB", MAX_SIZE >> 20);
		if (!wf_vec_reserve(data, data->count + READ_SIZE))
			return wf_memory_check();
		WF_TRY(wf_source_read(source, data->items + data->count, READ_SIZE, &got));
	}
	/* Its names come last, so a part of it is of no use. */
	WF_TRY(wf_source_damage(source));

	struct wf_cursor message = wf_cursor_over(data->items, data->count);
	const uint8_t *start = message.at;

	for (struct field field; next_field(&message, &field); start = message.at) {
		if (field.number == PROFILE_SAMPLE_TYPE)
			wf_vec_push(&reader->types, field.bytes);
		else if (field.number == PROFILE_MAPPING)
			add_entry(&reader->mappings, field.bytes);
		else if (field.number == PROFILE_LOCATION)
			add_entry(&reader->locations, field.bytes);
		else if (field.number == PROFILE_FUNCTION)
			add_entry(&reader->functions, field.bytes);
		else if (field.number == PROFILE_STRING)
			wf_vec_push(&reader->strings, wf_pool_intern(&reader->texts, field.bytes.at,
								     wf_cursor_left(&field.bytes)));
		else if (field.number == PROFILE_DEFAULT_SAMPLE_TYPE)
			reader->default_type = field.value;
	}
	if (message.overrun)
		return wf_fail(WF_ERR_DAMAGED, "the profile is damaged or cut short at byte %td",
			       start - data->items);
	return wf_memory_check();
}

static struct wf_error *choose_type(struct reader *reader, const char *wanted, size_t *chosen)
{
	const char *name = wanted ? wanted : string_at(reader, reader->default_type);
	char all[256] = "";

	*chosen = wanted ? SIZE_MAX : reader->types.count - 1;
	for (size_t i = 0; i < reader->types.count; i++) {
		const char *type =
			string_at(reader, field_value(reader->types.items[i], TYPE_NAME));

		snprintf(all + strlen(all), sizeof(all) - strlen(all), "%s%s", i ? ", " : "", type);
		if (*name && strcmp(type, name) == 0)
			*chosen = i;
	}
	if (!reader->types.count || reader->dangling)
		return wf_fail(WF_ERR_DAMAGED,
			       "the profile does not say what its values are; it may be cut short");
	if (*chosen == SIZE_MAX)
		return wf_fail(WF_ERR_NO_DATA, "it has no values of '%s', only of: %s", wanted,
			       all);

	const char *unit = string_at(reader, field_value(reader->types.items[*chosen], TYPE_UNIT));

	wf_profile_set_unit(reader->profile, strcmp(unit, "nanoseconds") == 0	 ? "ns"
					     : strcmp(unit, "microseconds") == 0 ? "us"
					     : strcmp(unit, "milliseconds") == 0 ? "ms"
										 : unit);
	wf_notes_add(&reader->profile->remarks, "values: %s%s%s%s",
		     string_at(reader, field_value(reader->types.items[*chosen], TYPE_NAME)),
		     reader->types.count > 1 ? " (--event chooses among " : "",
		     reader->types.count > 1 ? all : "", reader->types.count > 1 ? ")" : "");
	return NULL;
}

static void add_location_frame(struct reader *reader, const struct entry *location,
			       const char *function)
{
	const char *file =
		string_of(reader, &reader->mappings,
			  field_value(location->message, LOCATION_MAPPING), MAPPING_FILE);
	char label[256];

	if (*file)
		snprintf(label, sizeof(label), *file == '[' ? "%s" : "[%s]", basename(file));
	else
		snprintf(label, sizeof(label), "0x%" PRIx64,
			 field_value(location->message, LOCATION_ADDRESS));
	wf_vec_push(&reader->location_frames,
		    wf_profile_frame(reader->profile, *function ? function : label, WF_FRAME_USER,
				     WF_ACTIVITY_RUNNING));
}

/* A location has a line for each inlined call, innermost first, as a sample's locations are. */
static void push_location(struct reader *reader, uint64_t id)
{
	struct entry *location = wf_table_get(&reader->locations.by_id, &id);

	if (!location) {
		reader->dangling = true;
		return;
	}
	if (!location->frame_count) {
		struct wf_cursor message = location->message;

		location->first_frame = (uint32_t)reader->location_frames.count;
		for (struct field field; next_field(&message, &field);)
			if (field.number == LOCATION_LINE)
				add_location_frame(
					reader, location,
					string_of(reader, &reader->functions,
						  field_value(field.bytes, LINE_FUNCTION),
						  FUNCTION_NAME));
		reader->dangling |= message.overrun;
		if (reader->location_frames.count == location->first_frame)
			add_location_frame(reader, location, "");
		location->frame_count =
			(uint32_t)reader->location_frames.count - location->first_frame;
		for (size_t i = location->first_frame + 1; i < reader->location_frames.count; i++)
			wf_profile_mark_inlined(reader->profile, reader->location_frames.items[i],
						reader->location_frames.items[i - 1]);
	}
	for (uint32_t i = 0; i < location->frame_count && reader->frames.count <= WF_MAX_LINE_DEPTH;
	     i++)
		wf_vec_push(&reader->frames,
			    reader->location_frames.items[location->first_frame + i]);
}

static void add_sample(struct reader *reader, struct wf_cursor sample, size_t type)
{
	uint64_t value = 0;
	size_t values = 0;

	reader->frames.count = 0;
	for (struct field field; next_field(&sample, &field);) {
		while ((field.number == SAMPLE_LOCATION || field.number == SAMPLE_VALUE) &&
		       wf_cursor_left(&field.bytes)) {
			uint64_t number = wf_cursor_varint(&field.bytes);

			if (field.number == SAMPLE_LOCATION)
				push_location(reader, number);
			else if (values++ == type)
				value = number;
		}
	}
	reader->dangling |= sample.overrun || values != reader->types.count;
	if (!reader->frames.count)
		wf_vec_push(&reader->frames, wf_profile_frame(reader->profile, "[no stack]",
							      WF_FRAME_NOTE, WF_ACTIVITY_UNKNOWN));
	wf_reverse_frames(reader->frames.items, reader->frames.count);
	if ((int64_t)value < 0)
		reader->negative_samples++;
	else
		wf_profile_add(reader->profile, reader->frames.items,
			       pruning_depth(&reader->pruning, reader->profile,
					     reader->frames.items, reader->frames.count),
			       WF_VALUE, value);
}

static struct wf_error *read_profile(struct wf_source *source,
				     const struct wf_input_options *options,
				     struct wf_profile *profile)
{
	WF_SCOPED(free_reader) struct reader reader = { .profile = profile };
	size_t type;

	WF_TRY(load(&reader, source));
	WF_TRY(choose_type(&reader, options->event, &type));

	struct wf_cursor message = wf_cursor_over(reader.data.items, reader.data.count);

	pruning_set(&reader.pruning, string_at(&reader, field_value(message, PROFILE_DROP_FRAMES)),
		    string_at(&reader, field_value(message, PROFILE_KEEP_FRAMES)), profile);
	for (struct field field; next_field(&message, &field);) {
		if (field.number != PROFILE_SAMPLE)
			continue;
		add_sample(&reader, field.bytes, type);
		WF_TRY(wf_memory_check());
		if (reader.frames.count > WF_MAX_LINE_DEPTH)
			return wf_too_deep(WF_MAX_LINE_DEPTH);
		if (reader.dangling)
			return wf_fail(
				WF_ERR_DAMAGED,
				"the sample at byte %td refers to something that the profile lacks",
				field.bytes.at - reader.data.items);
	}
	if (reader.negative_samples)
		wf_notes_add(&profile->warnings,
			     "%s samples are negative, as in a difference, and are left out",
			     wf_count_text(reader.negative_samples).text);
	return NULL;
}

/* It has no magic number. It is binary, and its first fields have the types that they must. */
static bool recognises(struct wf_cursor head)
{
	const int enough_fields = 3;
	bool binary = false;
	int fields = 0;

	for (const uint8_t *at = head.at; at < head.end && !binary; at++)
		binary = *at < '\t';
	for (struct field field; binary && next_field(&head, &field); fields++) {
		bool has_bytes =
			field.number <= PROFILE_STRING || field.number == PROFILE_PERIOD_TYPE;

		if (!field.number || field.number > PROFILE_LAST_FIELD ||
		    (field.number != PROFILE_COMMENT &&
		     field.type != (has_bytes ? WIRE_BYTES : WIRE_VARINT)))
			break;
	}
	return fields >= enough_fields;
}

const struct wf_input wf_input_pprof = {
	.name = "pprof",
	.summary = "pprof's profile.proto; for render",
	.recognises = recognises,
	.read_profile = read_profile,
};
