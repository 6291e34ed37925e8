/* pprof's profile.proto. Its gzip layer is gone by the time that it gets here. */
#include <inttypes.h>

#include <wakeflame/plugin.h>
#include <wakeflame/text.h>

#include "plugins/input/pprof/profile.pb-c.h"
#include "pruning.h"

#define READ_SIZE 65536
#define MAX_SIZE (1U << 30)

/* The name of a function, or the file of a mapping, by its id. */
struct name {
	uint64_t key;
	int64_t text;
};

struct names {
	WF_TABLE(struct name) by_id;
};

struct location {
	uint64_t key;
	const Pprof__Location *message;
	uint32_t first_frame, frame_count; /* in `location_frames`, once a sample has used it */
};

struct reader {
	struct wf_profile *profile;
	Pprof__Profile *file;
	struct names mappings, functions;
	WF_TABLE(struct location) locations;
	WF_VEC(uint32_t) location_frames, frames;
	struct pruning pruning;
	uint64_t negative_samples;
	bool dangling; /* something refers to what the file does not have */
};

/* protobuf-c returns NULL both for damage and without memory. wf_memory_check() tells which. */
static void *allocate(void *unused, size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		wf_memory_failed();
	return memory;
}

static void release(void *unused, void *memory)
{
	free(memory);
}

static ProtobufCAllocator allocator = { allocate, release, NULL };

static void free_reader(struct reader *reader)
{
	pprof__profile__free_unpacked(reader->file, &allocator);
	wf_table_free(&reader->mappings.by_id);
	wf_table_free(&reader->locations);
	wf_table_free(&reader->functions.by_id);
	wf_vec_free(&reader->location_frames);
	wf_vec_free(&reader->frames);
	pruning_free(&reader->pruning);
}

static const char *string_at(struct reader *reader, uint64_t index)
{
	reader->dangling |= index >= reader->file->n_strings;
	return index < reader->file->n_strings ? reader->file->strings[index] : "";
}

static const char *name_of(struct reader *reader, struct names *names, uint64_t id)
{
	const struct name *name = id ? wf_table_get(&names->by_id, &id) : NULL;

	reader->dangling |= id && !name;
	return name ? string_at(reader, name->text) : "";
}

static void add_name(struct names *names, uint64_t id, int64_t text)
{
	struct name *name = wf_table_put(&names->by_id, &id);

	if (name)
		name->text = text;
}

static void index_by_id(struct reader *reader)
{
	const Pprof__Profile *file = reader->file;

	for (size_t i = 0; i < file->n_mappings; i++)
		add_name(&reader->mappings, file->mappings[i]->id, file->mappings[i]->file);
	for (size_t i = 0; i < file->n_functions; i++)
		add_name(&reader->functions, file->functions[i]->id, file->functions[i]->name);
	for (size_t i = 0; i < file->n_locations; i++) {
		struct location *location =
			wf_table_put(&reader->locations, &file->locations[i]->id);

		if (location)
			location->message = file->locations[i];
	}
}

/* Leaves `*file` NULL if the data is no valid Profile. */
static struct wf_error *load(struct wf_source *source, Pprof__Profile **file)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer data = { 0 };

	for (size_t got = 1; got; data.count += got) {
		if (data.count > MAX_SIZE)
			return wf_fail(WF_ERR_LIMIT, "it is larger than %u MiB", MAX_SIZE >> 20);
		if (!wf_vec_reserve(&data, data.count + READ_SIZE))
			return wf_out_of_memory();
		WF_TRY(wf_source_read(source, data.items + data.count, READ_SIZE, &got));
	}
	/* The strings come last in a profile, so the part before the damage is of no use. */
	WF_TRY(wf_source_damage(source));
	*file = pprof__profile__unpack(&allocator, data.count, data.items);
	return wf_memory_check();
}

static struct wf_error *choose_type(struct reader *reader, const char *wanted, size_t *chosen)
{
	Pprof__ValueType *const *types = reader->file->sample_types;
	size_t count = reader->file->n_sample_types;
	const char *name = wanted ? wanted : string_at(reader, reader->file->default_sample_type);
	char all[256] = "";

	*chosen = wanted ? SIZE_MAX : count - 1;
	for (size_t i = 0; i < count; i++) {
		const char *type = string_at(reader, types[i]->name);

		snprintf(all + strlen(all), sizeof(all) - strlen(all), "%s%s", i ? ", " : "", type);
		if (*name && strcmp(type, name) == 0)
			*chosen = i;
	}
	if (!count || reader->dangling)
		return wf_fail(WF_ERR_DAMAGED,
			       "the profile does not say what its values are; it may be cut short");
	if (*chosen == SIZE_MAX)
		return wf_fail(WF_ERR_NO_DATA, "it has no values of '%s', only of: %s", wanted,
			       all);

	const char *unit = string_at(reader, types[*chosen]->unit);

	wf_profile_set_unit(reader->profile, strcmp(unit, "nanoseconds") == 0	 ? "ns"
					     : strcmp(unit, "microseconds") == 0 ? "us"
					     : strcmp(unit, "milliseconds") == 0 ? "ms"
										 : unit);
	wf_notes_add(&reader->profile->remarks, "values: %s%s%s%s",
		     string_at(reader, types[*chosen]->name),
		     count > 1 ? " (--event chooses among " : "", count > 1 ? all : "",
		     count > 1 ? ")" : "");
	return NULL;
}

static void add_location_frame(struct reader *reader, const Pprof__Location *location,
			       const char *function)
{
	const char *file = name_of(reader, &reader->mappings, location->mapping_id);
	char label[256];

	if (*file)
		snprintf(label, sizeof(label), *file == '[' ? "%s" : "[%s]", basename(file));
	else
		snprintf(label, sizeof(label), "0x%" PRIx64, location->address);
	wf_vec_push(&reader->location_frames,
		    wf_profile_frame(reader->profile, *function ? function : label, WF_FRAME_USER,
				     WF_ACTIVITY_RUNNING));
}

/* Adds a location's frames to those of the sample, innermost first. */
static void push_location(struct reader *reader, uint64_t id)
{
	struct location *location = wf_table_get(&reader->locations, &id);

	if (!location) {
		reader->dangling = true;
		return;
	}
	if (!location->frame_count) {
		const Pprof__Location *message = location->message;

		location->first_frame = (uint32_t)reader->location_frames.count;
		for (size_t i = 0; i < message->n_lines; i++)
			add_location_frame(reader, message,
					   name_of(reader, &reader->functions,
						   message->lines[i]->function_id));
		if (!message->n_lines)
			add_location_frame(reader, message, "");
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

static void add_sample(struct reader *reader, const Pprof__Sample *sample, size_t type)
{
	int64_t value = type < sample->n_values ? sample->values[type] : 0;

	reader->frames.count = 0;
	for (size_t i = 0; i < sample->n_location_ids; i++)
		push_location(reader, sample->location_ids[i]);
	reader->dangling |= sample->n_values != reader->file->n_sample_types;
	if (!reader->frames.count)
		wf_vec_push(&reader->frames, wf_profile_frame(reader->profile, "[no stack]",
							      WF_FRAME_NOTE, WF_ACTIVITY_UNKNOWN));
	wf_reverse_frames(reader->frames.items, reader->frames.count);
	if (value < 0)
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
	size_t type = 0;

	WF_TRY(load(source, &reader.file));
	if (!reader.file)
		return wf_fail(WF_ERR_DAMAGED, "the profile is damaged or cut short");
	index_by_id(&reader);
	WF_TRY(wf_memory_check());
	WF_TRY(choose_type(&reader, options->event, &type));
	pruning_set(&reader.pruning, string_at(&reader, reader.file->drop_frames),
		    string_at(&reader, reader.file->keep_frames), profile);
	for (size_t i = 0; i < reader.file->n_samples; i++) {
		ProtobufCBinaryData packed = reader.file->samples[i];
		Pprof__Sample *sample = pprof__sample__unpack(&allocator, packed.len, packed.data);

		if (!sample)
			return wf_error_first(wf_memory_check(),
					      wf_fail(WF_ERR_DAMAGED,
						      "sample %zu of the profile is damaged",
						      i + 1));
		add_sample(&reader, sample, type);
		pprof__sample__free_unpacked(sample, &allocator);
		WF_TRY(wf_memory_check());
		if (reader.frames.count > WF_MAX_LINE_DEPTH)
			return wf_too_deep(WF_MAX_LINE_DEPTH);
		if (reader.dangling)
			return wf_fail(WF_ERR_DAMAGED,
				       "sample %zu refers to something that the profile lacks",
				       i + 1);
	}
	wf_provenance_add(&profile->provenance, WF_MAX(reader.file->time_ns, 0),
			  WF_MAX(reader.file->duration_ns, 0), NULL);
	if (reader.negative_samples)
		wf_notes_add(&profile->warnings,
			     "%s samples are negative, as in a difference, and are left out",
			     wf_count_text(reader.negative_samples).text);
	return NULL;
}

/* Moves past one field. False unless a Profile has a field of that number and type. */
static bool skip_profile_field(struct wf_cursor *head)
{
	uint64_t tag = wf_cursor_varint(head);
	const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(
		&pprof__profile__descriptor, (unsigned int)WF_MIN(tag >> 3, UINT32_MAX));

	if (!field)
		return false;

	bool is_number = field->type == PROTOBUF_C_TYPE_INT64;

	if (is_number && (tag & 7) == PROTOBUF_C_WIRE_TYPE_VARINT)
		wf_cursor_varint(head);
	else if ((tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED &&
		 (!is_number || field->label == PROTOBUF_C_LABEL_REPEATED))
		wf_cursor_counted(head);
	else
		return false;
	return !head->overrun;
}

/* pprof has no magic number, so this looks for binary data that starts with a Profile's fields. */
static bool recognises(struct wf_cursor head)
{
	const int enough_fields = 3;
	bool binary = false;
	int fields = 0;

	for (const uint8_t *at = head.at; at < head.end && !binary; at++)
		binary = *at < '\t';
	while (binary && fields < enough_fields && skip_profile_field(&head))
		fields++;
	return fields >= enough_fields;
}

const struct wf_input wf_input_pprof = {
	.name = "pprof",
	.summary = "pprof's profile.proto; for render",
	.recognises = recognises,
	.read_profile = read_profile,
};
