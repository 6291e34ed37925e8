/* Folded stacks: "frame;frame;frame VALUE", or "... BASE VALUE" for a difference. */
#include <ctype.h>
#include <inttypes.h>

#include <wakeflame/lines.h>
#include <wakeflame/plugin.h>
#include <wakeflame/text.h>

#define MAX_DECIMALS 9
#define LEAST_FRAMES_OF_CUT_LINE 16
#define MAX_NUMBER_LENGTH 40
#define LARGEST_WITH_EXPONENT 1e25L

struct stack_line {
	char *text; /* the stack, and after its NUL the value */
	uint64_t number;
};

/* All lines are kept, since only all of them tell how many counts and decimals each has. */
struct parser {
	WF_VEC(struct stack_line) lines;
	struct wf_bad_lines bad_lines;
	bool some_have_one_count;
	bool some_run; /* a line shows no wait, so this is no off-CPU profile */
	WF_VEC(uint32_t) frames;
};

/* The number that ends the text, if a blank and more text come before it. */
static char *last_number(char *text)
{
	char *end = text + strlen(text), *start = end;
	int digits = 0, points = 0;

	for (; start > text && (isdigit((uint8_t)start[-1]) || start[-1] == '.'); start--)
		*(start[-1] == '.' ? &points : &digits) += 1;
	return digits && points < 2 && start > text + 1 && isblank((uint8_t)start[-1]) ? start
										       : NULL;
}

static void cut_before(const char *text, char *number)
{
	while (number > text && isblank((uint8_t)number[-1]))
		*--number = '\0';
}

static unsigned int decimals_of(const char *number)
{
	const char *point = strchr(number, '.');
	size_t count = point ? strlen(point + 1) : 0;

	while (count && point[count] == '0')
		count--;
	return (unsigned int)WF_MIN(count, MAX_DECIMALS);
}

/* A thread may be called "#1" or "100% busy". A shell's ';' has a space after it. */
static bool is_chatter(const char *text)
{
	const char *semicolon = strchr(text, ';');

	return wf_line_is_chatter(text) &&
	       (!semicolon || semicolon[1] == ' ' || wf_starts_with(text, "# "));
}

/* The start of a number such as 1.5e+06, as awk and R print them, that ends at `end`; or NULL. */
static char *number_with_exponent(const char *text, char *end)
{
	char *start = end, *parsed;

	while (start > text && strchr("0123456789.eE+-", start[-1]))
		start--;
	if (start <= text + 1 || !isblank((uint8_t)start[-1]) || !isdigit((uint8_t)*start) ||
	    strcspn(start, "eE") >= (size_t)(end - start))
		return NULL;
	return strtold(start, &parsed) < LARGEST_WITH_EXPONENT && parsed == end ? start : NULL;
}

/* A copy of the line whose counts are plain decimals. */
static char *without_exponents(const char *text)
{
	char *line = wf_strdup(text);
	size_t after = 0; /* the length of what follows the count */

	for (int count = 0; line && count < WF_COLUMNS; count++) {
		char *end = line + strlen(line) - after, *start = number_with_exponent(line, end);

		if (start) {
			char *plain = wf_format("%.*s%.*Lf%s", (int)(start - line), line,
						MAX_DECIMALS, strtold(start, NULL), end);

			free(line);
			if (!(line = plain))
				break;
			end = line + strlen(line) - after;
		}
		while (end > line && !isblank((uint8_t)end[-1]))
			end--;
		while (end > line && isblank((uint8_t)end[-1]))
			end--;
		after = strlen(end);
	}
	return line;
}

static char *last_count(char *text)
{
	return last_number(text) ?: number_with_exponent(text, text + strlen(text));
}

static bool is_stack_line(char *text)
{
	return !is_chatter(text) && last_count(text);
}

static struct wf_error *take_line(void *context, struct wf_line *line)
{
	struct parser *parser = context;
	char *text = line->text + strspn(line->text, " \t");

	if (!*text || is_chatter(text))
		return NULL;
	if (!last_count(text) || strlen(line->text) < line->length) {
		/* Prose before the first stack is a tool's banner. */
		if (parser->lines.count || strchr(text, ';'))
			wf_bad_line(&parser->bad_lines, line);
		return NULL;
	}

	struct stack_line kept = { without_exponents(text), line->number };

	if (!kept.text || !wf_vec_push(&parser->lines, kept)) {
		free(kept.text);
		return wf_memory_check();
	}
	cut_before(text, last_count(text));
	parser->some_have_one_count |= !last_count(text);
	parser->some_run |= !strstr(text, "schedule") && !strstr(text, ";--");
	return NULL;
}

static unsigned int most_decimals(const struct parser *parser, int counts)
{
	unsigned int most = 0;

	wf_vec_for_each(line, &parser->lines) {
		char tail[2 * MAX_NUMBER_LENGTH + 1];
		size_t length = strlen(line->text);

		snprintf(tail, sizeof(tail), "%s",
			 line->text + length - WF_MIN(length, sizeof(tail) - 1));
		for (int i = 0; i < counts && last_number(tail); i++) {
			most = WF_MAX(most, decimals_of(last_number(tail)));
			cut_before(tail, last_number(tail));
		}
	}
	return most;
}

static enum wf_frame_kind kind_of(const char *name, bool first)
{
	if (strcmp(name, "--") == 0)
		return WF_FRAME_HOP;
	if (wf_starts_with(name, "[irq") || wf_starts_with(name, "[softirq "))
		return WF_FRAME_INTERRUPT;
	return first ? WF_FRAME_THREAD : WF_FRAME_KERNEL;
}

static enum wf_activity activity_of(const char *name, enum wf_activity around)
{
	if (strcmp(name, "[running]") == 0)
		return WF_ACTIVITY_RUNNING;
	if (strcmp(name, "[runqueue]") == 0 || strcmp(name, "[runnable]") == 0)
		return WF_ACTIVITY_RUNNABLE;
	return wf_ends_with(name, "_[w]") ? WF_ACTIVITY_WAKING : around;
}

static void split_frames(struct parser *parser, struct wf_profile *profile, char *stack)
{
	enum wf_activity activity = parser->some_run ? WF_ACTIVITY_RUNNING : WF_ACTIVITY_BLOCKED;

	parser->frames.count = 0;
	for (char *name; (name = strsep(&stack, ";"));) {
		enum wf_frame_kind kind = kind_of(name, !parser->frames.count);

		/* bcc writes "--" and empty names for a wait that had no waker. */
		if (!*name || (kind == WF_FRAME_HOP && (!stack || !stack[strspn(stack, ";")])))
			continue;
		if (kind == WF_FRAME_HOP)
			activity = WF_ACTIVITY_WAKING;
		wf_vec_push(&parser->frames,
			    wf_profile_frame(profile, name, kind, activity_of(name, activity)));
	}
}

static struct wf_error *add_line(struct parser *parser, struct wf_profile *profile,
				 struct stack_line *line, int counts)
{
	uint64_t values[WF_COLUMNS] = { 0 };

	for (int column = 0; column < counts; column++) {
		char *number = last_number(line->text);
		const char *digits = number;

		if (!wf_scan_decimal(&digits, wf_profile_scale(profile), &values[column]))
			return wf_fail(WF_ERR_LIMIT, "the value on line %" PRIu64 " is too large",
				       line->number);
		cut_before(line->text, number);
	}
	split_frames(parser, profile, line->text);
	if (parser->frames.count > WF_MAX_LINE_DEPTH)
		return wf_too_deep(WF_MAX_LINE_DEPTH);
	if (!parser->frames.count)
		wf_vec_push(&parser->frames,
			    wf_profile_frame(profile, "", WF_FRAME_NOTE, WF_ACTIVITY_UNKNOWN));
	for (int column = 0; column < counts; column++)
		wf_profile_add(profile, parser->frames.items, parser->frames.count, column,
			       values[column]);
	return NULL;
}

static void free_parser(struct parser *parser)
{
	wf_vec_for_each(line, &parser->lines)
		free(line->text);
	wf_vec_free(&parser->lines);
	wf_vec_free(&parser->frames);
}

static struct wf_error *read_profile(struct wf_source *source,
				     const struct wf_input_options *options,
				     struct wf_profile *profile)
{
	WF_SCOPED(free_parser) struct parser parser = { 0 };

	WF_TRY(wf_lines_read(source, take_line, &parser));
	wf_bad_lines_report(&parser.bad_lines, &profile->warnings);

	/* One line with one count shows that the others end in a frame such as "thread 123". */
	int counts = parser.some_have_one_count ? 1 : WF_COLUMNS;

	profile->compared = counts == WF_COLUMNS;
	profile->decimals = most_decimals(&parser, counts);
	wf_vec_for_each(line, &parser.lines)
		WF_TRY(add_line(&parser, profile, line, counts));
	return wf_memory_check();
}

static bool is_deep_stack_line(char *text)
{
	return is_stack_line(text) && strchr(text, ';');
}

static bool is_other_line(char *text)
{
	return *text && !is_chatter(text) && !is_stack_line(text);
}

/*
 * Drops the incomplete line at the end of a full head. Returns true if the whole head is one line
 * with many frames: a deep stack whose count lies beyond it.
 */
static bool drop_cut_line(struct wf_cursor *head)
{
	size_t size = wf_cursor_left(head), frames = 0;
	const uint8_t *last = memrchr(head->at, '\n', size);

	if (size < WF_SOURCE_HEAD)
		return false;
	if (last)
		*head = wf_cursor_over(head->at, last - head->at);
	for (size_t i = 0; !last && i < size; i++)
		frames += head->at[i] == ';';
	return frames >= LEAST_FRAMES_OF_CUT_LINE;
}

/*
 * Any text can have lines that end in a number. So one of them must have several frames, or there
 * must be no other kind of line.
 */
static bool recognises(struct wf_cursor head)
{
	if (memchr(head.at, '\0', wf_cursor_left(&head)))
		return false;
	return drop_cut_line(&head) || wf_lines_any(head, is_deep_stack_line) ||
	       (wf_lines_any(head, is_stack_line) && !wf_lines_any(head, is_other_line));
}

const struct wf_input wf_input_folded = {
	.name = "folded",
	.summary = "folded stacks, with one count or two; for render",
	.recognises = recognises,
	.read_profile = read_profile,
};
