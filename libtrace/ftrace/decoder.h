#ifndef WF_FTRACE_DECODER_H
#define WF_FTRACE_DECODER_H

#include "ftrace.h"

#include "libtrace/base/cache.h"
#include "libtrace/events/kernel_frames.h"
#include "libtrace/events/kinds.h"
#include "task_state.h"
#include "tracepoints.h"

#define WORD 4
#define TYPE_BITS 5

/* In a record's header. The other values are sizes, in words. */
enum record_type {
	TYPE_LONG_DATA = 0,
	TYPE_PADDING = 29,
	TYPE_TIME_EXTEND = 30,
	TYPE_TIME_STAMP = 31,
};

enum record_kind {
	RECORD_UNKNOWN, /* the trace has no format for it */
	RECORD_OTHER,
	RECORD_KERNEL_STACK,
	RECORD_USER_STACK,
	RECORD_DECODED,
};

enum stack_field {
	STACK_NUMBER, /* of a kernel stack's frames, or of a user stack's process */
	STACK_FRAMES,
};

enum field_type {
	FIELD_NUMBER = 0,
	FIELD_TEXT = '$',
	FIELD_FUNCTION = '&',
	FIELD_SOCKET = '@',
};

struct field {
	uint32_t offset, size;
	bool present;
	uint8_t type;
	bool indirect; /* holds the offset and size of its data */
	bool relative; /* that offset counts from the field's end */
};

struct record_format {
	enum record_kind kind;
	const struct wf_decoder *decoder;
	struct field fields[WF_MAX_FIELDS];
	uint32_t least_size;
	bool is_chosen;
	char *title;
	wf_name title_name; /* interned on first use */
};

struct decoded_stack {
	wf_stack stack;
	uint32_t roles;
};

#define RECENT_RECORD_BITS 9
#define LARGEST_RECENT_RECORD 80
#define STACK_HEAD_SIZE 12 /* the common fields and the number of frames */

/* The same few records come again and again, so the latest are kept with what they mean. */
struct recent_record {
	uint32_t size;	     /* 0 in a free slot */
	uint32_t last_stack; /* raw id of the kernel stack that followed it */
	struct wf_event event;
	uint8_t bytes[LARGEST_RECENT_RECORD];
	struct recent_stack_record {   /* the record of that stack, if it belonged to this event */
		uint32_t size, offset; /* of the record, and of the addresses in it */
		uint8_t head[STACK_HEAD_SIZE];
	} stack;

	size_t repeatable_size;	    /* with its header, if it is a switch or a waking; or 0 */
	struct recent_record *next; /* what followed it last time, or NULL */
	uint64_t run;		    /* the number of the latest run that it was in */
	uint8_t kind;		    /* its index among that run's kinds */
};

#define KNOWN_HOST_BITS 6

struct known_host {
	uint8_t bytes[16];
	uint32_t size;
	wf_name name;
};

struct wf_ftrace {
	struct wf_trace *trace;
	const struct wf_kallsyms *kallsyms;
	struct tep_handle *tep;
	bool big_endian;
	uint32_t long_size, data_offset, page_size;
	WF_VEC(struct record_format) formats; /* by event id */
	struct wf_task_states states;
	const char *chosen; /* or NULL */

	enum wf_tick_source tick_source;
	uint64_t tick_function, tick_period;

	struct wf_pool raw_stacks;	     /* the bytes of kernel_stack records */
	WF_VEC(struct decoded_stack) stacks; /* by raw id */
	struct wf_kernel_frames frames;
	struct known_host hosts[1 << KNOWN_HOST_BITS];
	struct recent_record recent[1 << RECENT_RECORD_BITS];
	struct recent_record *last_record; /* never NULL */
	uint64_t runs;
};

struct record {
	uint64_t time;
	const uint8_t *data;
	size_t size;
};

/* Whether a stack with these roles at its top can be this event's. */
bool wf_pairing_fits(const struct wf_event *event, uint32_t roles);

/* By three words of the record, which hold the ids of its threads. */
static inline struct recent_record *wf_recent_slot(struct wf_ftrace *ftrace, const uint8_t *data,
						   size_t size)
{
	const size_t after_name = 24;
	uint64_t first, middle, last;

	memcpy(&first, data, sizeof(first));
	memcpy(&middle, data + WF_MIN(size - sizeof(middle), after_name), sizeof(middle));
	memcpy(&last, data + size - sizeof(last), sizeof(last));

	uint64_t key = (first * WF_CACHE_MULTIPLIER + middle) * WF_CACHE_MULTIPLIER + last;

	return &ftrace->recent[wf_cache_slot(key, RECENT_RECORD_BITS)];
}

/* named_fields.c: the name of a function's address, and of the host in a struct sockaddr */
wf_name wf_ftrace_function_name(struct wf_ftrace *ftrace, uint64_t address);
wf_name wf_ftrace_host_name(struct wf_ftrace *ftrace, const uint8_t *address, size_t size);

struct wf_error *wf_ftrace_decode_record(struct wf_ftrace_stream *stream,
					 const struct record *record);
/*
 * Takes the leading records of a little-endian page that repeat recent ones, and moves `time` on.
 */
struct wf_error *wf_ftrace_take_repeats(struct wf_ftrace_stream *stream, struct wf_cursor *data,
					uint64_t *time);

#endif
