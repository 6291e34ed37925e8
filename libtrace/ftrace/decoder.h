#ifndef WF_FTRACE_DECODER_H
#define WF_FTRACE_DECODER_H

#include <wakeflame/ftrace.h>

#include "task_state.h"

enum record_kind {
	RECORD_UNKNOWN,
	RECORD_OTHER,
	RECORD_KERNEL_STACK,
	RECORD_USER_STACK,
	RECORD_SWITCH,
	RECORD_WAKING,
	RECORD_WAKEUP,
	RECORD_FORK,
	RECORD_EXEC,
	RECORD_RENAME,
	RECORD_EXIT,
	RECORD_HRTIMER,
	RECORD_LINE_ENTRY,
	RECORD_LINE_EXIT,
	RECORD_VECTOR_ENTRY,
	RECORD_VECTOR_EXIT,
	RECORD_SOFTIRQ_ENTRY,
	RECORD_SOFTIRQ_EXIT,
	RECORD_MARKER,
};

/* What a field is for. Each kind of record has its own names for these. */
enum field_use {
	FIELD_TID,
	FIELD_NAME,
	FIELD_OTHER,
	FIELD_OTHER_NAME,
	FIELD_VALUE,
	FIELD_FLAGS,
	FIELD_USES,
};

struct field {
	uint32_t offset, size;
	bool present;
	bool indirect; /* holds the offset and size of its data */
	bool relative; /* that offset counts from the field's end */
};

struct record_format {
	enum record_kind kind;
	struct field fields[FIELD_USES];
	uint32_t least_size;
	char *title;
	wf_name title_name; /* interned on first use */
};

#define SOFTIRQ_VECTORS 16

struct decoded_stack {
	wf_stack stack;
	uint32_t roles;
};

struct wf_ftrace {
	struct wf_trace *trace;
	const struct wf_kallsyms *kallsyms;
	struct tep_handle *tep;
	bool big_endian;
	uint32_t long_size, data_offset, page_size;
	WF_VEC(struct record_format) formats; /* by event id */
	struct wf_task_states states;

	enum wf_tick_source tick_source;
	uint64_t tick_function, tick_period;

	struct wf_pool raw_stacks;	     /* the bytes of kernel_stack records */
	WF_VEC(struct decoded_stack) stacks; /* by raw id */
	wf_name softirq_names[SOFTIRQ_VECTORS];
};

struct record {
	uint64_t time;
	const uint8_t *data;
	size_t size;
};

struct wf_error *wf_ftrace_decode_record(struct wf_ftrace_stream *stream,
					 const struct record *record);

#endif
