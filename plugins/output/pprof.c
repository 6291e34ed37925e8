/* pprof's profile.proto, gzipped. */
#include <inttypes.h>
#include <zlib.h>

#include <wakeflame/plugin.h>

#include "plugins/input/pprof/fields.h"
#include "plugins/input/pprof/protobuf.h"

#define GZIP_WINDOW_BITS (15 + 16)
#define MEMORY_LEVEL 8
#define FLUSH_SIZE 65536

/* A frame, and the location of those that it was inlined into. */
struct location {
	struct location_key {
		uint32_t outer, frame;
	} key;
	bool used;
};

struct mapping {
	struct mapping_key {
		uint32_t module, build_id;
	} key;
};

/* Where a node stands in pprof's terms. */
struct place {
	uint32_t location;
	uint32_t caller; /* the node that is the previous location */
	uint32_t thread; /* the first frame on its line that is one */
};

struct encoder {
	const struct wf_profile *profile;
	FILE *out;
	z_stream zip;
	struct wf_buffer pending, message, part;
	struct wf_pool strings;
	WF_TABLE(struct location) locations;
	WF_TABLE(struct mapping) mappings;
	struct place *places;
};

static void add_number(struct wf_buffer *to, unsigned int field, uint64_t value)
{
	wf_buffer_add_varint(to, field << 3);
	wf_buffer_add_varint(to, value);
}

static void add_bytes(struct wf_buffer *to, unsigned int field, const void *bytes, size_t size)
{
	wf_buffer_add_varint(to, field << 3 | WIRE_BYTES);
	wf_buffer_add_varint(to, size);
	wf_buffer_add(to, bytes, size);
}

static void move_into(struct wf_buffer *to, unsigned int field, struct wf_buffer *message)
{
	add_bytes(to, field, message->items, message->count);
	message->count = 0;
}

static void add_text(struct encoder *encoder, struct wf_buffer *to, unsigned int field,
		     const char *text)
{
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(text);

	add_number(to, field, clean ? wf_pool_intern(&encoder->strings, clean, strlen(clean)) : 0);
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

static void emit(struct encoder *encoder, unsigned int field)
{
	move_into(&encoder->pending, field, &encoder->message);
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
	char text[96];

	for (size_t i = 0; i < WF_COUNT(kinds); i++) {
		if (strcmp(profile->unit, kinds[i][0]) == 0) {
			name = kinds[i][1];
			unit = kinds[i][2];
		}
	}
	snprintf(text, sizeof(text), "%s%s", prefix, name);
	add_text(encoder, &encoder->message, TYPE_NAME, text);
	/* Its values are whole numbers. */
	snprintf(text, sizeof(text), "%s/%" PRIu64, unit, wf_profile_scale(profile));
	add_text(encoder, &encoder->message, TYPE_UNIT, profile->decimals ? text : unit);
	emit(encoder, PROFILE_SAMPLE_TYPE);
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

static void write_sample(struct encoder *encoder, uint32_t index)
{
	const struct wf_node *node = &encoder->profile->nodes.items[index];
	uint32_t thread = encoder->places[index].thread;

	for (; index && encoder->places[index].location; index = encoder->places[index].caller) {
		encoder->locations.items[encoder->places[index].location - 1].used = true;
		wf_buffer_add_varint(&encoder->part, encoder->places[index].location);
	}
	move_into(&encoder->message, SAMPLE_LOCATION, &encoder->part);
	if (encoder->profile->compared)
		add_number(&encoder->message, SAMPLE_VALUE, node->self[WF_BASE]);
	add_number(&encoder->message, SAMPLE_VALUE, node->self[WF_VALUE]);
	if (thread) {
		add_text(encoder, &encoder->part, LABEL_KEY, "thread");
		add_text(encoder, &encoder->part, LABEL_TEXT,
			 wf_profile_name(encoder->profile, thread));
		move_into(&encoder->message, SAMPLE_LABEL, &encoder->part);
	}
	emit(encoder, PROFILE_SAMPLE);
}

static void write_location(struct encoder *encoder, uint32_t id)
{
	const struct wf_origin *origin = NULL;

	add_number(&encoder->message, ANY_ID, id);
	for (; id; id = encoder->locations.items[id - 1].key.outer) {
		uint32_t frame = encoder->locations.items[id - 1].key.frame;

		origin = &encoder->profile->frames.items[frame - 1].origin;
		add_number(&encoder->part, LINE_FUNCTION, frame);
		add_number(&encoder->part, LINE_NUMBER, origin->line);
		move_into(&encoder->message, LOCATION_LINE, &encoder->part);
	}
	if (origin && origin->module) {
		struct mapping_key key = { origin->module, origin->build_id };
		struct mapping *mapping = wf_table_put(&encoder->mappings, &key);

		add_number(&encoder->message, LOCATION_MAPPING,
			   wf_table_id(&encoder->mappings, mapping));
	}
	emit(encoder, PROFILE_LOCATION);
}

static void write_tables(struct encoder *encoder)
{
	const struct wf_profile *profile = encoder->profile;
	const struct wf_pool *texts = &profile->origin_texts;
	struct wf_buffer *message = &encoder->message;

	wf_vec_for_each(location, &encoder->locations)
		if (location->used)
			write_location(encoder, wf_table_id(&encoder->locations, location));
	wf_vec_for_each(mapping, &encoder->mappings) {
		add_number(message, ANY_ID, wf_table_id(&encoder->mappings, mapping));
		add_text(encoder, message, MAPPING_FILE, wf_pool_text(texts, mapping->key.module));
		add_text(encoder, message, MAPPING_BUILD_ID,
			 wf_pool_text(texts, mapping->key.build_id));
		/* Or a reader would try to name the addresses again. */
		for (int field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
			add_number(message, field, 1);
		emit(encoder, PROFILE_MAPPING);
	}
	for (uint32_t frame = 1; frame <= profile->frames.count; frame++) {
		add_number(message, ANY_ID, frame);
		add_text(encoder, message, FUNCTION_NAME, wf_profile_name(profile, frame));
		add_text(encoder, message, FUNCTION_FILE,
			 wf_pool_text(texts, profile->frames.items[frame - 1].origin.file));
		emit(encoder, PROFILE_FUNCTION);
	}
}

static void write_texts(struct encoder *encoder, const struct wf_output_options *options)
{
	const struct wf_profile *profile = encoder->profile;

	add_text(encoder, &encoder->pending, PROFILE_COMMENT,
		 options->title ? options->title : profile->title);
	wf_vec_for_each(remark, &profile->remarks)
		add_text(encoder, &encoder->pending, PROFILE_COMMENT, *remark);
	wf_vec_for_each(warning, &profile->warnings) {
		WF_SCOPED(wf_drop_memory) char *text = wf_format("Warning: %s", *warning);

		add_text(encoder, &encoder->pending, PROFILE_COMMENT, text ? text : "");
	}
	emit(encoder, PROFILE_STRING);
	wf_vec_for_each(text, &encoder->strings.blobs) {
		wf_buffer_add(&encoder->message, text->data, text->size);
		emit(encoder, PROFILE_STRING);
	}
}

static void free_encoder(struct encoder *encoder)
{
	deflateEnd(&encoder->zip);
	wf_vec_free(&encoder->pending);
	wf_vec_free(&encoder->message);
	wf_vec_free(&encoder->part);
	wf_pool_free(&encoder->strings);
	wf_table_free(&encoder->locations);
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
