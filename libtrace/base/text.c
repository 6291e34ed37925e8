#include <ctype.h>

#include <wakeflame/memory.h>
#include <wakeflame/text.h>

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static bool is_showable(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool surrogate = code >= 0xd800 && code <= 0xdfff;

	return !control && !layout && !surrogate && code != 0xfffe && code != 0xffff &&
	       code <= 0x10ffff;
}

/*
 * The size of the character at `text`, or 0 if its first byte must be escaped. This does without
 * utf8proc, because the static recorder cleans its messages too and links no library for that.
 */
static size_t showable_size(const char *text)
{
	static const uint32_t shortest_form[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t lead = (uint8_t)text[0];

	if (lead < 0x80)
		return is_showable(lead);
	if (lead < 0xc0 || lead >= 0xf8)
		return 0;

	size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
	uint32_t code = lead & (0x7f >> size);

	for (size_t i = 1; i < size; i++) {
		if (!is_continuation(text[i]))
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= shortest_form[size] && is_showable(code) ? size : 0;
}

char *wf_text_clean(const char *text)
{
	char *clean = wf_alloc(strlen(text) + 1, strlen("\\xNN"));

	for (char *out = clean; out && *text;) {
		size_t size = showable_size(text);

		if (size) {
			out = mempcpy(out, text, size);
			text += size;
		} else {
			out += sprintf(out, "\\x%02x", (uint8_t)*text++);
		}
	}
	return clean;
}

/* Writes clean text, with each character of `special` replaced by its entry in `escapes`. */
static void write_escaped(FILE *out, const char *text, const char *special,
			  const char *const *escapes)
{
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(text);

	for (const char *at = clean; at && *at;) {
		size_t plain = strcspn(at, special);

		fwrite(at, 1, plain, out);
		at += plain;
		if (*at && escapes)
			fputs(escapes[strchr(special, *at++) - special], out);
	}
}

void wf_write_text(FILE *out, const char *text)
{
	write_escaped(out, text, "", NULL);
}

void wf_write_xml(FILE *out, const char *text)
{
	static const char *const escapes[] = { "&lt;", "&gt;", "&amp;", "&quot;", "&#39;" };

	write_escaped(out, text, "<>&\"'", escapes);
}

void wf_write_json(FILE *out, const char *text)
{
	static const char *const escapes[] = { "\\u003c", "\\u003e", "\\u0026", "\\\"", "\\\\" };

	fputc('"', out);
	write_escaped(out, text, "<>&\"\\", escapes);
	fputc('"', out);
}

size_t wf_text_length(const char *text)
{
	size_t length = 0;

	for (; *text; text++)
		length += !is_continuation(*text);
	return length;
}

size_t wf_text_prefix(const char *text, size_t characters)
{
	size_t size = 0;

	for (; text[size]; size++)
		if (!is_continuation(text[size]) && characters-- == 0)
			break;
	return size;
}

size_t wf_text_distance(const char *a, const char *b)
{
	size_t row[64], length = strnlen(b, WF_COUNT(row) - 1);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < WF_COUNT(row) - 1; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced =
				diagonal + (tolower((uint8_t)a[i]) != tolower((uint8_t)b[j - 1]));

			diagonal = row[j];
			row[j] = WF_MIN(replaced, WF_MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

size_t wf_text_wrap(const char *text, size_t characters)
{
	size_t size = wf_text_prefix(text, characters);
	const char *space = text[size] ? memrchr(text, ' ', size) : NULL;

	return space ? (size_t)(space - text) + 1 : size;
}
