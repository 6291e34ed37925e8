/* Turning names from a trace, and numbers, into text that is safe to show. */
#ifndef WAKEFLAME_TEXT_H
#define WAKEFLAME_TEXT_H

#include <wakeflame/error.h>

/*
 * A copy of `text` that is valid UTF-8 without control or direction-changing characters: each
 * offending byte becomes \xNN. Cleaning twice changes nothing. NULL without memory.
 */
char *wf_text_clean(const char *text);

/* These clean the text as they write it. */
void wf_write_text(FILE *out, const char *text);
void wf_write_xml(FILE *out, const char *text);
/* A JSON string, for output that is too large to build with <wakeflame/json.h>. It holds no '<',
 * '>' or '&', so it can stand inside XML and HTML. */
void wf_write_json(FILE *out, const char *text);

/* The number of characters in clean text, and the number of bytes in its first few. */
size_t wf_text_length(const char *text);
size_t wf_text_prefix(const char *text, size_t characters);

/* The width of clean text in a terminal: 2 for a wide character, and 0 for a combining one. */
size_t wf_text_columns(const char *text);

/* The number of bytes in the first line, if clean text is wrapped at spaces to this width. */
size_t wf_text_wrap(const char *text, size_t characters);

/* How many edits turn one into the other, ignoring case. Only their first 63 bytes count. */
size_t wf_text_distance(const char *a, const char *b);

/* Returned by value, so that several can be arguments of one printf. */
struct wf_short_text {
	char text[48];
};

struct wf_short_text wf_count_text(uint64_t count); /* 1,234,567 */
struct wf_short_text wf_duration_text(uint64_t ns); /* 1.23 s */
struct wf_short_text wf_size_text(uint64_t bytes);  /* 1.2 MB */

static inline double wf_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* "10s", "5ms", "1.5" (seconds). */
WF_MUST_CHECK struct wf_error *wf_parse_duration(const char *text, uint64_t *ns);
/* "512K", "10M", "1G", "4096" (bytes). */
WF_MUST_CHECK struct wf_error *wf_parse_size(const char *text, uint64_t *bytes);
WF_MUST_CHECK struct wf_error *wf_parse_number(const char *text, uint64_t least, uint64_t most,
					       uint64_t *number);

/*
 * Reads digits with an optional fraction, times `unit`, and moves `*text` past them. False if
 * there are none or the result is too large.
 */
bool wf_scan_decimal(const char **text, uint64_t unit, uint64_t *value);

#endif
