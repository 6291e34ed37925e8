/* The text of tracefs's trace and trace_pipe, and of trace-cmd report. */
#include <wakeflame/text.h>

#include "ftrace.h"
#include "libtrace/ftrace/tracepoints.h"

struct parser {
	struct collector collector;
	const struct line_filter *filter;
	const char *chosen; /* the tracepoint that --event names, or NULL */
	struct wf_bad_lines bad_lines;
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

static void add_frame(struct parser *parser, const char *text)
{
	struct wf_trace *trace = parser->collector.trace;

	text += strspn(text, " ");
	if (wf_starts_with(text, "[FTRACE TRAMPOLINE]"))
		return;

	struct wf_location location = ftrace_parse_frame(trace, text);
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
		frames_to_stack(&parser->frames, parser->collector.trace, 0, parser->frames.count);
	parser->reading = NO_STACK;
	return collector_stack(&parser->collector, record);
}

static bool begin_stack(struct parser *parser, const struct ftrace_header *header)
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

static void describe_thread(struct collector *collector, const struct ftrace_header *header)
{
	bool is_nameless =
		header->name_length == strlen("<...>") && wf_starts_with(header->name, "<...>");

	collector_describe(collector, header->event.tid, header->name,
			   is_nameless ? 0 : header->name_length, header->pid);
}

/* tracefs prints sys_enter_fsync as "sys_fsync(fd: 5)", and sys_exit_fsync as "sys_fsync -> 0". */
static bool is_chosen(const char *name, const char *fields, const char *chosen)
{
	const char *side = wf_starts_with(fields, "-> ") ? "sys_exit_" : "sys_enter_";
	const char *call = strstr(chosen, side);

	return wf_is_same_tracepoint(name, chosen) ||
	       (call && wf_starts_with(name, "sys_") &&
		strcmp(name + strlen("sys_"), call + strlen(side)) == 0);
}

static struct wf_error *take_record(struct parser *parser, struct ftrace_header *header,
				    const struct wf_line *line)
{
	struct collector *collector = &parser->collector;
	char *name = header->rest, *fields = name + strcspn(name, ": (");

	if (header->event.cpu >= WF_MAX_CPUS)
		return wf_too_many_cpus();
	if (header->is_bare_count)
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"its timestamps are bare counts of a clock such as x86-tsc, whose rate "
			"it does not give; record after 'echo mono > trace_clock', or with "
			"'trace-cmd record -C mono'");
	if (begin_stack(parser, header))
		return NULL;
	if (*fields)
		*fields++ = '\0';
	else
		name = "";
	fields += strspn(fields, " \t");
	if (!*name || !(parse_named_values(collector->trace, name, fields, &header->event) ||
			parse_tracepoint(collector->trace, name, fields, &header->event))) {
		wf_bad_line(&parser->bad_lines, line);
		return NULL;
	}
	if (parser->chosen && is_chosen(name, fields, parser->chosen))
		header->event.flags |= WF_FLAG_CHOSEN;
	describe_thread(collector, header);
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

	if (parser->filter && !parser->filter->keeps(parser->filter->state, line))
		return NULL;

	const char *text = line->text + strspn(line->text, " \t");
	struct ftrace_header header;

	if (!*text)
		return NULL;
	/* A thread may be called "=> x", but no frame has a time. */
	bool is_frame = wf_starts_with(text, "=>") && !strchr(text, ':');

	if (is_frame && parser->reading != NO_STACK) {
		add_frame(parser, text + strlen("=>"));
		return check_depth(parser->frames.count);
	}
	WF_TRY(end_stack(parser));
	if (ftrace_parse_header(line->text, &header))
		return take_record(parser, &header, line);
	if (!take_notice(parser, text))
		note_stray_line(&parser->bad_lines, &parser->collector, line);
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
	frames_free(&parser->frames);
}

struct wf_error *ftrace_read_text(struct wf_source *source, const struct line_filter *filter,
				  const struct wf_input_options *options, struct wf_trace *trace,
				  const struct wf_event_sink *sink)
{
	WF_SCOPED(free_parser)
	struct parser parser = { .collector = { .trace = trace, .stacks_follow = true },
				 .filter = filter,
				 .chosen = options->event };

	if (parser.chosen)
		wf_trace_set_fact(trace, "sampled_event", parser.chosen);
	WF_TRY(wf_lines_read_trace(source, take_line, &parser, &trace->warnings));
	WF_TRY(end_stack(&parser));
	wf_bad_lines_report(&parser.bad_lines, &trace->warnings);
	if (parser.written > parser.promised)
		WF_TRY(collector_loss(&parser.collector, parser.written - parser.promised));
	if (parser.collector.records && parser.collector.records < parser.promised)
		wf_trace_damaged(trace,
				 wf_fail(WF_ERR_DAMAGED,
					 "its heading promises %s records, but it has %s",
					 wf_count_text(parser.promised).text,
					 wf_count_text(parser.collector.records).text),
				 "it was cut or filtered");
	return collector_send(&parser.collector, sink);
}

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	return ftrace_read_text(source, NULL, options, trace, sink);
}

static bool is_ftrace_line(char *text)
{
	struct ftrace_header header;

	/* perf shows a dying thread as ":-1 -1", which reads like a name and a tid. */
	return wf_starts_with(text, "# tracer: ") ||
	       (ftrace_parse_header(text, &header) && !wf_starts_with(header.name, ":-1 "));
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
