#include <ctype.h>

#include <wakeflame/text.h>

#include "ftrace.h"

#define LONGEST_NAME 15
#define SHORTEST_FLAGS 4
#define SHORTEST_BARE_ADDRESS 8
/* In the latency format, one of these says how long it is until the next record. */
#define DELAY_MARKS " +!#*@$"

/*
 * Kernels differ in the number of columns, but only one column can have these letters. Converters
 * print dots where they have no flags; a real waking has at least its interrupts off.
 */
static uint8_t context_of(const char *flags, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (flags[i] == 'z' || flags[i] == 'Z')
			return WF_CONTEXT_NMI;
		if (flags[i] == 'h' || flags[i] == 'H')
			return WF_CONTEXT_HARDIRQ;
		if (flags[i] == 's')
			return WF_CONTEXT_SOFTIRQ;
	}
	return *flags == '.' ? WF_CONTEXT_UNKNOWN : WF_CONTEXT_TASK;
}

/* Reads "[CPU] FLAGS", "[CPU]" or the latency form's "CPUFLAGS" before `end`; returns its start. */
static char *parse_cpu(char *line, char *end, struct wf_event *event)
{
	size_t length;
	char *word = word_before(line, end, &length);
	size_t digits = strspn(word, "0123456789");

	event->context = WF_CONTEXT_UNKNOWN;
	if (*word != '[') {
		if (length < digits + SHORTEST_FLAGS || memchr(word, ':', length))
			return NULL;
		event->context = context_of(word + digits, length - digits);
		if (digits)
			return word_as_id(word, digits, &event->cpu) ? word : NULL;
		word = word_before(line, word, &length);
	}
	return length > 2 && *word == '[' && word[length - 1] == ']' &&
			       word_as_id(word + 1, length - 2, &event->cpu)
		       ? word
		       : NULL;
}

static bool parse_thread(char *line, char *end, struct ftrace_header *header)
{
	size_t length;
	char *word = word_before(line, end, &length);

	header->pid = 0;
	if (length && word[length - 1] == ')') {
		char *open = memrchr(line, '(', word + length - line);

		if (!open)
			return false;
		header->pid = (int32_t)strtol(open + 1, NULL, 10);
		word = word_before(line, open, &length);
	}

	const char *dash = memrchr(word, '-', length);

	if (!dash || !word_as_id(dash + 1, word + length - dash - 1, &header->event.tid))
		return false;
	header->name = line + strspn(line, " \t");

	/* trace-cmd puts an instance's name first. */
	const char *colon = dash - header->name > LONGEST_NAME ? strstr(header->name, ": ") : NULL;

	if (colon && colon < dash)
		header->name = colon + 1 + strspn(colon + 1, " ");
	header->name_length = dash - header->name;
	return true;
}

/* "12.345678:", the latency format's "4200us+:", or a clock's bare "132240000:". */
static char *parse_time(char *text, struct ftrace_header *header)
{
	char *rest = match_time(text, &header->event.time);
	const char *end = text;

	header->is_bare_count = false;
	if (rest)
		return rest;
	if (!wf_scan_decimal(&end, 1, &header->event.time))
		return NULL;
	if (wf_starts_with(end, "us") && end[2] && strchr(DELAY_MARKS, end[2]) && end[3] == ':') {
		header->event.time *= WF_US;
		return text + (end - text) + strlen("us :");
	}
	header->is_bare_count = true;
	return wf_starts_with(end, ": ") ? text + (end - text) + 1 : NULL;
}

/* The name may look like any of the rest, so the line is read backward from its time. */
bool ftrace_parse_header(char *line, struct ftrace_header *header)
{
	for (char *space = line; (space = strpbrk(space, " \t")); space++) {
		if (!isdigit((uint8_t)space[1]))
			continue;
		header->event = (struct wf_event){ 0 };
		header->rest = parse_time(space + 1, header);

		char *cpu = header->rest ? parse_cpu(line, space, &header->event) : NULL;

		if (cpu && header->event.cpu >= 0 && parse_thread(line, cpu, header)) {
			struct match since_last; /* of trace-cmd report --ts-diff */

			header->rest += strspn(header->rest, " \t");
			if (match_at(header->rest, "(+%d)", &since_last))
				header->rest += since_last.end - header->rest +
						strspn(since_last.end, " \t");
			return true;
		}
	}
	return false;
}

/* Reads "function+0x1c/0x40 [module] (address)", "<address>", "/lib/libc.so[+0x1c]" and their
 * parts. */
struct wf_location ftrace_parse_frame(struct wf_trace *trace, const char *text)
{
	struct wf_location location = { 0 };
	size_t length = strcspn(text, " ");
	struct match match;
	bool is_number = match_at(text, "%x", &match) && match.end == text + length &&
			 (length >= SHORTEST_BARE_ADDRESS || *text == '0');

	if (is_number || match_first(text, "(%x)", &match) || match_first(text, "<%x>", &match))
		location.address = match.numbers[0];
	if (match_first(text, "[+%x]", &match)) {
		const char *file = memrchr(text, '/', match.start - text);

		file = file ? file + 1 : text;
		location.module = wf_trace_name_bytes(trace, file, match.start - file);
	} else if (!is_number && *text != '<' && *text != '(') {
		location.function = wf_trace_name_bytes(trace, text, without_offset(text, length));
		if (text[length] && text[length + 1] == '[')
			location.module = wf_trace_name_bytes(trace, text + length + 2,
							      strcspn(text + length + 2, "]"));
	}
	return location;
}
