#include <inttypes.h>

#include <wakeflame/lines.h>
#include <wakeflame/text.h>

#define READ_SIZE 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static struct wf_line trimmed(char *start, char *end, uint64_t number)
{
	while (end > start && (end[-1] == ' ' || end[-1] == '\r' || end[-1] == '\t'))
		end--;
	*end = '\0';
	if (*start == *BYTE_ORDER_MARK && wf_starts_with(start, BYTE_ORDER_MARK))
		start += strlen(BYTE_ORDER_MARK);
	return (struct wf_line){ start, end - start, number };
}

static char line_end_of(struct wf_cursor head)
{
	size_t size = wf_cursor_left(&head);

	return !memchr(head.at, '\n', size) && memchr(head.at, '\r', size) ? '\r' : '\n';
}

static struct wf_error *too_long(uint64_t number)
{
	return wf_fail(WF_ERR_LIMIT, "line %" PRIu64 " is longer than %u MiB, which is the limit",
		       number, WF_MAX_LINE >> 20);
}

/* Whether `word` is the whole last word of some line of `text`. */
static bool ends_a_line_in(struct wf_cursor text, const char *word, size_t length)
{
	for (const uint8_t *at; (at = memmem(text.at, wf_cursor_left(&text), word, length));) {
		bool starts_word = at > text.at && (at[-1] == ' ' || at[-1] == '\t');

		for (text.at = at + length; wf_cursor_starts_with(text, " ");)
			text.at++;
		if (starts_word &&
		    (wf_cursor_starts_with(text, "\n") || wf_cursor_starts_with(text, "\r")))
			return true;
	}
	return false;
}

/* Whether a last line without a line end is complete: it ends as other lines of the head do. */
static bool looks_whole(const struct wf_line *line, struct wf_cursor head)
{
	const char *end = line->text + line->length, *word = end;

	while (word > line->text && word[-1] != ' ' && word[-1] != '\t')
		word--;
	if (word == end || strstr(word, "=>"))
		return false;
	return strchr(")]>", end[-1]) || wf_line_is_chatter(line->text) ||
	       ends_a_line_in(head, word, end - word);
}

struct wf_error *wf_lines_read(struct wf_source *source,
			       struct wf_error *(*take)(void *context, struct wf_line *line),
			       void *context)
{
	return wf_lines_read_trace(source, take, context, NULL);
}

struct wf_error *wf_lines_read_trace(struct wf_source *source,
				     struct wf_error *(*take)(void *context, struct wf_line *line),
				     void *context, struct wf_notes *warnings)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer buffer = { 0 };
	char line_end = line_end_of(wf_source_head(source));
	uint64_t number = 0;

	for (size_t got = 1; got;) {
		if (buffer.count > WF_MAX_LINE)
			return too_long(number + 1);
		if (!wf_vec_reserve(&buffer, buffer.count + READ_SIZE + 1))
			return wf_memory_check();
		WF_TRY(wf_source_read(source, buffer.items + buffer.count, READ_SIZE, &got));

		char *start = (char *)buffer.items, *end = start + buffer.count + got;

		if (!got && buffer.count)
			*end++ = line_end;
		for (char *stop; (stop = memchr(start, line_end, end - start)); start = stop + 1) {
			struct wf_line line = trimmed(start, stop, ++number);

			if (!got && warnings && !looks_whole(&line, wf_source_head(source)))
				wf_notes_add(warnings,
					     "it ends inside line %" PRIu64
					     ", so it seems to be cut short; "
					     "its last record may be wrong",
					     number);
			WF_TRY(line.length > WF_MAX_LINE ? too_long(number) : take(context, &line));
		}
		buffer.count = end - start;
		memmove(buffer.items, start, buffer.count);
	}
	return wf_memory_check();
}

bool wf_lines_any(struct wf_cursor head, bool (*test)(char *text))
{
	size_t size = wf_cursor_left(&head);
	WF_SCOPED(wf_drop_memory) char *copy = wf_alloc(size + 1, 1);
	char line_end = line_end_of(head);

	if (!copy)
		return false;
	memcpy(copy, head.at, size);
	copy[size] = line_end;
	for (char *start = copy, *stop; (stop = memchr(start, line_end, copy + size + 1 - start));
	     start = stop + 1)
		if (test(trimmed(start, stop, 0).text))
			return true;
	return false;
}

bool wf_line_is_chatter(const char *text)
{
	if (*text == '#' || wf_starts_with(text, "//") || wf_starts_with(text, "PS "))
		return true;

	/*
	 * A prompt looks like "$ ", "user@host:~$ ", "[root@host dir]# ", "/ # " or "C:\> ". The
	 * search stops at a ';', which ends the first frame of a folded stack.
	 */
	for (const char *at = text; *at && *at != ';'; at++) {
		if (!strchr("$#%>", *at) || at[1] != ' ')
			continue;

		size_t length = at - text;

		return !length || memchr(text, '@', length) || memchr(text, '~', length) ||
		       memchr(text, '\\', length) ||
		       (*at != '>' && (at[-1] == ' ' || !memchr(text, ' ', length)));
	}
	return false;
}

void wf_bad_line(struct wf_bad_lines *bad, const struct wf_line *line)
{
	if (!bad->count++)
		bad->first = line->number;
}

void wf_bad_lines_report(const struct wf_bad_lines *bad, struct wf_notes *warnings)
{
	if (bad->count == 1)
		wf_notes_add(warnings, "1 line was not understood and is left out: line %" PRIu64,
			     bad->first);
	else if (bad->count)
		wf_notes_add(
			warnings,
			"%s lines were not understood and are left out; the first is line %" PRIu64,
			wf_count_text(bad->count).text, bad->first);
}
