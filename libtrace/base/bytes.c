#include <wakeflame/bytes.h>

void wf_buffer_add(struct wf_buffer *buffer, const void *data, size_t size)
{
	if (!size || !wf_vec_reserve(buffer, buffer->count + size))
		return;
	memcpy(buffer->items + buffer->count, data, size);
	buffer->count += size;
}

void wf_buffer_add_le32(struct wf_buffer *buffer, uint32_t value)
{
	const uint8_t bytes[] = { value, value >> 8, value >> 16, value >> 24 };

	wf_buffer_add(buffer, bytes, sizeof(bytes));
}

void wf_buffer_add_string(struct wf_buffer *buffer, const char *text)
{
	size_t length = strlen(text);

	wf_buffer_add_varint(buffer, length);
	wf_buffer_add(buffer, text, length);
}

struct wf_cursor wf_cursor_slice(struct wf_cursor *cursor, uint64_t size)
{
	const uint8_t *data = wf_cursor_take(cursor, size);
	struct wf_cursor slice = wf_cursor_over(data, data ? size : 0);

	slice.big_endian = cursor->big_endian;
	slice.overrun = cursor->overrun;
	return slice;
}

struct wf_cursor wf_cursor_counted(struct wf_cursor *cursor)
{
	return wf_cursor_slice(cursor, wf_cursor_varint(cursor));
}

const char *wf_cursor_string(struct wf_cursor *cursor)
{
	size_t length = strnlen((const char *)cursor->at, wf_cursor_left(cursor));
	const uint8_t *text = wf_cursor_take(cursor, length + 1);

	return text ? (const char *)text : "";
}
