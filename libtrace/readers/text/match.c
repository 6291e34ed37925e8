/* Small parsers for lines whose names may hold anything. sscanf cannot search, and is slow. */
#include <ctype.h>

#include <wakeflame/text.h>

#include "libtrace/ftrace/tracepoints.h"
#include "text.h"

#define MAX_ID_DIGITS 10

static const char *match_field(const char *text, char kind, struct match *match, size_t *numbers)
{
	char *end;

	if (kind == 'w') {
		match->word = text;
		match->word_length = strcspn(text, " ");
		return match->word_length ? text + match->word_length : NULL;
	}
	if (kind == 'x' ? !isxdigit((uint8_t)*text) : !isdigit((uint8_t)text[*text == '-']))
		return NULL;
	match->numbers[(*numbers)++] =
		kind == 'x' ? (int64_t)strtoull(text, &end, 16) : strtoll(text, &end, 10);
	return end;
}

bool match_at(const char *text, const char *pattern, struct match *match)
{
	size_t numbers = 0;

	match->start = text;
	for (; *pattern && text; pattern++) {
		if (*pattern == '%')
			text = match_field(text, *++pattern, match, &numbers);
		else
			text = *text == *pattern ? text + 1 : NULL;
	}
	match->end = text;
	return text;
}

bool match_first(const char *text, const char *pattern, struct match *match)
{
	for (; (text = strchr(text, *pattern)); text++)
		if (match_at(text, pattern, match))
			return true;
	return false;
}

bool match_last(const char *text, const char *pattern, struct match *match)
{
	for (const char *at = text + strlen(text); (at = memrchr(text, *pattern, at - text));)
		if (match_at(at, pattern, match))
			return true;
	return false;
}

static const char *match_value(const char *text, char kind, struct wf_trace *trace, uint64_t *value)
{
	struct match match;
	size_t length;
	char *end;

	if (kind == 'D') {
		if (!match_at(text, "%d,%d", &match))
			return NULL;
		*value = (uint64_t)match.numbers[0] << WF_MINOR_BITS | (uint64_t)match.numbers[1];
		return match.end;
	}
	if (kind == 'd') {
		*value = strtoull(text, &end, 10);
		return isdigit((uint8_t)text[*text == '-']) ? end : NULL;
	}
	if (kind == 'x') {
		*value = strtoull(text, &end, 16);
		return isxdigit((uint8_t)*text) ? end : NULL;
	}
	if (kind == '0')
		return text;
	if (kind == 'a' && *text == '[') {
		length = strcspn(++text, "]");
		*value = wf_trace_name_bytes(trace, text, length);
		return text[length] ? text + length + 1 : NULL;
	}
	length = strcspn(text, kind == 'w' ? " " : kind == 'f' ? " +" : kind == 'a' ? ":" : "");
	*value = wf_trace_name_bytes(trace, text, length);
	return text + length;
}

bool match_fields(const char *text, const char *pattern, struct wf_fields *fields)
{
	for (uint64_t *value = fields->values; *pattern && text; pattern++) {
		if (*pattern != '%')
			text = *text == *pattern ? text + 1 : NULL;
		else if (*++pattern == '_')
			text = memmem(text, strlen(text), pattern + 1, strcspn(pattern + 1, "%"));
		else
			text = match_value(text, *pattern, fields->trace, value++);
	}
	return text;
}

char *match_time(char *text, uint64_t *time)
{
	const char *end = text;

	if (!isdigit((uint8_t)*text) || !wf_scan_decimal(&end, WF_SECOND, time) || *end != ':' ||
	    !memchr(text, '.', end - text) || (end[1] && !isspace((uint8_t)end[1])))
		return NULL;
	return text + (end - text) + 1;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

char *word_before(const char *line, char *end, size_t *length)
{
	while (end > line && is_blank(end[-1]))
		end--;

	char *start = end;

	while (start > line && !is_blank(start[-1]))
		start--;
	*length = end - start;
	return start;
}

bool word_as_id(const char *word, size_t length, int32_t *id)
{
	int64_t value = 0;

	if (length == 2 && memcmp(word, "-1", 2) == 0) {
		*id = -1;
		return true;
	}
	if (!length || length > MAX_ID_DIGITS)
		return false;
	for (size_t i = 0; i < length; i++) {
		if (!isdigit((uint8_t)word[i]))
			return false;
		value = value * 10 + (word[i] - '0');
	}
	*id = (int32_t)value;
	return value <= INT32_MAX;
}
