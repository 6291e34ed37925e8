/* Turns one ring-buffer record into an event, or into the stack of an earlier one. */
#include <wakeflame/kernel.h>

#include "decoder.h"

/* Every record starts with these, in every kernel since 2.6.31. */
#define TYPE_OFFSET 0
#define FLAGS_OFFSET 2
#define PID_OFFSET 4
#define COMMON_SIZE 8

#define TRAMPOLINE_MARK 0x7fffffff

struct reading {
	struct wf_ftrace *ftrace;
	struct record_format *format;
	const struct record *record;
};

static inline uint64_t number(const struct reading *reading, int index)
{
	const struct field *field = &reading->format->fields[index];

	return wf_load(reading->record->data + field->offset, field->size,
		       reading->ftrace->big_endian);
}

static wf_name text(const struct reading *reading, int index)
{
	const struct field *field = &reading->format->fields[index];
	size_t offset = field->offset, size = field->size, limit = reading->record->size;

	if (!field->present)
		return 0;
	if (field->indirect) {
		uint32_t place = (uint32_t)number(reading, index);

		offset = (place & 0xffff) + (field->relative ? offset + size : 0);
		size = place >> 16;
	} else if (!size) {
		size = limit;
	}
	if (offset > limit)
		return 0;

	const char *start = (const char *)reading->record->data + offset;

	size = strnlen(start, WF_MIN(size, limit - offset));
	if (reading->format->decoder->type == WF_EVENT_MARKER && size && start[size - 1] == '\n')
		size--;
	return wf_pool_intern(&reading->ftrace->trace->names, start, size);
}

static struct decoded_stack decode_addresses(struct wf_ftrace *ftrace, const uint8_t *data,
					     size_t count, bool kernel)
{
	static const struct wf_kallsyms no_symbols;
	size_t width = ftrace->long_size, depth = 0;
	uint64_t end_mark = width == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
	uint64_t addresses[WF_MAX_STACK_DEPTH];
	struct decoded_stack decoded;

	for (size_t i = 0; i < WF_MIN(count, WF_MAX_STACK_DEPTH); i++) {
		uint64_t address = wf_load(data + i * width, width, ftrace->big_endian);

		if (!address || address == end_mark)
			break;
		if (!kernel || address != TRAMPOLINE_MARK)
			addresses[depth++] = address;
	}
	decoded.stack = wf_kallsyms_stack(kernel ? ftrace->kallsyms : &no_symbols, ftrace->trace,
					  addresses, depth, kernel ? &ftrace->frames : NULL);
	decoded.roles = decoded.stack ? wf_stack_top(ftrace->trace, decoded.stack)->roles : 0;
	return decoded;
}

static struct decoded_stack read_stack(const struct reading *reading)
{
	struct wf_ftrace *ftrace = reading->ftrace;
	uint32_t offset = reading->format->fields[STACK_FRAMES].offset;
	const uint8_t *data = reading->record->data + offset;
	size_t size = (reading->record->size - offset) & ~(size_t)(ftrace->long_size - 1);
	bool kernel = reading->format->kind == RECORD_KERNEL_STACK;
	uint32_t raw = ftrace->last_record->last_stack;

	if (kernel && reading->format->fields[STACK_NUMBER].present) {
		uint64_t declared =
			(uint32_t)number(reading, STACK_NUMBER) * (uint64_t)ftrace->long_size;

		size = WF_MIN(size, declared);
	}

	/* Most stacks repeat, so they are looked up whole; and most are the same as last time. */
	const struct wf_blob *expected = raw ? &ftrace->raw_stacks.blobs.items[raw - 1] : NULL;

	if (expected && expected->size == size && memcmp(expected->data, data, size) == 0)
		return ftrace->stacks.items[raw];
	raw = wf_pool_intern(&ftrace->raw_stacks, data, size);

	struct decoded_stack *decoded = wf_vec_slot(&ftrace->stacks, raw);

	if (!decoded)
		return (struct decoded_stack){ 0 };
	if (raw && !decoded->stack)
		*decoded = decode_addresses(ftrace, data, size / ftrace->long_size, kernel);
	if (kernel) {
		ftrace->last_record->last_stack = raw;
		ftrace->last_record->stack.size = 0;
	}
	return *decoded;
}

static wf_name title(const struct reading *reading)
{
	struct record_format *format = reading->format;
	struct wf_trace *trace = reading->ftrace->trace;

	if (!format->title_name && format->title)
		format->title_name = wf_trace_name(trace, format->title);
	return format->title_name;
}

static void mark_if_tick(struct wf_ftrace_stream *stream, struct wf_event *entry)
{
	const struct wf_ftrace *ftrace = stream->ftrace;

	if (ftrace->tick_source != WF_TICK_INTERRUPT ||
	    !wf_kernel_is_timer(wf_trace_text(ftrace->trace, entry->other_name)))
		return;
	/* The interrupt also fires for other timers; one sample a period keeps the rate even. */
	if (ftrace->tick_period &&
	    entry->time / ftrace->tick_period == stream->last_sample / ftrace->tick_period)
		return;
	stream->last_sample = entry->time;
	entry->flags |= WF_FLAG_TICK;
}

/* NULL if there is none, or if the record is too short for it. */
static struct record_format *format_of(const struct wf_ftrace *ftrace, const struct record *record)
{
	size_t id = record->size < COMMON_SIZE ? SIZE_MAX
					       : wf_load(record->data + TYPE_OFFSET,
							 sizeof(uint16_t), ftrace->big_endian);

	return id < ftrace->formats.count && record->size >= ftrace->formats.items[id].least_size
		       ? &ftrace->formats.items[id]
		       : NULL;
}

bool wf_ftrace_identify(struct wf_ftrace *ftrace, const void *data, size_t size,
			struct wf_event *event)
{
	struct record record = { 0, data, size };
	struct reading reading = { ftrace, format_of(ftrace, &record), &record };

	if (!reading.format)
		return false;
	event->type = reading.format->kind == RECORD_DECODED ? reading.format->decoder->type
							     : WF_EVENT_OTHER;
	event->tid =
		(int32_t)wf_load(record.data + PID_OFFSET, sizeof(int32_t), ftrace->big_endian);
	event->other = (int32_t)number(&reading, 0);
	return event->type != WF_EVENT_OTHER;
}

static uint64_t field_value(const struct reading *reading, int index)
{
	const struct field *field = &reading->format->fields[index];

	switch ((enum field_type)field->type) {
	case FIELD_TEXT:
		return text(reading, index);
	case FIELD_FUNCTION:
		return wf_ftrace_function_name(reading->ftrace, number(reading, index));
	case FIELD_SOCKET:
		return wf_ftrace_host_name(reading->ftrace, reading->record->data + field->offset,
					   field->size);
	default:
		return number(reading, index);
	}
}

static void classify_timer(const struct reading *reading, struct wf_event *event)
{
	struct wf_ftrace *ftrace = reading->ftrace;
	uint64_t function = event->value, timer = event->more[0];
	const char *module;

	event->value = event->more[0] = 0;
	if (ftrace->tick_function && function == ftrace->tick_function) {
		event->flags = WF_FLAG_TICK;
	} else if (wf_kernel_is_quota_timer(
			   wf_kallsyms_function(ftrace->kallsyms, function, &module) ?: "")) {
		event->type = WF_EVENT_QUOTA_TIMER;
		event->value = timer;
	} else {
		event->type = WF_EVENT_OTHER;
		event->other_name = title(reading);
	}
}

static void read_fields(const struct reading *reading, struct wf_event *event)
{
	struct wf_ftrace *ftrace = reading->ftrace;
	const struct record_format *format = reading->format;
	struct wf_fields fields = { .trace = ftrace->trace, .tracepoint = format->title };

	for (int i = 0; i < WF_MAX_FIELDS; i++)
		fields.values[i] = field_value(reading, i);
	wf_decode(format->decoder, &fields, event);
	if (event->type == WF_EVENT_SWITCH) {
		event->detail = wf_task_state(&ftrace->states, event->value, event->tid,
					      wf_trace_text(ftrace->trace, event->name));
		event->value = 0;
	} else if (event->type == WF_EVENT_SAMPLE) {
		classify_timer(reading, event);
	}
}

static inline void read_header(const struct reading *reading, struct wf_event *event)
{
	const uint8_t *data = reading->record->data;

	event->tid =
		(int32_t)wf_load(data + PID_OFFSET, sizeof(int32_t), reading->ftrace->big_endian);
	event->context = wf_context_of_flags(data[FLAGS_OFFSET]);
}

/* Lets the page walk pass on the same event with the same stack without decoding either. */
static void remember_pair(const struct reading *reading, const struct wf_event *record,
			  uint32_t roles)
{
	struct recent_record *last = reading->ftrace->last_record;
	const struct field *fields = reading->format->fields;

	if (last->event.tid != record->tid || last->event.context != record->context ||
	    !wf_pairing_fits(&last->event, roles) || reading->record->size < STACK_HEAD_SIZE ||
	    fields[STACK_NUMBER].offset + fields[STACK_NUMBER].size > STACK_HEAD_SIZE)
		return;
	last->stack.size = (uint32_t)reading->record->size;
	last->stack.offset = fields[STACK_FRAMES].offset;
	memcpy(last->stack.head, reading->record->data, STACK_HEAD_SIZE);
}

static __attribute__((noinline)) struct wf_error *decode_stack(struct wf_ftrace_stream *stream,
							       struct record_format *format,
							       const struct record *record)
{
	struct reading reading = { stream->ftrace, format, record };
	struct decoded_stack decoded = read_stack(&reading);
	struct wf_event event = { 0 };

	read_header(&reading, &event);
	*(format->kind == RECORD_KERNEL_STACK ? &event.stack : &event.user_stack) = decoded.stack;
	if (event.stack && !stream->pairing.user_stacks)
		remember_pair(&reading, &event, decoded.roles);
	if (event.user_stack && stream->gives_process)
		event.value = number(&reading, STACK_NUMBER);
	return wf_pairing_stack(&stream->pairing, &event, decoded.roles);
}

static __attribute__((noinline)) void decode_event(struct wf_ftrace *ftrace,
						   struct record_format *format,
						   const struct record *record,
						   struct recent_record *slot)
{
	struct reading reading = { ftrace, format, record };
	enum wf_state_encoding encoding = ftrace->states.encoding;
	struct wf_event event = { 0 };

	read_header(&reading, &event);
	if (format->kind <= RECORD_OTHER)
		event.other_name = title(&reading);
	else
		read_fields(&reading, &event);
	event.flags |= format->is_chosen ? WF_FLAG_CHOSEN : 0;
	/* What was decoded before the kernel's encoding of states showed itself may be wrong. */
	if (encoding != ftrace->states.encoding)
		memset(ftrace->recent, 0, sizeof(ftrace->recent));
	slot->event = event;
	slot->stack.size = 0;

	/* Which timer is the tick may change. */
	bool is_timer = format->kind == RECORD_DECODED && format->decoder->type == WF_EVENT_SAMPLE;

	slot->size = record->size <= sizeof(slot->bytes) && !is_timer ? (uint32_t)record->size : 0;
	slot->repeatable_size =
		slot->size && wf_event_is_scheduling(&event) ? slot->size + WORD : 0;
	memcpy(slot->bytes, record->data, slot->size);
}

static inline const struct wf_event *recall_or_decode(struct wf_ftrace *ftrace,
						      struct record_format *format,
						      const struct record *record)
{
	struct recent_record *slot = ftrace->last_record =
		wf_recent_slot(ftrace, record->data, record->size);

	if (slot->size != record->size || memcmp(slot->bytes, record->data, record->size) != 0)
		decode_event(ftrace, format, record, slot);
	return &slot->event;
}

bool wf_ftrace_decode_alone(struct wf_ftrace *ftrace, struct wf_cursor bytes,
			    struct wf_event *event)
{
	struct record record = { 0, bytes.at, wf_cursor_left(&bytes) };
	struct record_format *format = format_of(ftrace, &record);

	if (!format || (format->kind != RECORD_DECODED && format->kind != RECORD_OTHER))
		return false;
	*event = *recall_or_decode(ftrace, format, &record);
	return true;
}

struct wf_error *wf_ftrace_decode_record(struct wf_ftrace_stream *stream,
					 const struct record *record)
{
	static struct record_format unknown = { .least_size = COMMON_SIZE };
	struct wf_ftrace *ftrace = stream->ftrace;

	if (record->size < COMMON_SIZE)
		return wf_fail(WF_ERR_DAMAGED, "a record is too short to have a type");

	size_t id = wf_load(record->data + TYPE_OFFSET, sizeof(uint16_t), ftrace->big_endian);
	struct record_format *format =
		id < ftrace->formats.count ? &ftrace->formats.items[id] : &unknown;

	if (record->size < format->least_size)
		return wf_fail(WF_ERR_DAMAGED, "a %s record is too short", format->title);
	if (format->kind == RECORD_KERNEL_STACK || format->kind == RECORD_USER_STACK)
		return decode_stack(stream, format, record);
	stream->unknown_records += format->kind == RECORD_UNKNOWN;

	struct wf_event event = *recall_or_decode(ftrace, format, record);

	event.time = record->time;
	event.cpu = stream->cpu;

	if (event.type == WF_EVENT_IRQ_ENTRY && event.detail != WF_HANDLER_SOFTIRQ)
		mark_if_tick(stream, &event);
	return wf_pairing_event(&stream->pairing, &event);
}
