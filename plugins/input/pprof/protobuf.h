/* The wire format of protocol buffers, as far as reading profile.proto needs it. */
#ifndef WF_PPROF_PROTOBUF_H
#define WF_PPROF_PROTOBUF_H

#include <wakeflame/bytes.h>

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5,
};

struct field {
	uint64_t number;
	enum wire_type type;
	uint64_t value;		/* of a varint */
	struct wf_cursor bytes; /* for a varint too, so that packed and single values read alike */
};

/* False at the end, and on damage, which sets `message->overrun`. */
static inline bool next_field(struct wf_cursor *message, struct field *field)
{
	if (!wf_cursor_left(message))
		return false;

	uint64_t tag = wf_cursor_varint(message);
	const uint8_t *start = message->at;

	*field = (struct field){ .number = tag >> 3,
				 .type = tag & 7,
				 .bytes = wf_cursor_over(NULL, 0) };
	if (field->type == WIRE_VARINT) {
		field->value = wf_cursor_varint(message);
		field->bytes = wf_cursor_over(start, message->at - start);
	} else if (field->type == WIRE_BYTES) {
		field->bytes = wf_cursor_counted(message);
	} else if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32) {
		wf_cursor_take(message,
			       field->type == WIRE_FIXED64 ? sizeof(uint64_t) : sizeof(uint32_t));
	} else {
		message->overrun = true;
	}
	return !message->overrun;
}

/* The last value of a varint field, or 0. */
static inline uint64_t field_value(struct wf_cursor message, uint64_t number)
{
	uint64_t value = 0;

	for (struct field field; next_field(&message, &field);)
		if (field.number == number)
			value = field.value;
	return value;
}

#endif
