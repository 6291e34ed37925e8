/* What the inputs for ftrace's text and perf's share. */
#ifndef WF_INPUT_TEXT_H
#define WF_INPUT_TEXT_H

#include "libtrace/events/kinds.h"
#include "libtrace/readers/collector.h"
#include <wakeflame/lines.h>
#include <wakeflame/plugin.h>

/* match.c */

/* What a pattern's %d, %x and %w (a word) matched, in order. */
struct match {
	const char *start, *end;
	int64_t numbers[4];
	const char *word;
	size_t word_length;
};

bool match_at(const char *text, const char *pattern, struct match *match);
/* These need a pattern that starts with a plain character. */
bool match_first(const char *text, const char *pattern, struct match *match);
bool match_last(const char *text, const char *pattern, struct match *match);

struct wf_fields;
/* Reads a tracepoint's fields by the `printed` pattern of its decoder. */
bool match_fields(const char *text, const char *pattern, struct wf_fields *fields);

/* Reads "12.345678:" as nanoseconds, and returns what follows; or NULL. */
char *match_time(char *text, uint64_t *time);
/* The start of the word that ends at `end`, or before spaces that do. `*length` may be 0. */
char *word_before(const char *line, char *end, size_t *length);
/* Whether the word is a number of at most 31 bits, or -1. */
bool word_as_id(const char *word, size_t length, int32_t *id);

/* tracepoints.c */

bool is_tracepoint_name(const char *name);
/* Fills in `event` from what the kernel printed for it. False if that is malformed. */
bool parse_tracepoint(struct wf_trace *trace, const char *name, const char *fields,
		      struct wf_event *event);

/* named_values.c: the same, from what tracefs prints with options/fields. False for other text. */
bool parse_named_values(struct wf_trace *trace, const char *name, const char *fields,
			struct wf_event *event);

/* stacks.c */

/* The locations of one stack, innermost first. All zeros is empty. */
struct frames {
	uint32_t *items;
	size_t count, capacity;
	struct wf_pool known; /* lists of locations; each blob's value is its stack */
};

/* Of `count` of them, from `first` on. */
wf_stack frames_to_stack(struct frames *frames, struct wf_trace *trace, size_t first, size_t count);
void frames_free(struct frames *frames);
/* The length of "function+0x1c/0x40" without its offset. */
size_t without_offset(const char *symbol, size_t length);

static inline struct wf_error *check_depth(size_t frames)
{
	return frames > WF_MAX_STACK_DEPTH ? wf_too_deep(WF_MAX_STACK_DEPTH) : NULL;
}

/* What stands before the first record is a banner, and no fault. */
static inline void note_stray_line(struct wf_bad_lines *bad, const struct collector *collector,
				   const struct wf_line *line)
{
	if (collector->records && !wf_line_is_chatter(line->text))
		wf_bad_line(bad, line);
}

#endif
