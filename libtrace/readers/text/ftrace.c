/* The text of tracefs's trace and trace_pipe, and of trace-cmd report. */
#include <ctype.h>

#include <wakeflame/text.h>

#include "text.h"

#define LONGEST_NAME 15
#define SHORTEST_FLAGS 4
#define SHORTEST_BARE_ADDRESS 8

/* "NAME-TID (TGID) [CPU] FLAGS TIME: ", where TGID and FLAGS are optional. */
struct header {
	const char *name;
	size_t name_length;
	int32_t pid;
	struct wf_event event;
	char *rest;
};

struct parser {
	struct collector collector;
	struct wf_event stack_record;
	enum {
		NO_STACK,
		KERNEL_STACK,
		USER_STACK
	} reading;
	bool stack_ended;
	struct frames frames;
	unsigned int files;	    /* that trace-cmd has reported together */
	uint64_t promised, written; /* records, by the file's heading */
};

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

static bool parse_thread(char *line, char *end, struct header *header)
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

/* The name may look like any of the rest, so the line is read backward from its time. */
static bool parse_header(char *line, struct header *header)
{
	for (char *space = line; (space = strpbrk(space, " \t")); space++) {
		if (!isdigit((uint8_t)space[1]))
			continue;
		header->event = (struct wf_event){ 0 };
		header->rest = match_time(space + 1, &header->event.time);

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
static struct wf_location parse_frame(struct wf_trace *trace, const char *text)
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

static void add_frame(struct parser *parser, const char *text)
{
	struct wf_trace *trace = parser->collector.trace;

	text += strspn(text, " ");
	if (wf_starts_with(text, "[FTRACE TRAMPOLINE]"))
		return;

	struct wf_location location = parse_frame(trace, text);
	bool is_empty = !location.function && !location.module &&
			(!location.address || location.address == UINT64_MAX);

	parser->stack_ended |= is_empty || strcmp(text, "??") == 0;
	if (!parser->stack_ended)
		wf_vec_push(&parser->frames, wf_trace_location(trace, &location));
}

static struct wf_error *end_stack(struct parser *parser)
{
	struct wf_event *record = &parser->stack_record;

	if (parser->reading == NO_STACK)
		return NULL;
	*(parser->reading == USER_STACK ? &record->user_stack : &record->stack) =
		frames_to_stack(&parser->collector, parser->frames.items, parser->frames.count);
	parser->reading = NO_STACK;
	return collector_stack(&parser->collector, record);
}

static bool begin_stack(struct parser *parser, const struct header *header)
{
	const char *rest = header->rest, *first_frame = strstr(rest, "=> ");

	if (wf_starts_with(rest, "<stack trace") || wf_starts_with(rest, "kernel_stack:"))
		parser->reading = KERNEL_STACK;
	else if (wf_starts_with(rest, "<user stack trace") || wf_starts_with(rest, "user_stack:"))
		parser->reading = USER_STACK;
	else
		return false;
	parser->stack_record = header->event;
	parser->frames.count = 0;
	parser->stack_ended = false;
	if (first_frame && parser->reading == KERNEL_STACK)
		wf_notes_add(
			&parser->collector.trace->warnings,
			"trace-cmd ran without its plugins and printed only 8 frames of each "
			"stack, so "
			"lines are cut and interrupts may be missed; use the trace.dat itself");
	if (first_frame)
		add_frame(parser, first_frame + strlen("=> "));
	return true;
}

static struct wf_error *take_record(struct parser *parser, struct header *header,
				    const struct wf_line *line)
{
	struct collector *collector = &parser->collector;
	char *name = header->rest, *fields = name + strcspn(name, ": (");

	if (header->event.cpu >= WF_MAX_CPUS)
		return wf_too_many_cpus();
	if (begin_stack(parser, header))
		return NULL;
	if (*fields)
		*fields++ = '\0';
	else
		name = "";
	if (!*name || !parse_tracepoint(collector->trace, name, fields + strspn(fields, " \t"),
					&header->event)) {
		wf_bad_line(&collector->bad_lines, line);
		return NULL;
	}
	collector_hint(collector, &header->event, header->name, header->name_length, header->pid);
	return collector_event(collector, &header->event);
}

static bool take_notice(struct parser *parser, const char *text)
{
	struct collector *collector = &parser->collector;
	struct match match;

	if (match_first(text, "CPU:%d [LOST %d EVENTS]", &match) ||
	    match_first(text, "CPU:%d [%d EVENTS DROPPED]", &match)) {
		collector_gap(collector, (int32_t)match.numbers[0], match.numbers[1]);
	} else if (match_first(text, "CPU:%d [LOST EVENTS]", &match) ||
		   match_first(text, "CPU:%d [EVENTS DROPPED]", &match) ||
		   match_at(text, "##### CPU %d buffer started", &match)) {
		collector_gap(collector, (int32_t)match.numbers[0], 0);
	} else if (match_at(text, "# entries-in-buffer/entries-written: %d/%d", &match)) {
		parser->promised = match.numbers[0];
		parser->written = match.numbers[1];
		if (match_first(text, "#P:%d", &match))
			wf_trace_set_number(collector->trace, "cpus", match.numbers[0]);
	} else if (match_at(text, "cpus=%d", &match)) {
		wf_trace_set_number(collector->trace, "cpus", match.numbers[0]);
	} else if (match_first(text, ": cpus=%d", &match) && !*match.end) {
		parser->files++;
	} else {
		return false;
	}
	return true;
}

static struct wf_error *take_line(void *context, struct wf_line *line)
{
	struct parser *parser = context;
	const char *text = line->text + strspn(line->text, " \t");
	struct header header;

	if (!*text)
		return NULL;
	/* A thread may be called "=> x", but no frame has a time. */
	bool is_frame = wf_starts_with(text, "=>") && !strchr(text, ':');

	if (is_frame && parser->reading != NO_STACK) {
		add_frame(parser, text + strlen("=>"));
		return check_depth(parser->frames.count);
	}
	WF_TRY(end_stack(parser));
	if (parse_header(line->text, &header))
		return take_record(parser, &header, line);
	if (!take_notice(parser, text))
		collector_bad_line(&parser->collector, line);
	if (parser->files > 1)
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"it is a report of several trace files, as of a host and its guest, whose "
			"CPUs and threads would be mixed up; use each trace.dat by itself");
	return NULL;
}

static void free_parser(struct parser *parser)
{
	collector_free(&parser->collector);
	wf_vec_free(&parser->frames);
}

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	WF_SCOPED(free_parser) struct parser parser = { .collector.trace = trace };

	WF_TRY(wf_lines_read_trace(source, take_line, &parser, &trace->warnings));
	WF_TRY(end_stack(&parser));
	if (parser.written > parser.promised)
		collector_loss(&parser.collector, parser.written - parser.promised);
	if (parser.collector.records && parser.collector.records < parser.promised)
		wf_trace_damaged(trace,
				 wf_fail(WF_ERR_DAMAGED,
					 "its heading promises %s records, but it has %s",
					 wf_count_text(parser.promised).text,
					 wf_count_text(parser.collector.records).text),
				 "it was cut or filtered");
	return collector_send(&parser.collector, sink);
}

static bool is_ftrace_line(char *text)
{
	struct header header;

	/* perf shows a dying thread as ":-1 -1", which reads like a name and a tid. */
	return wf_starts_with(text, "# tracer: ") ||
	       (parse_header(text, &header) && !wf_starts_with(header.name, ":-1 "));
}

static bool recognises(struct wf_cursor head)
{
	return wf_lines_any(head, is_ftrace_line);
}

const struct wf_input wf_input_ftrace = {
	.name = "ftrace",
	.summary = "the text of trace, trace_pipe and trace-cmd report",
	.recognises = recognises,
	.read_events = read_events,
};
