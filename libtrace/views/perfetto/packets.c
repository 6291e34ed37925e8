#include "packets.h"

static void append_heading(struct wf_buffer *to, uint32_t field, size_t size)
{
	wf_buffer_add_varint(to, field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
	wf_buffer_add_varint(to, size);
}

void append_field(struct wf_buffer *to, uint32_t field, const void *bytes, size_t size)
{
	append_heading(to, field, size);
	wf_buffer_add(to, bytes, size);
}

void append_message(struct wf_buffer *to, uint32_t field, const ProtobufCMessage *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);

	append_heading(to, field, size);
	if (wf_vec_reserve(to, to->count + size))
		to->count += protobuf_c_message_pack(message, to->items + to->count);
}
