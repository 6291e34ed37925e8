/* Building and parsing binary data. */
#ifndef WAKEFLAME_BYTES_H
#define WAKEFLAME_BYTES_H

#include <wakeflame/memory.h>

#define WF_VARINT_MAX 10

struct wf_buffer {
	uint8_t *items;
	size_t count, capacity;
};

static inline void wf_buffer_free(struct wf_buffer *buffer)
{
	wf_vec_free(buffer);
}

void wf_buffer_add(struct wf_buffer *buffer, const void *data, size_t size);
void wf_buffer_add_le32(struct wf_buffer *buffer, uint32_t value);
/* Its length as a varint, then its bytes. */
void wf_buffer_add_string(struct wf_buffer *buffer, const char *text);

/* For a buffer that is known to have room. */
static inline void wf_buffer_put_varint(struct wf_buffer *buffer, uint64_t value)
{
	uint8_t *items = buffer->items;
	size_t count = buffer->count;

	for (; value >= 0x80; value >>= 7)
		items[count++] = (uint8_t)(value | 0x80);
	items[count] = (uint8_t)value;
	buffer->count = count + 1;
}

static inline void wf_buffer_add_varint(struct wf_buffer *buffer, uint64_t value)
{
	if (wf_vec_reserve(buffer, buffer->count + WF_VARINT_MAX))
		wf_buffer_put_varint(buffer, value);
}

/* An unsigned integer of 1, 2, 4 or 8 bytes; zero for any other size. */
static inline uint64_t wf_load(const void *data, size_t size, bool big_endian)
{
	bool swap = big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	uint16_t u16;
	uint32_t u32;
	uint64_t u64;

	switch (size) {
	case 1:
		return *(const uint8_t *)data;
	case 2:
		memcpy(&u16, data, size);
		return swap ? __builtin_bswap16(u16) : u16;
	case 4:
		memcpy(&u32, data, size);
		return swap ? __builtin_bswap32(u32) : u32;
	case 8:
		memcpy(&u64, data, size);
		return swap ? __builtin_bswap64(u64) : u64;
	default:
		return 0;
	}
}

/*
 * A bounds-checked reader. Reading past the end yields zeros and sets `overrun`, which stays set,
 * so a parser may check once after a group of reads.
 */
struct wf_cursor {
	const uint8_t *at, *end;
	bool big_endian;
	bool overrun;
};

static inline struct wf_cursor wf_cursor_over(const void *data, size_t size)
{
	const uint8_t *start = data ? data : (const void *)"";

	return (struct wf_cursor){ .at = start, .end = start + size };
}

static inline size_t wf_cursor_left(const struct wf_cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline bool wf_cursor_starts_with(struct wf_cursor cursor, const char *bytes)
{
	return wf_cursor_left(&cursor) >= strlen(bytes) &&
	       memcmp(cursor.at, bytes, strlen(bytes)) == 0;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *wf_cursor_take(struct wf_cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (size > wf_cursor_left(cursor)) {
		cursor->overrun = true;
		cursor->at = cursor->end;
		return NULL;
	}
	cursor->at += size;
	return start;
}

static inline uint64_t wf_cursor_uint(struct wf_cursor *cursor, size_t size)
{
	const uint8_t *data = wf_cursor_take(cursor, size);

	return data ? wf_load(data, size, cursor->big_endian) : 0;
}

static inline uint64_t wf_cursor_varint(struct wf_cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor->overrun = true;
	cursor->at = cursor->end;
	return 0;
}

/* A cursor over the next `size` bytes. */
struct wf_cursor wf_cursor_slice(struct wf_cursor *cursor, uint64_t size);
/* A cursor over as many bytes as the next varint says. */
struct wf_cursor wf_cursor_counted(struct wf_cursor *cursor);
/* The next NUL-terminated string, or "". */
const char *wf_cursor_string(struct wf_cursor *cursor);

#endif
