/* The text of perf script. */
#include <wakeflame/kernel.h>

#include "libtrace/readers/perf/events.h"
#include "perf_lines.h"

/* Above the kernel's limit for thread ids. */
#define FIRST_MADE_UP_TID (1 << 23)
#define NAMELESS_EVENT "samples"

struct parser {
	struct perf_events events;
	struct wf_trace *trace;
	struct wf_bad_lines bad_lines;

	struct wf_event event;
	enum {
		NO_RECORD,
		IGNORED,
		SAMPLE,
		TRACEPOINT,
	} reading;
	unsigned int uses;
	uint64_t period;
	int32_t pid;
	uint64_t bare_line; /* the number of a header that is one only if frames follow; or 0 */

	struct frames frames;
	size_t kernel_frames, leading_inlined;
	struct frame own_frame; /* from the header; the stack if no call chain follows */
	struct wf_pool frame_lines;
	WF_VEC(struct frame) known_frames; /* by id in `frame_lines` */
};

static void add_frame(struct parser *parser, struct frame frame)
{
	if (frame.side == SIDE_INLINED && parser->leading_inlined == parser->frames.count)
		parser->leading_inlined++;
	wf_vec_push(&parser->frames, frame.location);
	if (frame.side == SIDE_KERNEL)
		parser->kernel_frames = parser->frames.count;
}

/* Nearly every frame line has been seen before. */
static bool take_frame(struct parser *parser, const char *text, size_t length)
{
	struct frame *frame = wf_vec_slot(&parser->known_frames,
					  wf_pool_intern(&parser->frame_lines, text, length));

	if (frame && !frame->location)
		*frame = perf_parse_frame(parser->trace, text);
	if (frame && frame->location)
		add_frame(parser, *frame);
	return frame && frame->location;
}

/* With debug information, perf shows what was inlined into the tracepoint's own call. */
static size_t inlined_tracing(const struct parser *parser)
{
	const struct wf_location_row *locations = parser->trace->locations.items;
	size_t count = parser->event.type == WF_EVENT_SAMPLE
			       ? 0
			       : WF_MIN(parser->leading_inlined, parser->kernel_frames);

	while (count && !(locations[parser->frames.items[count - 1] - 1].roles & WF_ROLE_TRACING))
		count--;
	return count;
}

static struct wf_error *end_record(struct parser *parser)
{
	struct wf_event *event = &parser->event;
	bool is_sample = parser->reading == SAMPLE, is_tracepoint = parser->reading == TRACEPOINT;

	parser->reading = NO_RECORD;
	if (!is_sample && !is_tracepoint)
		return NULL;
	if (parser->bare_line && !parser->frames.count) {
		note_stray_line(&parser->bad_lines, &parser->events.collector,
				&(struct wf_line){ .text = "", .number = parser->bare_line });
		return NULL;
	}
	if (parser->bare_line) {
		parser->uses = perf_use_of_counter(&parser->events, NAMELESS_EVENT);
		collector_describe(&parser->events.collector, event->tid, "", 0, parser->pid);
	}
	if (!parser->frames.count && parser->own_frame.location && is_sample)
		add_frame(parser, parser->own_frame);

	size_t first = inlined_tracing(parser), user = parser->kernel_frames;

	event->stack = frames_to_stack(&parser->frames, parser->trace, first, user - first);
	event->user_stack =
		frames_to_stack(&parser->frames, parser->trace, user, parser->frames.count - user);
	return is_sample
		       ? perf_add_sample(&parser->events, event, parser->period, parser->uses)
		       : perf_add_tracepoint(&parser->events, event, parser->period, parser->uses);
}

/* Without a call chain, the line ends in "ADDRESS FUNCTION (MODULE)". Cuts that off. */
static void cut_own_frame(struct parser *parser, char *fields, bool is_sample)
{
	size_t length;
	char *end = fields + strlen(fields), *start = fields;
	const char *bracket = perf_module_bracket(fields, end);

	if (!bracket)
		return;
	if (!is_sample) {
		start = word_before(
			fields, word_before(fields, fields + (bracket - fields), &length), &length);
		if (length < 8 || strspn(start, "0123456789abcdef") != length)
			return;
	}
	parser->own_frame = perf_parse_frame(parser->trace, start);
	while (start > fields && start[-1] == ' ')
		start--;
	*start = '\0';
}

/* "sched:sched_switch" is a tracepoint; "cycles:ppp" and "cpu-clock/freq=250/" are samples. */
static const char *tracepoint_name(const char *event)
{
	const char *colon = strchr(event, ':');

	if (!colon && is_tracepoint_name(event))
		return event;
	if (!colon || !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")] || strchr(event, '/'))
		return NULL;
	return colon + 1;
}

/* What 'perf script --show-switch-events' and the like add. */
static struct wf_error *take_notice(struct parser *parser, const char *text)
{
	struct wf_event *event = &parser->event;
	struct match match;

	if (wf_starts_with(text, "PERF_RECORD_LOST"))
		collector_gap(&parser->events.collector, event->cpu,
			      match_first(text, "lost %d", &match) ? match.numbers[0] : 0);
	if (wf_starts_with(text, "PERF_RECORD_EXIT")) {
		event->type = WF_EVENT_EXIT;
		return perf_add_side_band(&parser->events, event);
	}
	if (!wf_starts_with(text, "PERF_RECORD_SWITCH"))
		return NULL;

	const char *other = strstr(text, " pid/tid:");

	event->detail = !strstr(text, " OUT")	   ? PERF_SWITCHED_IN
			: strstr(text, " preempt") ? PERF_PREEMPTED
						   : PERF_SWITCHED_OUT;
	event->other = other && match_last(other, "/%d", &match)
			       ? (int32_t)WF_MAX(match.numbers[0], 0)
			       : PERF_NO_OTHER;
	return perf_add_side_band(&parser->events, event);
}

/* The others name their own thread in their fields. */
static bool has_tid_from_header(const struct wf_event *event)
{
	if (event->type == WF_EVENT_FORK)
		return !event->name;
	return event->type != WF_EVENT_SWITCH && event->type != WF_EVENT_EXEC &&
	       event->type != WF_EVENT_EXIT;
}

/* False if the fields are malformed. */
static bool parse_event(struct parser *parser, char *name, wf_name thread_name)
{
	struct wf_event *event = &parser->event;
	char *fields = name + strcspn(name, " \t");

	if (fields > name && fields[-1] == ':') {
		fields[-1] = '\0';
	} else {
		fields = name;
		name = NAMELESS_EVENT;
	}
	fields = perf_skip_blanks(fields);

	const char *tracepoint = tracepoint_name(name);

	cut_own_frame(parser, fields, !tracepoint);
	if (!tracepoint) {
		event->type = WF_EVENT_SAMPLE;
		parser->uses = parser->bare_line ? 0 : perf_use_of_counter(&parser->events, name);
	} else if (parse_tracepoint(parser->trace, tracepoint, fields, event)) {
		parser->uses = perf_use_of_tracepoint(&parser->events, name,
						      event->type == WF_EVENT_SAMPLE);
	} else {
		return false;
	}
	parser->reading = tracepoint ? TRACEPOINT : SAMPLE;
	event->flags |= has_tid_from_header(event) ? PERF_OWN_TID : 0;
	if (event->type == WF_EVENT_SAMPLE || (event->type == WF_EVENT_OTHER && parser->uses))
		event->name = thread_name;
	return true;
}

/* Without ids, all that can be said is that threads of different names differ. */
static int32_t made_up_tid(struct wf_trace *trace, const struct header *header)
{
	wf_name name = wf_trace_name_bytes(trace, header->name, header->name_length);

	return strcmp(wf_trace_text(trace, name), "swapper") == 0
		       ? 0
		       : FIRST_MADE_UP_TID + (int32_t)(name % FIRST_MADE_UP_TID);
}

static struct wf_error *begin_record(struct parser *parser, struct header *header,
				     const struct wf_line *line)
{
	/* perf shows ":123" for a thread whose name it does not know. */
	size_t name_length =
		*header->name == ':' && strtol(header->name + 1, NULL, 10) == header->event.tid
			? 0
			: header->name_length;

	if (header->event.cpu >= WF_MAX_CPUS)
		return wf_too_many_cpus();
	if (!header->has_tid)
		header->event.tid = made_up_tid(parser->trace, header);
	parser->event = header->event;
	parser->event.cpu = header->has_cpu ? header->event.cpu : WF_NO_CPU;
	parser->reading = IGNORED;
	parser->period = header->period;
	parser->pid = header->pid;
	parser->bare_line = header->is_bare ? line->number : 0;
	parser->frames.count = parser->kernel_frames = parser->leading_inlined = 0;
	parser->own_frame.location = 0;

	wf_name name = wf_trace_name_bytes(parser->trace, header->name, name_length);

	if (!header->is_bare)
		collector_describe(&parser->events.collector, header->event.tid, header->name,
				   name_length, header->pid);
	if (wf_starts_with(header->rest, "PERF_RECORD_")) {
		parser->event.name = name;
		return take_notice(parser, header->rest);
	}
	if (!parse_event(parser, header->rest, name))
		wf_bad_line(&parser->bad_lines, line);
	else if (parser->event.type == WF_EVENT_SWITCH && !header->has_cpu)
		return wf_fail(WF_ERR_NO_DATA,
			       "its switches do not say on which CPU; run 'perf script -F +cpu'");
	else if (parser->event.type == WF_EVENT_SWITCH)
		perf_ids_learn(&parser->events.ids, header->event.tid, parser->event.tid);
	return NULL;
}

/* Words such as "add" or "face" are no addresses. */
static bool starts_with_address(const char *text)
{
	size_t length = strspn(text, "0123456789abcdef");

	return (text[length] == ' ' || text[length] == '\t') &&
	       (strcspn(text, "0123456789") < length || length >= 8);
}

static struct wf_error *take_line(void *context, struct wf_line *line)
{
	struct parser *parser = context;
	char *text = perf_skip_blanks(line->text);
	size_t length = line->length - (text - line->text);
	struct header header;

	if (!*text || (*line->text == '#' && (!line->text[1] || line->text[1] == ' ')))
		return NULL;

	bool in_record = parser->reading != NO_RECORD;

	if (*line->text == '\t' && in_record) {
		if (!take_frame(parser, text, length))
			wf_bad_line(&parser->bad_lines, line);
		return check_depth(parser->frames.count);
	}
	if (!perf_parse_header(line->text, &header)) {
		if (text > line->text && in_record && perf_is_source_line(text))
			return NULL;
		/* An editor or a terminal may have turned the tab into spaces, or dropped it. */
		if (in_record && (text > line->text || starts_with_address(text)) &&
		    take_frame(parser, text, length))
			return check_depth(parser->frames.count);
		if (wf_line_is_chatter(line->text) ||
		    !perf_parse_bare_header(line->text, &header)) {
			WF_TRY(end_record(parser));
			note_stray_line(&parser->bad_lines, &parser->events.collector, line);
			return NULL;
		}
	}
	WF_TRY(end_record(parser));
	return begin_record(parser, &header, line);
}

static void free_parser(struct parser *parser)
{
	perf_events_free(&parser->events);
	frames_free(&parser->frames);
	wf_vec_free(&parser->known_frames);
	wf_pool_free(&parser->frame_lines);
}

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	WF_SCOPED(free_parser) struct parser parser = { .trace = trace };

	perf_events_start(&parser.events, trace, options->event);
	WF_TRY(wf_lines_read_trace(source, take_line, &parser, &trace->warnings));
	WF_TRY(end_record(&parser));
	wf_bad_lines_report(&parser.bad_lines, &trace->warnings);
	return perf_events_send(&parser.events, sink);
}

static bool is_perf_line(char *text)
{
	struct header header;

	/* A header without a time has little else to it, so it must end at its event's name. */
	return perf_parse_header(text, &header) &&
	       (header.has_time || (!wf_line_is_chatter(text) && !strchr(header.rest, ' ')));
}

static bool is_bare_header(char *text)
{
	return !wf_line_is_chatter(text) && perf_parse_bare_header(text, &(struct header){ 0 });
}

static bool is_frame_line(char *text)
{
	return (*text == '\t' || *text == ' ') && starts_with_address(perf_skip_blanks(text)) &&
	       perf_module_bracket(text, text + strlen(text));
}

static bool recognises(struct wf_cursor head)
{
	return wf_lines_any(head, is_perf_line) ||
	       (wf_lines_any(head, is_frame_line) && wf_lines_any(head, is_bare_header));
}

const struct wf_input wf_input_perf = {
	.name = "perf",
	.summary = "the text of perf script: samples, and scheduler events",
	.recognises = recognises,
	.read_events = read_events,
};
