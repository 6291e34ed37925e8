/* The text of perf script. */
#include <wakeflame/kernel.h>

#include "perf_lines.h"

/* Above the kernel's limit for thread ids. */
#define FIRST_MADE_UP_TID (1 << 23)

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
	uint64_t first_period;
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

	if (!colon && is_tracepoint_name(event))
		return event;
	if (!colon || !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")] || strchr(event, '/'))
		return NULL;
	return colon + 1;
}

/* A CPU with two kinds of core has a counter for each: "cpu_core/cycles/", "cpu_atom/cycles/". */
static const char *without_counter(const char *event)
{
	const char *slash = strchr(event, '/');

	return slash && slash[1 + strcspn(slash + 1, "=,/:")] == '/' && slash[1] != '/' &&
			       (wf_starts_with(event, "cpu_") || wf_starts_with(event, "cpu/") ||
				wf_starts_with(event, "armv") || wf_starts_with(event, "apple_"))
		       ? slash + 1
		       : event;
}

static bool is_named(const char *event, const char *name)
{
	return wf_starts_with(event, name) && strchr(":/", event[strlen(name)]);
}

static bool is_chosen_sample(struct parser *parser, const char *event)
{
	/* The samples of 'perf record --off-cpu' are of waiting, so they are never the default. */
	bool is_waiting = is_named(event, "offcpu-time");

	if (!*parser->sampled && !is_waiting)
		snprintf(parser->sampled, sizeof(parser->sampled), "%s", without_counter(event));
	if (is_named(event, parser->sampled) || is_named(without_counter(event), parser->sampled))
		return true;
	if (is_waiting)
		wf_notes_add(&parser->collector.trace->warnings,
			     "its samples of 'offcpu-time' are left out; --event chooses them");
	else
		wf_notes_add(
			&parser->collector.trace->warnings,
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

static void note_period(struct parser *parser, uint64_t period)
{
	parser->event.value = period;
	if (!parser->first_period)
		parser->first_period = period;
	parser->collector.has_periods |= period && period != parser->first_period;
}

static void name_sample_unit(struct parser *parser)
{
	char *event = parser->sampled + (without_counter(parser->sampled) - parser->sampled);

	event[strcspn(event, ":/")] = '\0';
	if (parser->collector.has_periods)
		wf_trace_set_fact(parser->collector.trace, "sample_unit",
				  wf_ends_with(event, "-clock") || wf_ends_with(event, "-time")
					  ? "ns"
					  : event);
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
		header->event.tid = made_up_tid(parser->collector.trace, header);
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
	if (parser->event.type == WF_EVENT_SWITCH)
		perf_ids_learn(&parser->collector.ids, header->event.tid, parser->event.tid);
	if (parser->event.type == WF_EVENT_SAMPLE) {
		parser->event.name =
			wf_trace_name_bytes(parser->collector.trace, header->name, name_length);
		note_period(parser, header->period);
	}
	/* Samples of all CPUs in one lane may well be out of order, which is no fault. */
	if (!header->has_cpu)
		parser->event.time = parser->latest = WF_MAX(parser->latest, parser->event.time);
	header->event.time = parser->event.time;
	collector_hint(&parser->collector, &header->event, header->name, name_length, header->pid);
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
	if (*line->text == '\t' && parser->in_record) {
		if (!take_frame(parser, text, length))
			wf_bad_line(&parser->collector.bad_lines, line);
		return check_depth(parser->frames.count);
	}
	if (perf_parse_header(line->text, &header)) {
		WF_TRY(end_record(parser));
		return begin_record(parser, &header, line);
	}
	if (text > line->text && parser->in_record && perf_is_source_line(text))
		return NULL;
	/* An editor or a terminal may have turned the tab into spaces, or dropped it. */
	if (parser->in_record && (text > line->text || starts_with_address(text)) &&
	    take_frame(parser, text, length))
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
	WF_TRY(wf_lines_read_trace(source, take_line, &parser, &trace->warnings));
	WF_TRY(end_record(&parser));
	name_sample_unit(&parser);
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
