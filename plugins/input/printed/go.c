/* Go's profiles with debug=1. A stack is a line of values and addresses, then a comment for each
 * frame. */
#include <math.h>

#include "printed.h"

#define MAX_VALUES 4

static const struct kind {
	const char *sign; /* in its first line */
	const char *names[MAX_VALUES], *units[MAX_VALUES];
	size_t usual;
	enum wf_activity activity;
} kinds[] = {
	{ "heap profile: ",
	  { "inuse_objects", "inuse_space", "alloc_objects", "alloc_space" },
	  { "count", "bytes", "count", "bytes" },
	  1,
	  WF_ACTIVITY_RUNNING },
	{ "--- contention:",
	  { "delay", "contentions" },
	  { "ns", "count" },
	  0,
	  WF_ACTIVITY_BLOCKED },
	{ "--- mutex:", { "delay", "contentions" }, { "ns", "count" }, 0, WF_ACTIVITY_BLOCKED },
	{ " profile: total ", { "count" }, { "count" }, 0, WF_ACTIVITY_BLOCKED },
};

#define HEAP (&kinds[0])

struct parser {
	struct printed printed;
	const char *wanted;
	const struct kind *kind;
	size_t column;
	double cycles_per_second, bytes_per_sample;
	uint64_t promised, sum;
	bool in_stack;
	uint64_t value;
};

static const struct kind *kind_of(const char *line)
{
	for (const struct kind *kind = kinds; kind < kinds + WF_COUNT(kinds); kind++)
		if (*kind->sign == ' ' ? strstr(line, kind->sign) == line + strcspn(line, " ")
				       : wf_starts_with(line, kind->sign))
			return kind;
	return NULL;
}

static struct wf_error *take_heading(struct parser *parser, const char *text)
{
	const struct kind *kind = parser->kind;
	const char *rate = strstr(text, "@ heap/"), *total = strstr(text, " total ");

	parser->column = parser->wanted ? MAX_VALUES : kind->usual;
	for (size_t i = 0; parser->wanted && i < MAX_VALUES; i++)
		if (kind->names[i] && strcmp(kind->names[i], parser->wanted) == 0)
			parser->column = i;
	if (parser->column == MAX_VALUES)
		return wf_fail(WF_ERR_NO_DATA, "it has no values '%s', only: %s %s %s %s",
			       parser->wanted, kind->names[0], kind->names[1] ?: "",
			       kind->names[2] ?: "", kind->names[3] ?: "");
	/* Go prints twice the rate there. */
	parser->bytes_per_sample = rate ? strtod(rate + strlen("@ heap/"), NULL) / 2 : 0;
	parser->promised = total ? strtoull(total + strlen(" total "), NULL, 10) : 0;
	parser->printed.activity = kind->activity;
	parser->printed.knows_activity = true;
	wf_profile_set_unit(parser->printed.profile, kind->units[parser->column]);
	if (parser->bytes_per_sample > 1)
		wf_notes_add(&parser->printed.profile->remarks,
			     "estimated from samples of the heap");
	return NULL;
}

/* The larger an object is, the likelier it was sampled. */
static double heap_scale(const struct parser *parser, const uint64_t *values)
{
	const uint64_t *pair = values + parser->column / 2 * 2;

	if (parser->bytes_per_sample <= 1 || !pair[0] || !pair[1])
		return 1;
	return 1 / (1 - exp(-(double)pair[1] / (double)pair[0] / parser->bytes_per_sample));
}

static bool take_values(struct parser *parser, const char *text)
{
	uint64_t values[MAX_VALUES] = { 0 };
	double scale = 1;

	for (size_t i = 0; i < MAX_VALUES && parser->kind->names[i]; i++) {
		if (!wf_scan_decimal(&text, 1, &values[i]))
			return false;
		text += strspn(text, " \t:[]");
	}
	if (parser->kind == HEAP)
		scale = heap_scale(parser, values);
	else if (strcmp(parser->kind->units[parser->column], "ns") == 0)
		scale = WF_SECOND / parser->cycles_per_second;

	double value = (double)values[parser->column] * scale;

	if (*text != '@' || !(value >= 0 && value < (double)INT64_MAX))
		return false;
	parser->value = (uint64_t)value;
	parser->sum += values[0];
	return parser->in_stack = true;
}

static struct wf_error *end_stack(struct parser *parser)
{
	bool was_in_stack = parser->in_stack;

	parser->in_stack = false;
	if (was_in_stack && parser->value)
		return printed_stack(&parser->printed, parser->value);
	printed_drop_stack(&parser->printed);
	return NULL;
}

/* "#  ADDRESS  FUNCTION+OFFSET  FILE:LINE", or just the address. Other comments are no frames. */
static struct wf_error *take_comment(struct parser *parser, char *text)
{
	char *address = skip_blanks(text + 1);
	char *name = skip_blanks(address + strcspn(address, " \t"));
	const char *offset = strstr(name, "+0x");

	if (!parser->in_stack || !wf_starts_with(address, "0x") || strcmp(address, "0x0") == 0)
		return NULL;
	if (!*name)
		return printed_frame(&parser->printed, address, strlen(address), WF_FRAME_USER);
	return printed_frame(&parser->printed, name,
			     offset ? (size_t)(offset - name) : strcspn(name, " \t"),
			     WF_FRAME_USER);
}

static struct wf_error *take_line(void *context, struct wf_line *line)
{
	struct parser *parser = context;
	char *text = skip_blanks(line->text);

	if (!*text)
		return NULL;
	if (!parser->kind)
		return (parser->kind = kind_of(text)) ? take_heading(parser, text) : NULL;
	if (*text == '#')
		return take_comment(parser, text);
	WF_TRY(end_stack(parser));
	if (kind_of(text))
		return wf_fail(WF_ERR_UNSUPPORTED, "it has several profiles; save each by itself");
	if (wf_starts_with(text, "cycles/second="))
		parser->cycles_per_second = strtod(text + strlen("cycles/second="), NULL);
	else if (wf_starts_with(text, "sampling period=") && strcmp(text, "sampling period=1") != 0)
		wf_notes_add(
			&parser->printed.profile->warnings,
			"Go sampled the waits, and older versions do not scale the values up; with "
			"debug=0 they all do");
	else if (!wf_starts_with(text, "sampling period=") && !take_values(parser, text) &&
		 !wf_line_is_chatter(text))
		wf_bad_line(&parser->printed.bad_lines, line);
	return NULL;
}

static void free_parser(struct parser *parser)
{
	printed_free(&parser->printed);
}

static struct wf_error *read_profile(struct wf_source *source,
				     const struct wf_input_options *options,
				     struct wf_profile *profile)
{
	WF_SCOPED(free_parser)
	struct parser parser = { .printed.profile = profile, .wanted = options->event };

	WF_TRY(printed_read(&parser.printed, source, take_line, &parser));
	if (parser.sum < parser.promised)
		wf_notes_add(&profile->warnings,
			     "its heading promises a total of %s, but it has %s, so it seems to be "
			     "cut short",
			     wf_count_text(parser.promised).text, wf_count_text(parser.sum).text);
	return end_stack(&parser);
}

static bool is_heading(char *line)
{
	return kind_of(skip_blanks(line));
}

static bool recognises(struct wf_cursor head)
{
	return wf_lines_any(head, is_heading);
}

const struct wf_input wf_input_go = {
	.name = "go",
	.summary = "Go's profiles as text, from debug=1; for render",
	.recognises = recognises,
	.read_profile = read_profile,
};
