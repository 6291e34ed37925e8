#include <inttypes.h>

#include "libtrace/events/merge.h"

#include "tracedat.h"

#define OPTION_DONE 0
#define OPTION_BUFFER 3
#define OPTION_FIRST_SECTION 16
#define SECTION_HEADER_SIZE 16
#define SECTION_COMPRESSED 1
#define MAX_OPTION_SECTIONS 4096

#define V6_TAG_SIZE 10
#define V6_FIRST_GUESS (8U << 20)
#define CLOCK_TEXT_ROOM 256

#define MIN_PAGE_SIZE 256
#define MAX_PAGE_SIZE (1U << 24)

/* In the order of a version 6 file, which is also that of their option ids in version 7. */
static struct wf_error *(*const section_parsers[])(struct dat_file *, struct wf_cursor *) = {
	dat_parse_headers,  dat_parse_ftrace_formats, dat_parse_event_formats,
	dat_parse_kallsyms, dat_parse_printk,	      dat_parse_thread_names,
};

static struct wf_error *add_instance(struct dat_file *file, const struct dat_instance *instance)
{
	if (instance->page_size < MIN_PAGE_SIZE || instance->page_size > MAX_PAGE_SIZE)
		return wf_fail(WF_ERR_DAMAGED, "its page size of %u bytes makes no sense",
			       instance->page_size);
	wf_vec_push(&file->instances, *instance);
	return wf_memory_check();
}

/* Reads an offset and a size, for the latest instance. */
static struct wf_error *add_extent(struct dat_file *file, uint64_t cpu, struct wf_cursor *in)
{
	uint64_t start = wf_cursor_uint(in, sizeof(start)), size = wf_cursor_uint(in, sizeof(size));

	if (cpu >= WF_MAX_CPUS)
		return wf_too_many_cpus();
	if (in->overrun || start + size < start || file->extents.count >= WF_MAX_LANES - 1)
		return wf_fail(WF_ERR_DAMAGED, "its table of CPUs is damaged");
	if (size)
		wf_vec_push(&file->extents,
			    (struct dat_extent){ .instance = (uint32_t)file->instances.count - 1,
						 .cpu = (int32_t)cpu,
						 .start = start,
						 .end = start + size });
	return wf_memory_check();
}

static bool take_tag(struct wf_cursor *in, const char *tag)
{
	if (wf_cursor_left(in) < V6_TAG_SIZE) {
		in->overrun = true;
		return false;
	}
	return memcmp(in->at, tag, V6_TAG_SIZE) == 0 && wf_cursor_take(in, V6_TAG_SIZE);
}

static struct wf_error *read_v6_instance(struct dat_file *file, uint64_t offset, const char *name,
					 uint64_t cpus)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer buffer = { 0 };
	struct dat_instance instance = { .page_size = file->page_size };
	uint64_t table_size = V6_TAG_SIZE + cpus * 2 * sizeof(uint64_t);
	uint64_t in_file = file->size - WF_MIN(file->size, offset);
	struct wf_cursor in;

	WF_TRY(dat_read(file, offset,
			WF_MAX(table_size, WF_MIN(table_size + CLOCK_TEXT_ROOM, in_file)), &buffer,
			&in));
	if (take_tag(&in, "latency  "))
		return wf_fail(WF_ERR_UNSUPPORTED, "it holds a latency tracer's text, not events");
	if (!take_tag(&in, "flyrecord"))
		return wf_fail(WF_ERR_DAMAGED, "no table of CPUs is at byte %" PRIu64, offset);
	snprintf(instance.name, sizeof(instance.name), "%s", name);
	WF_TRY(add_instance(file, &instance));
	for (uint64_t cpu = 0; cpu < cpus; cpu++)
		WF_TRY(add_extent(file, cpu, &in));
	dat_parse_clock(wf_cursor_slice(&in, wf_cursor_uint(&in, sizeof(uint64_t))),
			file->instances.items[file->instances.count - 1].clock);
	return NULL;
}

/*
 * Parses everything before the top instance's table of CPUs. With a NULL file it only moves the
 * cursor, whose overrun then tells the caller to read more.
 */
static struct wf_error *parse_v6_metadata(struct dat_file *file, struct wf_cursor *in,
					  uint64_t *cpus)
{
	for (size_t i = 0; i < WF_COUNT(section_parsers); i++)
		WF_TRY(section_parsers[i](file, in));
	*cpus = wf_cursor_uint(in, sizeof(uint32_t));
	if (*cpus > WF_MAX_CPUS)
		return wf_too_many_cpus();
	if (!take_tag(in, "options  "))
		return NULL;
	for (unsigned int id; (id = (unsigned int)wf_cursor_uint(in, sizeof(uint16_t)));) {
		struct wf_cursor data = wf_cursor_slice(in, wf_cursor_uint(in, sizeof(uint32_t)));

		if (file && id == OPTION_BUFFER) {
			uint64_t offset = wf_cursor_uint(&data, sizeof(offset));

			WF_TRY(read_v6_instance(file, offset, wf_cursor_string(&data), *cpus));
		} else if (file) {
			WF_TRY(dat_parse_option(file, id, data));
		}
	}
	return NULL;
}

/*
 * Without other instances, the CPUs' pages follow each other up to the end of a version 6 file.
 * Pages that are left over show that a size in the table is too small.
 */
static void warn_of_unlisted_pages(struct dat_file *file)
{
	for (size_t i = 0; file->instances.count == 1 && i < file->extents.count; i++) {
		const struct dat_extent *extent = &file->extents.items[i];
		uint64_t next = i + 1 < file->extents.count ? extent[1].start : file->size;

		if (next > extent->end && next - extent->end >= file->page_size)
			wf_notes_add(&file->trace->warnings,
				     "its table of CPUs leaves out bytes %" PRIu64 " to %" PRIu64
				     ", so it may be damaged, and events may be missing",
				     extent->end, next);
	}
}

static struct wf_error *read_v6(struct dat_file *file, uint64_t start)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer buffer = { 0 };
	struct wf_cursor in, trial;
	uint64_t cpus;

	/* The file does not give the metadata's length, so read more until all of it parses. */
	for (uint64_t size = V6_FIRST_GUESS;; size *= 2) {
		WF_TRY(dat_read(file, start, WF_MIN(size, file->size - start), &buffer, &in));
		trial = in;
		WF_TRY(parse_v6_metadata(NULL, &trial, &cpus));
		if (!trial.overrun)
			break;
		if (size >= file->size - start)
			return wf_fail(WF_ERR_DAMAGED,
				       "its header is damaged, or cut short at byte %" PRIu64,
				       file->size);
	}
	WF_TRY(parse_v6_metadata(file, &in, &cpus));
	wf_trace_set_number(file->trace, "cpus", cpus);
	WF_TRY(read_v6_instance(file, start + (in.at - buffer.items), "", cpus));
	warn_of_unlisted_pages(file);
	return NULL;
}

struct section {
	uint64_t size;
	bool compressed;
};

static struct wf_error *read_section_header(struct dat_file *file, uint64_t offset, unsigned int id,
					    struct section *section)
{
	struct wf_cursor in;

	WF_TRY(dat_read(file, offset, SECTION_HEADER_SIZE, &file->packed, &in));
	if (wf_cursor_uint(&in, sizeof(uint16_t)) != id)
		return wf_fail(WF_ERR_DAMAGED, "the section at byte %" PRIu64 " has the wrong id",
			       offset);
	section->compressed = wf_cursor_uint(&in, sizeof(uint16_t)) & SECTION_COMPRESSED;
	wf_cursor_take(&in, sizeof(uint32_t));
	section->size = wf_cursor_uint(&in, sizeof(uint64_t));
	return NULL;
}

static struct wf_error *read_section(struct dat_file *file, uint64_t offset, unsigned int id,
				     struct wf_buffer *buffer, struct wf_cursor *in)
{
	struct section section = { 0 };

	WF_TRY(read_section_header(file, offset, id, &section));
	offset += SECTION_HEADER_SIZE;
	return section.compressed ? dat_read_packed(file, &offset, buffer, in)
				  : dat_read(file, offset, section.size, buffer, in);
}

static struct wf_error *read_v7_instance(struct dat_file *file, struct wf_cursor *in)
{
	struct dat_instance instance = { 0 };
	struct section section = { 0 };

	WF_TRY(read_section_header(file, wf_cursor_uint(in, sizeof(uint64_t)), OPTION_BUFFER,
				   &section));
	instance.compressed = section.compressed;
	snprintf(instance.name, sizeof(instance.name), "%s", wf_cursor_string(in));
	snprintf(instance.clock, sizeof(instance.clock), "%s", wf_cursor_string(in));
	instance.page_size = (uint32_t)wf_cursor_uint(in, sizeof(uint32_t));
	WF_TRY(add_instance(file, &instance));
	for (uint64_t count = wf_cursor_uint(in, sizeof(uint32_t)); count; count--)
		WF_TRY(add_extent(file, wf_cursor_uint(in, sizeof(uint32_t)), in));
	return NULL;
}

static struct wf_error *read_v7_option(struct dat_file *file, unsigned int id,
				       struct wf_cursor *data)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer buffer = { 0 };
	struct wf_cursor in;

	if (id == OPTION_BUFFER)
		return read_v7_instance(file, data);
	if (id - OPTION_FIRST_SECTION >= WF_COUNT(section_parsers))
		return dat_parse_option(file, id, *data);

	uint64_t offset = wf_cursor_uint(data, sizeof(offset));

	WF_TRY(read_section(file, offset, id, &buffer, &in));
	WF_TRY(section_parsers[id - OPTION_FIRST_SECTION](file, &in));
	if (in.overrun)
		return wf_fail(WF_ERR_DAMAGED, "the section at byte %" PRIu64 " is damaged",
			       offset);
	return NULL;
}

static struct wf_error *choose_compression(struct dat_file *file, const char *name)
{
	if (strcmp(name, "zstd") == 0)
		file->compression = DAT_ZSTD;
	else if (strcmp(name, "zlib") == 0)
		file->compression = DAT_ZLIB;
	else if (strcmp(name, "none") != 0)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it is compressed with '%s', which wakeflame does not read; use "
			       "'trace-cmd convert --compression none'",
			       name);
	return NULL;
}

static struct wf_error *read_v7(struct dat_file *file, struct wf_cursor *head)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer buffer = { 0 };
	const char *compression = wf_cursor_string(head);

	wf_cursor_string(head);

	uint64_t offset = wf_cursor_uint(head, sizeof(offset));

	if (head->overrun || !offset)
		return wf_fail(WF_ERR_DAMAGED,
			       "its header is unfinished; trace-cmd did not complete it");
	WF_TRY(choose_compression(file, compression));
	for (int sections = 0; offset; sections++) {
		uint64_t start = offset;
		struct wf_cursor in, data;
		unsigned int id;

		WF_TRY(read_section(file, start, OPTION_DONE, &buffer, &in));
		do {
			id = (unsigned int)wf_cursor_uint(&in, sizeof(uint16_t));
			data = wf_cursor_slice(&in, wf_cursor_uint(&in, sizeof(uint32_t)));
			if (id != OPTION_DONE && !in.overrun)
				WF_TRY(read_v7_option(file, id, &data));
		} while (id != OPTION_DONE);
		offset = wf_cursor_uint(&data, sizeof(offset));
		if (data.overrun || (offset && offset <= start) || sections == MAX_OPTION_SECTIONS)
			return wf_fail(WF_ERR_DAMAGED,
				       "the options at byte %" PRIu64 " are damaged", start);
	}
	return NULL;
}

struct wf_error *dat_read_layout(struct dat_file *file)
{
	struct wf_cursor head = wf_source_head(file->source);
	const uint8_t *first = wf_cursor_take(&head, DAT_MAGIC_SIZE);
	const char *version = wf_cursor_string(&head);

	file->big_endian = head.big_endian = wf_cursor_uint(&head, 1);
	/* This is the size of trace-cmd's own long. The kernel's is in header_page. */
	wf_cursor_take(&head, 1);
	file->page_size = (uint32_t)wf_cursor_uint(&head, sizeof(uint32_t));
	if (head.overrun)
		return wf_fail(WF_ERR_DAMAGED, "it is cut short at byte %" PRIu64, file->size);
	file->ftrace = wf_ftrace_new(
		file->trace, file->trace->kallsyms ? file->trace->kallsyms : &file->kallsyms,
		file->big_endian);
	if (!file->ftrace)
		return wf_out_of_memory();
	wf_ftrace_choose(file->ftrace, file->chosen);
	if (strcmp(version, "6") == 0)
		return read_v6(file, head.at - first);
	if (strcmp(version, "7") == 0)
		return read_v7(file, &head);
	return wf_fail(WF_ERR_UNSUPPORTED,
		       "it is a trace.dat of version '%.8s'; wakeflame reads versions 6 and 7",
		       version);
}
