/* The text of perf script. */
#include <ctype.h>

#include <wakeflame/kernel.h>
#include <wakeflame/text.h>

#include "text.h"

/* "NAME PID/TID [CPU] TIME: PERIOD EVENT: ", where only the name, an id and a colon are sure. */
struct header {
	const char *name;
	size_t name_length;
	int32_t pid;
	struct wf_event event;
	bool has_cpu, has_time;
	char *rest; /* from the event's name on */
};

enum side {
	SIDE_USER,
	SIDE_KERNEL,
	SIDE_INLINED, /* that of the frame that it was inlined into */
};

struct frame {
	uint32_t location;
	enum side side;
};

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

static char *skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

static bool parse_thread(char *line, char *end, struct header *header)
{
	size_t length;
	char *word = word_before(line, end, &length);

	header->has_cpu = length > 2 && *word == '[' && word[length - 1] == ']' &&
			  word_as_id(word + 1, length - 2, &header->event.cpu);
	if (header->has_cpu)
		word = word_before(line, word, &length);
	if (header->event.cpu < 0 || header->event.cpu >= WF_MAX_CPUS)
		header->event.cpu = header->has_cpu = 0;

	const char *slash = memchr(word, '/', length), *tid = slash ? slash + 1 : word;

	header->pid = 0;
	if (!word_as_id(tid, word + length - tid, &header->event.tid) ||
	    (slash && !word_as_id(word, slash - word, &header->pid)))
		return false;
	header->name = skip_blanks(line);
	word = word_before(header->name, word, &length);
	header->name_length = word + length - header->name;
	return true;
}

/* Without a time, the event's name is the first word that ends in a colon and follows an id. */
static bool parse_header_at(char *line, char *word, bool timed, struct header *header)
{
	header->event = (struct wf_event){ .context = WF_CONTEXT_UNKNOWN };
	header->has_time = timed;
	if (!timed) {
		header->rest = word;
		return isalpha((uint8_t)*word) && word[strcspn(word, " \t") - 1] == ':' &&
		       parse_thread(line, word, header);
	}
	header->rest = match_time(word, &header->event.time);
	if (!header->rest || !parse_thread(line, word, header))
		return false;
	header->rest = skip_blanks(header->rest);

	size_t period = strspn(header->rest, "0123456789");

	if (isblank((uint8_t)header->rest[period]) || !header->rest[period])
		header->rest = skip_blanks(header->rest + period);
	return true;
}

static bool parse_header(char *line, struct header *header)
{
	for (int timed = 1; timed >= 0; timed--)
		for (char *at = line; *at && at[1]; at++)
			if (isblank((uint8_t)*at) && !isblank((uint8_t)at[1]) &&
			    parse_header_at(line, at + 1, timed, header))
				return true;
	return false;
}

/* The opening bracket that the line's last character closes. */
static const char *opening_bracket(const char *text, const char *end)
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

/* Reads "ADDRESS FUNCTION+OFFSET (MODULE)". The location is 0 if the text is no frame. */
static struct frame parse_frame(struct wf_trace *trace, const char *text)
{
	const char *end = text + strlen(text), *bracket = opening_bracket(text, end);
	const char *symbol = text + strcspn(text, " "), *module = bracket ? bracket + 1 : end;
	size_t module_length = bracket ? (size_t)(end - module - 1) : 0;
	char *digits_end;
	struct wf_location location = { .address = strtoull(text, &digits_end, 16) };
	enum side side = side_of(location.address, module, module_length);

	if (!bracket && (digits_end != symbol || strstr(symbol, " (")))
		return (struct frame){ 0 };
	symbol += strspn(symbol, " ");
	for (end = bracket ? bracket : end; end > symbol && end[-1] == ' ';)
		end--;
	if (end > symbol && !wf_starts_with(symbol, "[unknown]"))
		location.function =
			wf_trace_name_bytes(trace, symbol, without_offset(symbol, end - symbol));
	if (side != SIDE_INLINED)
		location.module = module_name(trace, module, module_length);
	return (struct frame){ wf_trace_location(trace, &location), side };
}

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
		*frame = parse_frame(parser->collector.trace, text);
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
	struct wf_trace *trace = parser->collector.trace;
	bool keep = parser->in_record && parser->wanted;

	parser->in_record = false;
	if (!keep)
		return NULL;
	if (!parser->frames.count && parser->own_frame.location &&
	    parser->event.type == WF_EVENT_SAMPLE)
		add_frame(parser, parser->own_frame);
	if (parser->frames.count) {
		size_t first = inlined_tracing(parser), user = parser->kernel_frames;

		parser->event.stack =
			frames_to_stack(trace, parser->frames.items + first, user - first);
		parser->event.user_stack = frames_to_stack(trace, parser->frames.items + user,
							   parser->frames.count - user);
	}
	return collector_event(&parser->collector, &parser->event);
}

/* Without a call chain, the line ends in "ADDRESS FUNCTION (MODULE)". Cuts that off. */
static void cut_own_frame(struct parser *parser, char *fields, bool is_sample)
{
	size_t length;
	char *end = fields + strlen(fields), *start = fields;
	const char *bracket = opening_bracket(fields, end);

	if (!bracket)
		return;
	if (!is_sample) {
		start = word_before(
			fields, word_before(fields, fields + (bracket - fields), &length), &length);
		if (length < 8 || strspn(start, "0123456789abcdef") != length)
			return;
	}
	parser->own_frame = parse_frame(parser->collector.trace, start);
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
	fields = skip_blanks(fields);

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
	char *text = skip_blanks(line->text);
	size_t length = line->length - (text - line->text);
	struct header header;

	if (!*text || (*line->text == '#' && (!line->text[1] || line->text[1] == ' ')))
		return NULL;
	if (*line->text == '\t' && parser->in_record) {
		if (!take_frame(parser, text, length))
			wf_bad_line(&parser->collector.bad_lines, line);
		return NULL;
	}
	if (parse_header(line->text, &header)) {
		WF_TRY(end_record(parser));
		return begin_record(parser, &header, line);
	}
	/* An editor or a terminal may have turned the tab into spaces. */
	if (text > line->text && parser->in_record && take_frame(parser, text, length))
		return NULL;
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
	return parse_header(text, &header) &&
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
