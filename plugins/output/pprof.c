/* pprof's profile.proto, gzipped. */
#include <inttypes.h>
#include <zlib.h>

#include <wakeflame/plugin.h>

#include "plugins/input/pprof/profile.pb-c.h"

#define GZIP_WINDOW_BITS (15 + 16)
#define MEMORY_LEVEL 8
#define FLUSH_SIZE 65536

/* A frame, and the location of those that it was inlined into. */
struct location {
	struct location_key {
		uint32_t outer, frame;
	} key;
	uint32_t number; /* in the file, once a sample has used it. Parca wants none left out. */
};

struct mapping {
	struct mapping_key {
		uint32_t module, build_id;
	} key;
};

/* A node of the profile's tree, as pprof sees it: inlined frames share their caller's location. */
struct place {
	uint32_t location;
	uint32_t caller; /* the nearest node above it that has another location */
	uint32_t thread; /* the frame of the outermost thread above it, or 0 */
};

struct encoder {
	const struct wf_profile *profile;
	FILE *out;
	z_stream zip;
	struct wf_buffer pending; /* packed, but not yet compressed */
	struct wf_buffer sample;
	WF_VEC(uint64_t) location_ids;
	WF_VEC(Pprof__Line) lines;
	WF_VEC(Pprof__Line *) line_pointers;
	struct wf_pool strings;
	WF_TABLE(struct location) locations;
	WF_VEC(uint32_t) used_locations; /* by their numbers */
	WF_TABLE(struct mapping) mappings;
	struct place *places;
};

static int64_t string_index(struct encoder *encoder, const char *text)
{
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(text);

	return clean ? wf_pool_intern(&encoder->strings, clean, strlen(clean)) : 0;
}

static void pack(struct wf_buffer *to, const ProtobufCMessage *message)
{
	if (wf_vec_reserve(to, to->count + protobuf_c_message_get_packed_size(message) + 1))
		to->count += protobuf_c_message_pack(message, to->items + to->count);
}

static void compress_pending(struct encoder *encoder, int mode)
{
	uint8_t packed[FLUSH_SIZE];

	encoder->zip.next_in = encoder->pending.items;
	encoder->zip.avail_in = (uInt)encoder->pending.count;
	do {
		encoder->zip.next_out = packed;
		encoder->zip.avail_out = sizeof(packed);
		deflate(&encoder->zip, mode);
		fwrite(packed, 1, sizeof(packed) - encoder->zip.avail_out, encoder->out);
	} while (!encoder->zip.avail_out);
	encoder->pending.count = 0;
}

/* Messages that follow each other read as one, so a large profile is written as many small ones. */
static void emit(struct encoder *encoder, Pprof__Profile part)
{
	part.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor);
	pack(&encoder->pending, &part.base);
	if (encoder->pending.count >= FLUSH_SIZE)
		compress_pending(encoder, Z_NO_FLUSH);
}

static void write_type(struct encoder *encoder, const char *prefix)
{
	static const char *const kinds[][3] = {
		{ "samples", "samples", "count" },
		{ "ns", "time", "nanoseconds" },
		{ "us", "time", "microseconds" },
		{ "ms", "time", "milliseconds" },
	};
	const struct wf_profile *profile = encoder->profile;
	const char *name = "value", *unit = profile->unit;
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT, *types[] = { &type };
	char text[96];

	for (size_t i = 0; i < WF_COUNT(kinds); i++) {
		if (strcmp(profile->unit, kinds[i][0]) == 0) {
			name = kinds[i][1];
			unit = kinds[i][2];
		}
	}
	snprintf(text, sizeof(text), "%s%s", prefix, name);
	type.name = string_index(encoder, text);
	/*
	 * pprof's values are whole numbers, so fractions are given in a unit such as "count/100".
	 */
	snprintf(text, sizeof(text), "%s/%" PRIu64, unit, wf_profile_scale(profile));
	type.unit = string_index(encoder, profile->decimals ? text : unit);
	emit(encoder, (Pprof__Profile){ .n_sample_types = 1, .sample_types = types });
	/* Pyroscope and Parca tell kinds of profile apart by this too. */
	if (!*prefix)
		emit(encoder, (Pprof__Profile){ .period_type = &type, .period = 1 });
}

static void place_node(struct encoder *encoder, uint32_t index)
{
	const struct wf_profile *profile = encoder->profile;
	const struct wf_node *node = &profile->nodes.items[index];
	const struct place *parent = &encoder->places[node->parent];
	const struct wf_frame *frame = wf_profile_frame_at(profile, node->frame);
	uint32_t outer = profile->nodes.items[node->parent].frame;
	struct wf_call call = { outer ? wf_profile_frame_at(profile, outer)->name : 0,
				frame->name };
	bool inlined = !profile->reversed && wf_table_get(&profile->inlined_calls, &call);
	struct location_key key = { inlined ? parent->location : 0, node->frame };
	struct location *location = wf_table_put(&encoder->locations, &key);

	encoder->places[index] = (struct place){
		.location = wf_table_id(&encoder->locations, location),
		.caller = inlined ? parent->caller : node->parent,
		.thread = parent->thread || frame->kind != WF_FRAME_THREAD ? parent->thread
									   : node->frame,
	};
}

static uint32_t location_number(struct encoder *encoder, uint32_t id)
{
	struct location *location = &encoder->locations.items[id - 1];

	if (!location->number && wf_vec_push(&encoder->used_locations, id))
		location->number = (uint32_t)encoder->used_locations.count;
	return location->number;
}

static void add_label(struct encoder *encoder, Pprof__Sample *sample, const char *key,
		      const char *value)
{
	Pprof__Label *label = sample->labels[sample->n_labels++];

	label->key = string_index(encoder, key);
	label->value = string_index(encoder, value);
}

static void write_sample(struct encoder *encoder, uint32_t index)
{
	const struct wf_profile *profile = encoder->profile;
	const struct wf_node *node = &profile->nodes.items[index];
	uint32_t thread = encoder->places[index].thread;
	int64_t values[] = { (int64_t)node->self[WF_BASE], (int64_t)node->self[WF_VALUE] };
	Pprof__Label room[] = { PPROF__LABEL__INIT, PPROF__LABEL__INIT };
	Pprof__Label *labels[] = { &room[0], &room[1] };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	encoder->location_ids.count = 0;
	for (; index && encoder->places[index].location; index = encoder->places[index].caller)
		wf_vec_push(&encoder->location_ids,
			    location_number(encoder, encoder->places[index].location));
	sample.n_location_ids = encoder->location_ids.count;
	sample.location_ids = encoder->location_ids.items;
	sample.n_values = profile->compared ? 2 : 1;
	sample.values = profile->compared ? values : values + 1;
	sample.labels = labels;
	if (thread)
		add_label(encoder, &sample, "thread", wf_profile_name(profile, thread));
	if (*profile->provenance.host)
		add_label(encoder, &sample, "host", profile->provenance.host);
	encoder->sample.count = 0;
	pack(&encoder->sample, &sample.base);

	ProtobufCBinaryData packed = { encoder->sample.count, encoder->sample.items };

	emit(encoder, (Pprof__Profile){ .n_samples = 1, .samples = &packed });
}

static void write_location(struct encoder *encoder, uint32_t id)
{
	Pprof__Location location = PPROF__LOCATION__INIT, *locations[] = { &location };
	const struct wf_origin *origin = NULL;

	location.id = encoder->locations.items[id - 1].number;
	encoder->lines.count = encoder->line_pointers.count = 0;
	for (; id; id = encoder->locations.items[id - 1].key.outer) {
		Pprof__Line line = PPROF__LINE__INIT;

		line.function_id = encoder->locations.items[id - 1].key.frame;
		origin = &encoder->profile->frames.items[line.function_id - 1].origin;
		line.number = origin->line;
		wf_vec_push(&encoder->lines, line);
	}
	wf_vec_for_each(line, &encoder->lines)
		wf_vec_push(&encoder->line_pointers, line);
	location.n_lines = encoder->line_pointers.count;
	location.lines = encoder->line_pointers.items;
	if (origin && origin->module) {
		struct mapping_key key = { origin->module, origin->build_id };
		struct mapping *mapping = wf_table_put(&encoder->mappings, &key);

		location.mapping_id = wf_table_id(&encoder->mappings, mapping);
	}
	emit(encoder, (Pprof__Profile){ .n_locations = 1, .locations = locations });
}

static void write_mapping(struct encoder *encoder, uint32_t id)
{
	const struct wf_pool *texts = &encoder->profile->origin_texts;
	struct mapping_key key = encoder->mappings.items[id - 1].key;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT, *mappings[] = { &mapping };

	mapping.id = id;
	mapping.file = string_index(encoder, wf_pool_text(texts, key.module));
	mapping.build_id = string_index(encoder, wf_pool_text(texts, key.build_id));
	/* Without these, a reader would look for the binary to name the frames again. */
	mapping.has_functions = mapping.has_files = true;
	mapping.has_line_numbers = mapping.has_inlined_frames = true;
	emit(encoder, (Pprof__Profile){ .n_mappings = 1, .mappings = mappings });
}

static void write_function(struct encoder *encoder, uint32_t frame)
{
	const struct wf_profile *profile = encoder->profile;
	uint32_t file = profile->frames.items[frame - 1].origin.file;
	Pprof__Function function = PPROF__FUNCTION__INIT, *functions[] = { &function };

	function.id = frame;
	function.name = string_index(encoder, wf_profile_name(profile, frame));
	function.file = string_index(encoder, wf_pool_text(&profile->origin_texts, file));
	emit(encoder, (Pprof__Profile){ .n_functions = 1, .functions = functions });
}

static void write_tables(struct encoder *encoder)
{
	wf_vec_for_each(id, &encoder->used_locations)
		write_location(encoder, *id);
	for (uint32_t id = 1; id <= encoder->mappings.count; id++)
		write_mapping(encoder, id);
	for (uint32_t frame = 1; frame <= encoder->profile->frames.count; frame++)
		write_function(encoder, frame);
}

static void write_comment(struct encoder *encoder, const char *prefix, const char *text)
{
	WF_SCOPED(wf_drop_memory) char *whole = wf_format("%s%s", prefix, text);
	int64_t index = string_index(encoder, whole ? whole : "");

	emit(encoder, (Pprof__Profile){ .n_comments = 1, .comments = &index });
}

static void write_texts(struct encoder *encoder, const struct wf_output_options *options)
{
	const struct wf_profile *profile = encoder->profile;

	write_comment(encoder, "", options->title ? options->title : profile->title);
	wf_vec_for_each(remark, &profile->remarks)
		write_comment(encoder, "", *remark);
	wf_vec_for_each(warning, &profile->warnings)
		write_comment(encoder, "Warning: ", *warning);
	for (uint32_t index = 0; index <= encoder->strings.blobs.count; index++) {
		char *text = (char *)wf_pool_text(&encoder->strings, index);

		emit(encoder, (Pprof__Profile){ .n_strings = 1, .strings = &text });
	}
}

static void free_encoder(struct encoder *encoder)
{
	deflateEnd(&encoder->zip);
	wf_vec_free(&encoder->pending);
	wf_vec_free(&encoder->sample);
	wf_vec_free(&encoder->location_ids);
	wf_vec_free(&encoder->lines);
	wf_vec_free(&encoder->line_pointers);
	wf_pool_free(&encoder->strings);
	wf_table_free(&encoder->locations);
	wf_vec_free(&encoder->used_locations);
	wf_table_free(&encoder->mappings);
	free(encoder->places);
}

static struct wf_error *write_pprof(const struct wf_profile *profile,
				    const struct wf_output_options *options, FILE *out)
{
	WF_SCOPED(free_encoder)
	struct encoder encoder = { .profile = profile,
				   .out = out,
				   .places = wf_alloc(profile->nodes.count, sizeof(struct place)) };
	const uint64_t *totals = profile->nodes.items[0].total;

	if (isatty(fileno(out)))
		return wf_fail(WF_ERR_USAGE, "pprof is not text; name a file with -o");
	if (WF_MAX(totals[WF_VALUE], totals[WF_BASE]) > INT64_MAX)
		return wf_fail(WF_ERR_LIMIT, "pprof cannot hold values of 2^63 or more");
	if (!encoder.places ||
	    deflateInit2(&encoder.zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return wf_out_of_memory();
	if (profile->compared)
		write_type(&encoder, "base_");
	write_type(&encoder, "");
	emit(&encoder, (Pprof__Profile){ .time_ns = (int64_t)profile->provenance.start,
					 .duration_ns = (int64_t)profile->provenance.duration });
	for (uint32_t i = 1; i < profile->nodes.count; i++) {
		place_node(&encoder, i);
		if (profile->nodes.items[i].self[WF_VALUE] || profile->nodes.items[i].self[WF_BASE])
			write_sample(&encoder, i);
	}
	write_tables(&encoder);
	write_texts(&encoder, options);
	compress_pending(&encoder, Z_FINISH);
	return wf_memory_check();
}

const struct wf_output wf_output_pprof = {
	.name = "pprof",
	.summary = "profile.proto, for pprof, Pyroscope, Parca and speedscope",
	.extensions = ".pprof .pb.gz",
	.write = write_pprof,
};
