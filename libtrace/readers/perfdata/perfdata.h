/*
 * perf.data, as tools/perf/Documentation/perf.data-file-format.txt and perf_event_open(2) describe
 * it. It is read twice: first for what each process had mapped, and then for the samples.
 */
#ifndef WF_PERFDATA_H
#define WF_PERFDATA_H

#include <linux/perf_event.h>

#include <wakeflame/plugin.h>

#include "libtrace/debuginfo/symbolizer.h"
#include "libtrace/readers/perf/events.h"
#include "libtrace/unwind/resolver.h"

#define DATA_MAGIC "PERFILE2"
#define DATA_MAGIC_SWAPPED "2ELIFREP"
#define DATA_MAX_SECTION (256U << 20)
#define DATA_SCRIPT_COMMAND "perf script --ns --show-lost-events -F +pid,+ip,+sym,+dso > perf.txt"

/* The records that perf adds to the kernel's. */
enum data_record_type {
	DATA_ATTRIBUTES = 64,
	DATA_TRACING = 66,
	DATA_BUILD_ID = 67,
	DATA_ID_INDEX = 69,
	DATA_HARDWARE_TRACE = 71,
	DATA_EVENT_UPDATE = 78,
	DATA_FEATURE = 80,
	DATA_COMPRESSED = 81,
	DATA_COMPRESSED_PADDED = 83,
	DATA_LAST_TYPE = 255,
};

struct data_record {
	uint32_t type;
	uint16_t misc;
	uint64_t number;
	struct wf_cursor body;
};

/* One of the events that perf was asked for. */
struct data_event {
	uint32_t type;
	uint64_t config, period, sample_type, read_format, branch_type, user_registers;
	uint16_t max_stack;
	bool dates_all_records, asks_for_build_ids;
	wf_name name;
	bool has_samples;
	const struct architecture *machine; /* or NULL */
	unsigned int uses;		    /* enum perf_use */
};

/* One CPU's or thread's copy of an event. */
struct data_id {
	uint64_t key;
	uint32_t event;
	int32_t cpu;
	uint64_t last_count;
};

struct data_build_id {
	wf_name key; /* the path */
	wf_name id;
	bool is_disputed;
};

/* What a record says of its own making. What it leaves out is WF_NO_CPU, or 0. */
struct data_origin {
	struct data_event *event;
	uint64_t time;
	int32_t pid, tid, cpu;
};

struct data_sample {
	struct data_origin origin;
	uint16_t mode;
	uint64_t ip, period, user_abi;
	struct wf_cursor counts, chain, raw, branches, registers, stack;
};

/* A mapping, a name, a fork or an exit. */
struct data_change {
	uint64_t number;
	struct data_origin origin;
	uint32_t type;
	uint16_t misc;
	int32_t pid, tid, parent_pid, parent_tid;
	wf_name name, build_id;
	wf_name program; /* of an exec */
	uint64_t start, size, offset, inode, generation;
};

struct data_kernel {
	wf_name build_id, anchor; /* the symbol whose address is known */
	uint64_t anchor_address;
	struct wf_buffer modules, other_symbols; /* as last_boot_info and kallsyms have them */
	size_t module_count;
	bool is_needed;
	struct wf_kallsyms symbols;
	struct wf_kernel_frames frames;
	struct wf_pool stacks; /* lists of addresses; each blob's value is its stack */
};

struct data_paths {
	wf_name *items;
	size_t count, capacity;
};

struct data_files {
	struct wf_code_provider provider;
	struct wf_trace *trace;
	struct wf_symbolizer *symbolizer; /* without one, no file is opened */
	uint64_t written;		  /* when the recording was, in ns since 1970; or 0 */
	struct data_paths missing, unidentified, unchecked;
};

struct data_file {
	struct wf_source *source;
	struct wf_trace *trace;
	uint64_t size, data_start, data_end;
	bool big_endian;

	WF_VEC(struct data_event) events;
	WF_TABLE(struct data_id) ids;
	WF_TABLE(struct data_build_id) build_ids;
	struct wf_ftrace *ftrace; /* NULL if it has no formats */

	WF_VEC(struct data_change) changes;
	size_t next_change;
	uint64_t first_time, last_time; /* of the samples and switches */
	bool follows_threads;

	struct data_kernel kernel;
	struct data_files files;
	struct wf_resolver resolver;
	uint64_t addresses[WF_MAX_STACK_DEPTH + 1];

	struct perf_events perf;
	uint64_t bad_records, formatless, lost, lost_samples, throttles;
};

static inline uint64_t data_word(struct wf_cursor *in)
{
	return wf_cursor_uint(in, sizeof(uint64_t));
}

static inline uint32_t data_half_word(struct wf_cursor *in)
{
	return (uint32_t)wf_cursor_uint(in, sizeof(uint32_t));
}

/* The next `count` items of this many words. */
static inline struct wf_cursor data_words(struct wf_cursor *in, uint64_t count, size_t words)
{
	const uint8_t *start = in->at;

	wf_cursor_take(in, WF_MIN(count, UINT32_MAX) * words * sizeof(uint64_t));
	return (struct wf_cursor){ start, in->at, in->big_endian, in->overrun };
}

/* Up to its first NUL, or to the cursor's end. */
static inline wf_name data_name(struct data_file *file, struct wf_cursor text)
{
	return wf_trace_name_bytes(file->trace, text.at, wf_cursor_left(&text));
}

/* layout.c: the header, and the sections that it points to */
WF_MUST_CHECK struct wf_error *data_read_layout(struct data_file *file);

/* description.c: what those sections, or a pipe's first records, say */
WF_MUST_CHECK struct wf_error *data_add_event(struct data_file *file, struct wf_cursor attributes,
					      struct wf_cursor ids);
WF_MUST_CHECK struct wf_error *data_take_feature(struct data_file *file, uint64_t feature,
						 struct wf_cursor in);
/* Does nothing for a record that describes nothing. */
WF_MUST_CHECK struct wf_error *data_take_description(struct data_file *file,
						     struct data_record *record);
const char *data_event_name(struct data_file *file, struct data_event *event);

/* stream.c */
WF_MUST_CHECK struct wf_error *data_read_part(struct data_file *file, uint64_t offset,
					      uint64_t size, struct wf_buffer *buffer,
					      struct wf_cursor *part);
/* Unpacks those that are compressed. After WF_ERR_DAMAGED, the records so far are good. */
WF_MUST_CHECK struct wf_error *
data_read_records(struct data_file *file,
		  struct wf_error *(*take)(struct data_file *file, struct data_record *record));

/* samples.c. These are false for a record that is malformed. */
bool data_parse_sample(struct data_file *file, const struct data_record *record,
		       struct data_sample *sample);
/* For the kernel's other records. It cuts that part off the body. */
bool data_parse_origin(struct data_file *file, struct data_record *record,
		       struct data_origin *origin);
/* The next of a sample's `counts`: whose it is, and by how much it has grown. NULL at the end. */
struct data_event *data_next_count(struct data_file *file, struct data_sample *sample,
				   uint64_t *growth);

/* processes.c */
void data_note_change(struct data_file *file, struct data_record *record,
		      const struct data_origin *origin);
/* Builds each process's space, and works out the threads' names. */
WF_MUST_CHECK struct wf_error *data_apply_changes(struct data_file *file);
WF_MUST_CHECK struct wf_error *data_send_change(struct data_file *file,
						const struct data_record *record);

/* kernel.c */
void data_note_kernel_mapping(struct data_file *file, const struct data_change *mapping);
void data_note_kernel_symbol(struct data_file *file, struct wf_cursor body);
WF_MUST_CHECK struct wf_error *data_find_kernel_names(struct data_file *file);
void data_kernel_free(struct data_kernel *kernel);

static inline const struct wf_kallsyms *data_kallsyms(const struct data_file *file)
{
	return file->trace->kallsyms ?: &file->kernel.symbols;
}

/* files.c */
void data_files_start(struct data_files *files, struct wf_source *source, struct wf_trace *trace,
		      struct wf_symbolizer *symbolizer);
/* Whether this machine runs a kernel of the same release. */
bool data_has_own_release(const struct wf_trace *trace);
void data_files_report(const struct data_files *files);
void data_files_free(struct data_files *files);

/* stacks.c */
void data_find_architecture(const struct data_file *file, struct data_event *event);
void data_add_stacks(struct data_file *file, const struct data_sample *sample,
		     struct wf_event *event);

#endif
