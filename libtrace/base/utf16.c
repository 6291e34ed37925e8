/* UTF-16 is what PowerShell's '>' writes. glibc's iconv would need its modules installed. */
#include "decoder.h"

#define BYTE_ORDER_MARK 0xfeff
#define UNITS_TO_GUESS_FROM 8
#define REPLACEMENT 0xfffd

struct utf16 {
	bool big_endian;
	uint8_t bytes[2];
	unsigned int byte_count;
	uint32_t high_surrogate;
	uint8_t ready[4]; /* UTF-8 that did not fit, last byte first */
	unsigned int ready_count;
};

static bool reads_as_text(struct wf_cursor head, bool big_endian)
{
	head.big_endian = big_endian;
	for (int i = 0; i < UNITS_TO_GUESS_FROM; i++) {
		uint64_t unit = wf_cursor_uint(&head, sizeof(uint16_t));

		if (!i && unit == BYTE_ORDER_MARK)
			return true;
		if (unit < '\t' || unit > '~')
			return false;
	}
	return true;
}

static bool recognises(struct wf_cursor head)
{
	return reads_as_text(head, false) || reads_as_text(head, true);
}

static void *open_utf16(struct wf_cursor head)
{
	struct utf16 *state = wf_alloc(1, sizeof(*state));

	if (state)
		state->big_endian = reads_as_text(head, true);
	return state;
}

static void encode(struct utf16 *state, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int continuations = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	for (int i = 0; i < continuations; i++, code >>= 6)
		state->ready[state->ready_count++] = 0x80 | (code & 0x3f);
	state->ready[state->ready_count++] = leads[continuations] | code;
}

static void take_unit(struct utf16 *state, uint32_t unit)
{
	uint32_t high = state->high_surrogate;

	state->high_surrogate = (unit & 0xfc00) == 0xd800 ? unit : 0;
	if ((unit & 0xfc00) == 0xdc00)
		encode(state,
		       high ? 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)) : REPLACEMENT);
	else if (!state->high_surrogate)
		encode(state, unit);
}

static bool decode(void *opaque, struct wf_decoding *decoding)
{
	struct utf16 *state = opaque;

	while (decoding->out < decoding->out_end &&
	       (state->ready_count || wf_cursor_left(&decoding->in))) {
		if (state->ready_count) {
			*decoding->out++ = state->ready[--state->ready_count];
			continue;
		}
		state->bytes[state->byte_count++] = *decoding->in.at++;
		state->byte_count %= sizeof(state->bytes);
		if (!state->byte_count)
			take_unit(state, (uint32_t)wf_load(state->bytes, sizeof(state->bytes),
							   state->big_endian));
	}
	decoding->at_boundary = !state->byte_count && !state->high_surrogate;
	return true;
}

const struct wf_decoder wf_decoder_utf16 = { "UTF-16", recognises, open_utf16, decode, free };
