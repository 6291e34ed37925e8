/* UTF-16 with a byte-order mark, which is what PowerShell's '>' writes. */
#include <errno.h>
#include <iconv.h>

#include "decoder.h"

struct utf16 {
	iconv_t converter;
	char *in;
	size_t in_left;
	char decoded[WF_BLOCK_SIZE];
};

static struct wf_error *open_utf16(struct wf_decoding *decoding)
{
	struct utf16 *utf16 = decoding->state;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it is UTF-16, which this system's iconv cannot convert: %m");
	utf16->converter = converter;
	utf16->in = (char *)decoding->undecoded;
	return NULL;
}

static struct wf_error *next_utf16(struct wf_decoding *decoding, struct wf_cursor *block)
{
	struct utf16 *utf16 = decoding->state;
	char *out = utf16->decoded;
	size_t room = sizeof(utf16->decoded);

	for (;;) {
		bool invalid = iconv(utf16->converter, &utf16->in, &utf16->in_left, &out, &room) ==
				       (size_t)-1 &&
			       errno == EILSEQ;

		if (out > utf16->decoded || (decoding->input_ended && !utf16->in_left))
			break;
		if (invalid)
			return wf_decoding_failed(decoding, utf16->in_left - sizeof(uint16_t));
		if (decoding->input_ended)
			return wf_decoding_failed(decoding, 0);
		/* What is left is the first part of a character. */
		utf16->in = memmove(decoding->undecoded, utf16->in, utf16->in_left);
		WF_TRY(wf_decoding_read(decoding, utf16->in_left, &utf16->in_left));
	}
	*block = wf_cursor_over(utf16->decoded, out - utf16->decoded);
	return NULL;
}

static void close_utf16(struct wf_decoding *decoding)
{
	struct utf16 *utf16 = decoding->state;

	if (utf16->converter)
		iconv_close(utf16->converter);
}

const struct wf_decoder wf_decoder_utf16 = { sizeof(struct utf16), open_utf16, next_utf16,
					     close_utf16 };
