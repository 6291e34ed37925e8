#include <ctype.h>

#include "perf_lines.h"

#define DIGITS "0123456789"
/* Of 'perf script -F +misc': the mode, and traits of the record. */
#define MISC_LETTERS "KUHGgMESp"
#define PERIOD_WIDTH 10

char *perf_skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

static bool consists_of(const char *word, size_t length, const char *bytes)
{
	return length && strspn(word, bytes) >= length;
}

/* Reads as much of "PID/TID [CPU]" as stands before `end`, and returns its start. */
static char *parse_ids(char *line, char *end, struct header *header)
{
	size_t length;
	char *word = word_before(line, end, &length);

	header->event.cpu = header->pid = 0;
	header->has_cpu = length > 2 && *word == '[' && word[length - 1] == ']' &&
			  word_as_id(word + 1, length - 2, &header->event.cpu);
	if (header->has_cpu)
		word = word_before(line, end = word, &length);
	if (header->event.cpu < 0)
		header->event.cpu = header->has_cpu = 0;

	const char *slash = memchr(word, '/', length), *tid = slash ? slash + 1 : word;

	header->has_tid = word_as_id(tid, word + length - tid, &header->event.tid) &&
			  (!slash || word_as_id(word, slash - word, &header->pid));
	return header->has_tid ? word : end;
}

/* The start of "2024-03-09 14:07:31.200000", if that comes before `end`. */
static char *skip_time_of_day(char *line, char *end)
{
	size_t length;
	char *clock = word_before(line, end, &length);

	if (!memchr(clock, ':', length) || !consists_of(clock, length, DIGITS ":."))
		return end;

	char *date = word_before(line, clock, &length);

	return length == strlen("2024-03-09") && consists_of(date, length, DIGITS "-") ? date : end;
}

/* Reads the columns from the name up to `end`. */
static void parse_thread(char *line, char *end, struct header *header)
{
	size_t length;

	end = skip_time_of_day(line, end);

	char *misc = word_before(line, end, &length);
	char *ids = consists_of(misc, length, MISC_LETTERS) ? parse_ids(line, misc, header) : misc;

	if (ids == misc)
		ids = parse_ids(line, end, header);
	header->name = perf_skip_blanks(line);
	ids = word_before(header->name, WF_MAX(ids, perf_skip_blanks(line)), &length);
	header->name_length = ids + length - header->name;
}

static bool is_event_name(const char *word)
{
	return isalpha((uint8_t)*word) && word[strcspn(word, " \t") - 1] == ':';
}

static bool parse_timed_header(char *line, char *time, struct header *header)
{
	header->rest = match_time(time, &header->event.time);
	if (!header->rest)
		return false;
	parse_thread(line, time, header);
	header->rest = perf_skip_blanks(header->rest);

	size_t digits = strspn(header->rest, DIGITS);

	if (digits && (isblank((uint8_t)header->rest[digits]) || !header->rest[digits])) {
		header->period = strtoull(header->rest, NULL, 10);
		header->rest = perf_skip_blanks(header->rest + digits);
	}
	return header->has_tid || (header->name_length && is_event_name(header->rest));
}

/* Without a time between them, a period differs from a tid only in the width of its column. */
static bool parse_before_event(char *line, char *event, struct header *header)
{
	size_t length, before_length;
	char *number = word_before(line, event, &length);
	char *before = word_before(line, number, &before_length);
	bool is_period = before_length && consists_of(number, length, DIGITS) &&
			 (number + length - (before + before_length) > PERIOD_WIDTH ||
			  (*before == '[' && before[before_length - 1] == ']' && before > line));

	header->period = is_period ? strtoull(number, NULL, 10) : 0;
	header->rest = event;
	parse_thread(line, is_period ? number : event, header);
	return header->has_tid || is_period;
}

static bool parse_untimed_header(char *line, char *event, struct header *header)
{
	return is_event_name(event) && parse_before_event(line, event, header);
}

bool perf_parse_header(char *line, struct header *header)
{
	for (int timed = 1; timed >= 0; timed--) {
		for (char *at = line; *at && at[1]; at++) {
			if (!isblank((uint8_t)*at) || isblank((uint8_t)at[1]))
				continue;
			*header = (struct header){ .event.context = WF_CONTEXT_UNKNOWN,
						   .has_time = timed };
			if ((timed ? parse_timed_header : parse_untimed_header)(line, at + 1,
										header))
				return true;
		}
	}
	return false;
}

bool perf_parse_bare_header(char *line, struct header *header)
{
	*header = (struct header){ .event.context = WF_CONTEXT_UNKNOWN, .is_bare = true };
	return parse_before_event(line, line + strlen(line), header) && header->name_length;
}

/* "FILE:LINE" or "MODULE[ADDRESS]", perhaps with " (inlined)". */
bool perf_is_source_line(const char *text)
{
	size_t length =
		strlen(text) - (wf_ends_with(text, " (inlined)") ? strlen(" (inlined)") : 0);
	const char *colon = memrchr(text, ':', length), *bracket = memrchr(text, '[', length);

	if (bracket && text[length - 1] == ']')
		return consists_of(bracket + 1, text + length - bracket - 2, DIGITS "abcdef");
	return colon && consists_of(colon + 1, text + length - colon - 1, DIGITS "?");
}

const char *perf_module_bracket(const char *text, const char *end)
{
	int depth = 0;

	if (end == text || end[-1] != ')')
		return NULL;
	while (end-- > text) {
		depth += (*end == ')') - (*end == '(');
		if (depth <= 0)
			return *end == '(' && end > text && end[-1] == ' ' ? end : NULL;
	}
	return NULL;
}

static enum side side_of(uint64_t address, const char *module, size_t length)
{
	const char *kernel_marks[] = { "kernel.kallsyms", "vmlinux", ".ko" };

	if (length == strlen("inlined") && wf_starts_with(module, "inlined"))
		return SIDE_INLINED;
	for (size_t i = 0; i < WF_COUNT(kernel_marks); i++)
		if (memmem(module, length, kernel_marks[i], strlen(kernel_marks[i])))
			return SIDE_KERNEL;
	/* A module's frames name it in brackets. Garbage in a user stack can have any address. */
	return address >> 48 == 0xffff && !wf_starts_with(module, "[unknown]") &&
			       !wf_starts_with(module, "[vsyscall]")
		       ? SIDE_KERNEL
		       : SIDE_USER;
}

static wf_name module_name(struct wf_trace *trace, const char *module, size_t length)
{
	const char *slash = memrchr(module, '/', length);

	if (slash)
		return wf_trace_name_bytes(trace, slash + 1, module + length - slash - 1);
	if (*module == '[')
		return wf_trace_name_bytes(trace, module + 1,
					   WF_MIN(length - 1, strcspn(module + 1, "]")));
	return wf_trace_name_bytes(trace, module, length);
}

struct frame perf_parse_frame(struct wf_trace *trace, const char *text)
{
	const char *end = text + strlen(text), *bracket = perf_module_bracket(text, end);
	const char *symbol = text + strcspn(text, " \t"), *module = bracket ? bracket + 1 : end;
	size_t module_length = bracket ? (size_t)(end - module - 1) : 0;
	char *digits_end;
	struct wf_location location = { .address = strtoull(text, &digits_end, 16) };
	enum side side = side_of(location.address, module, module_length);

	if (!bracket && (digits_end != symbol || strstr(symbol, " (")))
		return (struct frame){ 0 };
	symbol += strspn(symbol, " \t");
	for (end = bracket ? bracket : end; end > symbol && end[-1] == ' ';)
		end--;
	if (end > symbol && !wf_starts_with(symbol, "[unknown]"))
		location.function =
			wf_trace_name_bytes(trace, symbol, without_offset(symbol, end - symbol));
	if (side != SIDE_INLINED)
		location.module = module_name(trace, module, module_length);
	return (struct frame){ wf_trace_location(trace, &location), side };
}
