/* What a file says of its events, its machine and its programs. */
#include <inttypes.h>

#include "libtrace/readers/formats.h"
#include "perfdata.h"

#define MAX_EVENTS 16384
#define BUILD_ID_ROOM 20
#define HAS_BUILD_ID_SIZE (1 << 15)
#define UPDATE_OF_NAME 2

enum feature {
	FEATURE_TRACING = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST_NAME = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPUS = 7,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_OF_PERF_STAT = 19,
	FEATURE_OF_FOLDER = 24,
};

/* Places in the bit field of struct perf_event_attr. */
enum attribute_flag {
	FLAG_FREQUENCY = 10,
	FLAG_DATES_ALL_RECORDS = 18,
	FLAG_BUILD_IDS = 34,
};

static uint64_t attribute(struct wf_cursor attributes, size_t offset, size_t size)
{
	wf_cursor_take(&attributes, offset);
	return wf_cursor_uint(&attributes, size);
}

#define ATTRIBUTE(attributes, member)                                   \
	attribute(attributes, offsetof(struct perf_event_attr, member), \
		  sizeof(((struct perf_event_attr *)NULL)->member))

/* A big-endian compiler fills a bit field from the top. */
static bool has_flag(struct wf_cursor attributes, enum attribute_flag flag)
{
	size_t offset = offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t);

	return attribute(attributes, offset, sizeof(uint64_t)) >>
		       (attributes.big_endian ? 63 - flag : flag) &
	       1;
}

struct wf_error *data_add_event(struct data_file *file, struct wf_cursor attributes,
				struct wf_cursor ids)
{
	struct data_event event = {
		.type = (uint32_t)ATTRIBUTE(attributes, type),
		.config = ATTRIBUTE(attributes, config),
		.period = has_flag(attributes, FLAG_FREQUENCY)
				  ? 0
				  : ATTRIBUTE(attributes, sample_period),
		.sample_type = ATTRIBUTE(attributes, sample_type),
		.read_format = ATTRIBUTE(attributes, read_format),
		.branch_type = ATTRIBUTE(attributes, branch_sample_type),
		.user_registers = ATTRIBUTE(attributes, sample_regs_user),
		.max_stack = (uint16_t)ATTRIBUTE(attributes, sample_max_stack),
		.dates_all_records = has_flag(attributes, FLAG_DATES_ALL_RECORDS),
		.asks_for_build_ids = has_flag(attributes, FLAG_BUILD_IDS),
	};

	if (file->events.count == MAX_EVENTS)
		return wf_fail(WF_ERR_LIMIT,
			       "it has more than %d kinds of event, which is the limit",
			       MAX_EVENTS);
	if (!wf_vec_push(&file->events, event))
		return wf_memory_check();
	while (wf_cursor_left(&ids)) {
		uint64_t key = data_word(&ids);
		struct data_id *id = wf_table_put(&file->ids, &key);

		if (id)
			*id = (struct data_id){ key, (uint32_t)file->events.count - 1,
						.cpu = WF_NO_CPU };
	}
	return wf_memory_check();
}

static wf_name next_name(struct data_file *file, struct wf_cursor *in)
{
	return data_name(file, wf_cursor_slice(in, data_half_word(in)));
}

static void name_event(struct data_file *file, uint64_t key, size_t otherwise, wf_name name)
{
	const struct data_id *id = wf_table_get(&file->ids, &key);
	size_t index = id ? id->event : otherwise;

	if (index < file->events.count)
		file->events.items[index].name = name;
}

static void take_event_names(struct data_file *file, struct wf_cursor in)
{
	uint32_t count = data_half_word(&in), attributes_size = data_half_word(&in);

	for (uint32_t i = 0; i < count && wf_cursor_take(&in, attributes_size); i++) {
		uint32_t id_count = data_half_word(&in);
		wf_name name = next_name(file, &in);
		struct wf_cursor ids = data_words(&in, id_count, 1);

		if (in.overrun)
			return;
		name_event(file, data_word(&ids), i, name);
	}
}

const char *data_event_name(struct data_file *file, struct data_event *event)
{
	static const char *const usual[][10] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses", "bus-cycles",
					 "stalled-cycles-frontend", "stalled-cycles-backend",
					 "ref-cycles" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults",
					 "major-faults", "alignment-faults", "emulation-faults",
					 "dummy" },
	};
	/* On a CPU with two kinds of core, the upper half says which. */
	uint32_t number = (uint32_t)event->config;
	const char *name = NULL;

	if (event->type < WF_COUNT(usual) && number < WF_COUNT(*usual))
		name = usual[event->type][number];
	else if (event->type == PERF_TYPE_TRACEPOINT && file->ftrace)
		name = wf_ftrace_title(file->ftrace, event->config);
	if (!event->name)
		event->name = name ? wf_trace_name(file->trace, name)
				   : wf_trace_format_name(file->trace, "event-%u-%" PRIx64,
							  event->type, event->config);
	return wf_trace_text(file->trace, event->name);
}

static void take_build_id(struct data_file *file, uint16_t misc, struct wf_cursor in)
{
	static const uint8_t zeros[sizeof(uint32_t)];
	uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	data_half_word(&in);

	const uint8_t *bytes = wf_cursor_take(&in, BUILD_ID_ROOM);
	const uint8_t *given_size = wf_cursor_take(&in, sizeof(uint32_t));
	size_t size = BUILD_ID_ROOM;

	if (!given_size || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (misc & HAS_BUILD_ID_SIZE)
		size = WF_MIN(size, *given_size);
	/* Before perf gave the size, it padded a shorter id. */
	while (!(misc & HAS_BUILD_ID_SIZE) && size &&
	       memcmp(bytes + size - sizeof(zeros), zeros, sizeof(zeros)) == 0)
		size -= sizeof(zeros);

	wf_name path = data_name(file, in);
	wf_name id = wf_trace_name(file->trace, wf_build_id_text(bytes, size).text);
	const char *text = wf_trace_text(file->trace, path);
	struct data_build_id *row = wf_table_put(&file->build_ids, &path);

	if (mode == PERF_RECORD_MISC_KERNEL &&
	    (wf_starts_with(text, "[kernel.kallsyms") || strstr(text, "vmlinux")))
		file->kernel.build_id = id;
	if (row) {
		row->is_disputed |= row->id && row->id != id;
		row->id = id;
	}
}

static void take_build_ids(struct data_file *file, struct wf_cursor in)
{
	while (wf_cursor_take(&in, sizeof(uint32_t))) {
		uint16_t misc = (uint16_t)wf_cursor_uint(&in, sizeof(misc));
		uint64_t size = wf_cursor_uint(&in, sizeof(uint16_t));

		take_build_id(file, misc,
			      wf_cursor_slice(&in, size - sizeof(struct perf_event_header)));
	}
}

static struct wf_error *take_formats(struct data_file *file, struct wf_cursor in)
{
	struct wf_notes *warnings = &file->trace->warnings;

	if (file->ftrace || !wf_cursor_starts_with(in, TRACING_MAGIC))
		return NULL;
	/* Its version, byte order, size of a long and size of a page follow. */
	wf_cursor_string(&in);
	wf_cursor_take(&in, 2 + sizeof(uint32_t));
	file->ftrace = wf_ftrace_new(file->trace, data_kallsyms(file), file->big_endian);
	if (!file->ftrace)
		return wf_out_of_memory();
	WF_TRY(read_page_formats(NULL, &in));
	WF_TRY(read_system_formats(file->ftrace, warnings, &in, "ftrace"));
	return read_all_formats(file->ftrace, warnings, &in);
}

static void take_fact(struct data_file *file, const char *key, struct wf_cursor in)
{
	wf_trace_set_fact(file->trace, key, wf_trace_text(file->trace, next_name(file, &in)));
}

struct wf_error *data_take_feature(struct data_file *file, uint64_t feature, struct wf_cursor in)
{
	switch (feature) {
	case FEATURE_TRACING:
		return take_formats(file, in);
	case FEATURE_BUILD_IDS:
		take_build_ids(file, in);
		break;
	case FEATURE_HOST_NAME:
		take_fact(file, "host", in);
		break;
	case FEATURE_RELEASE:
		take_fact(file, "kernel", in);
		break;
	case FEATURE_ARCH:
		take_fact(file, "arch", in);
		break;
	case FEATURE_CPUS:
		/* Those that there could be come before those that are online. */
		data_half_word(&in);
		wf_trace_set_number(file->trace, "cpus", data_half_word(&in));
		break;
	case FEATURE_EVENT_NAMES:
		take_event_names(file, in);
		break;
	case FEATURE_OF_PERF_STAT:
		return wf_fail(WF_ERR_NO_DATA,
			       "it is from 'perf stat record', and has only counts; "
			       "'perf stat report' shows them");
	case FEATURE_OF_FOLDER:
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"it is a part of the folder that 'perf record --threads' writes; run "
			"'" DATA_SCRIPT_COMMAND "' on that folder");
	default:
		break;
	}
	return NULL;
}

/* Tells the CPU of a record that has only an id. */
static void take_id_index(struct data_file *file, struct wf_cursor in)
{
	for (uint64_t count = data_word(&in); count && !in.overrun; count--) {
		uint64_t key = data_word(&in);
		struct data_id *id = wf_table_get(&file->ids, &key);

		data_word(&in);

		uint64_t cpu = data_word(&in);

		data_word(&in);
		if (id && !in.overrun && cpu < WF_MAX_CPUS)
			id->cpu = (int32_t)cpu;
	}
}

struct wf_error *data_take_description(struct data_file *file, struct data_record *record)
{
	struct wf_cursor in = record->body;

	if (record->type == DATA_ATTRIBUTES) {
		struct wf_cursor attributes =
			wf_cursor_slice(&in, ATTRIBUTE(in, size) ?: PERF_ATTR_SIZE_VER0);

		return data_add_event(file, attributes, in);
	}
	if (record->type == DATA_FEATURE) {
		uint64_t feature = data_word(&in);

		return data_take_feature(file, feature, in);
	}
	if (record->type == DATA_TRACING)
		return take_formats(file, in);
	if (record->type == DATA_BUILD_ID) {
		take_build_id(file, record->misc, in);
	} else if (record->type == DATA_ID_INDEX) {
		take_id_index(file, in);
	} else if (record->type == DATA_EVENT_UPDATE && data_word(&in) == UPDATE_OF_NAME) {
		uint64_t key = data_word(&in);

		name_event(file, key, SIZE_MAX, data_name(file, in));
	} else if (record->type == DATA_HARDWARE_TRACE) {
		wf_notes_add(
			&file->trace->warnings,
			"its hardware trace is left out; 'perf inject --itrace=i100usg -i FILE -o "
			"samples.data' turns that into samples");
	}
	return NULL;
}
