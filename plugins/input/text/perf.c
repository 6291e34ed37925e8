/* The text of perf script. */
#include <wakeflame/kernel.h>

#include "perf_lines.h"

struct parser {
	struct collector collector;
	struct wf_event event;
	bool in_record, wanted;
	struct frames frames;
	size_t kernel_frames, leading_inlined;
	struct frame own_frame; /* from the header; the stack if no call chain follows */
	struct wf_pool frame_lines;
	WF_VEC(struct frame) known_frames; /* by id in `frame_lines` */
	uint64_t latest;
	char sampled[128]; /* the one kind of sample that counts */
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
		*frame = perf_parse_frame(parser->collector.trace, text);
	if (frame && frame->location)
		add_frame(parser, *frame);
	return frame && frame->location;
}

/* With debug information, perf shows what was inlined into the tracepoint's own call. */
static size_t inlined_tracing(const struct parser *parser)
{
	const struct wf_location_row *locations = parser->collector.trace->locations.items;
	size_t count = parser->event.type == WF_EVENT_SAMPLE
			       ? 0
			       : WF_MIN(parser->leading_inlined, parser->kernel_frames);

	while (count && !(locations[parser->frames.items[count - 1] - 1].roles & WF_ROLE_TRACING))
		count--;
	return count;
}

static struct wf_error *end_record(struct parser *parser)
{
	bool keep = parser->in_record && parser->wanted;

	parser->in_record = false;
	if (!keep)
		return NULL;
	if (!parser->frames.count && parser->own_frame.location &&
	    parser->event.type == WF_EVENT_SAMPLE)
		add_frame(parser, parser->own_frame);
	if (parser->frames.count) {
		size_t first = inlined_tracing(parser), user = parser->kernel_frames;

		parser->event.stack = frames_to_stack(&parser->collector,
						      parser->frames.items + first, user - first);
		parser->event.user_stack =
			frames_to_stack(&parser->collector, parser->frames.items + user,
					parser->frames.count - user);
	}
	return collector_event(&parser->collector, &parser->event);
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
	parser->own_frame = perf_parse_frame(parser->collector.trace, start);
	while (start > fields && start[-1] == ' ')
		start--;
	*start = '\0';
}

/* "sched:sched_switch" is a tracepoint; "cycles:ppp" and "cpu-clock/freq=250/" are samples. */
static const char *tracepoint_name(const char *event)
{
	const char *colon = strchr(event, ':');

	if (!colon || !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")] || strchr(event, '/'))
		return NULL;
	return colon + 1;
}

static bool is_chosen_sample(struct parser *parser, const char *event)
{
	if (!*parser->sampled)
		snprintf(parser->sampled, sizeof(parser->sampled), "%s", event);

	size_t length = strlen(parser->sampled);

	if (wf_starts_with(event, parser->sampled) && strchr(":/", event[length]))
		return true;
	wf_notes_add(&parser->collector.trace->warnings,
		     "it also has samples of '%s', which are left out; only '%s' is shown, and "
		     "--event chooses",
		     event, parser->sampled);
	return false;
}

static bool parse_event(struct parser *parser, struct header *header)
{
	char *event = header->rest, *fields = event + strcspn(event, " \t");
	struct match lost;

	if (wf_starts_with(event, "PERF_RECORD_")) {
		if (wf_starts_with(event, "PERF_RECORD_LOST"))
			collector_gap(&parser->collector, header->event.cpu,
				      match_first(event, "lost %d", &lost) ? lost.numbers[0] : 0);
		return true;
	}
	if (fields > event && fields[-1] == ':') {
		fields[-1] = '\0';
	} else {
		fields = event;
		event = "samples";
	}
	fields = perf_skip_blanks(fields);

	const char *tracepoint = tracepoint_name(event);

	cut_own_frame(parser, fields, !tracepoint);
	if (!tracepoint)
		parser->event.type = WF_EVENT_SAMPLE;
	else if (!parse_tracepoint(parser->collector.trace, tracepoint, fields, &parser->event))
		return false;
	parser->wanted = parser->event.type != WF_EVENT_SAMPLE || is_chosen_sample(parser, event);
	return true;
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
	parser->event = header->event;
	parser->in_record = true;
	parser->wanted = false;
	parser->frames.count = parser->kernel_frames = parser->leading_inlined = 0;
	parser->own_frame.location = 0;
	if (!parse_event(parser, header))
		wf_bad_line(&parser->collector.bad_lines, line);
	if (!parser->wanted)
		return NULL;
	if (parser->event.type == WF_EVENT_SWITCH && !header->has_cpu)
		return wf_fail(WF_ERR_NO_DATA,
			       "its switches do not say on which CPU; run 'perf script -F +cpu'");
	if (parser->event.type == WF_EVENT_SAMPLE)
		parser->event.name =
			wf_trace_name_bytes(parser->collector.trace, header->name, name_length);
	/* Samples of all CPUs in one lane may well be out of order, which is no fault. */
	if (!header->has_cpu)
		parser->event.time = parser->latest = WF_MAX(parser->latest, parser->event.time);
	collector_hint(&parser->collector, &parser->event, header->name, name_length, header->pid);
	return NULL;
}

static struct wf_error *take_line(void *context, struct wf_line *line)
{
	struct parser *parser = context;
	char *text = perf_skip_blanks(line->text);
	size_t length = line->length - (text - line->text);
	struct header header;

	if (!*text || (*line->text == '#' && (!line->text[1] || line->text[1] == ' ')))
		return NULL;
	if (*line->text == '\t' && parser->in_record) {
		if (!take_frame(parser, text, length))
			wf_bad_line(&parser->collector.bad_lines, line);
		return check_depth(parser->frames.count);
	}
	if (perf_parse_header(line->text, &header)) {
		WF_TRY(end_record(parser));
		return begin_record(parser, &header, line);
	}
	/* An editor or a terminal may have turned the tab into spaces. */
	if (text > line->text && parser->in_record && take_frame(parser, text, length))
		return check_depth(parser->frames.count);
	WF_TRY(end_record(parser));
	collector_bad_line(&parser->collector, line);
	return NULL;
}

static void free_parser(struct parser *parser)
{
	collector_free(&parser->collector);
	wf_vec_free(&parser->frames);
	wf_vec_free(&parser->known_frames);
	wf_pool_free(&parser->frame_lines);
}

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	WF_SCOPED(free_parser) struct parser parser = { .collector.trace = trace };

	if (options->event)
		snprintf(parser.sampled, sizeof(parser.sampled), "%s", options->event);
	WF_TRY(wf_lines_read(source, take_line, &parser));
	WF_TRY(end_record(&parser));
	return collector_send(&parser.collector, sink);
}

static bool is_perf_line(char *text)
{
	struct header header;

	/* A header without a time has little else to it, so it must end at its event's name. */
	return perf_parse_header(text, &header) &&
	       (header.has_time || (!wf_line_is_chatter(text) && !strchr(header.rest, ' ')));
}

static bool recognises(struct wf_cursor head)
{
	return wf_lines_any(head, is_perf_line);
}

const struct wf_input wf_input_perf = {
	.name = "perf",
	.summary = "the text of perf script: samples, and scheduler events",
	.recognises = recognises,
	.read_events = read_events,
};
