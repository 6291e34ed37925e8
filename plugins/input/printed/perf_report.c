/*
 * 'perf report --stdio -g folded'. Each row of its table is followed by its stacks, as lines of
 * "VALUE frame;frame". A line of dots in the heading marks the table's columns.
 */
#include "printed.h"

#define BETTER_COMMAND "give wakeflame the perf.data itself"
#define PERCENT_DECIMALS 2
#define PERCENT_SCALE 100

struct column {
	size_t start, width;
};

struct stack {
	char *thread, *frames;
	uint64_t value;
};

/* All stacks are kept, since only all of them tell which end is the root. */
struct parser {
	struct printed printed;
	const char *wanted;
	bool has_section, in_section;
	char *titles; /* the last comment */
	struct column thread_column, samples_column, symbol_column;
	char *thread, *symbol; /* of the latest row */
	uint64_t row_samples, row_percentage, listed, listed_stacks;
	WF_VEC(struct stack) stacks;
	int64_t root_first; /* votes for that, less those against */
	bool has_stacks, has_calls, has_percentages, has_periods;
};

static char *cell(const char *line, struct column column)
{
	size_t start = WF_MIN(column.start, strlen(line));
	const char *text = line + start, *end = text + strnlen(text, column.width);

	text += WF_MIN(strspn(text, " "), (size_t)(end - text));
	while (end > text && end[-1] == ' ')
		end--;
	return wf_format("%.*s", (int)(end - text), text);
}

static struct wf_error *take_columns(struct parser *parser, const char *dots)
{
	for (const char *at = dots; parser->titles && (at = strchr(at, '.'));) {
		struct column column = { at - dots, strspn(at, ".") };
		WF_SCOPED(wf_drop_memory) char *title = cell(parser->titles, column);

		at += column.width;
		column.width = *at ? column.width : WF_MAX_LINE;
		if (!title)
			return wf_memory_check();
		if (strcmp(title, "Children") == 0)
			return wf_fail(
				WF_ERR_UNSUPPORTED,
				"it is from perf report with --children, which lists a stack under "
				"each of its callers; add --no-children, or " BETTER_COMMAND);
		if (strcmp(title, "Command") == 0)
			parser->thread_column = column;
		else if (strcmp(title, "Samples") == 0)
			parser->samples_column = column;
		else if (strcmp(title, "Symbol") == 0)
			parser->symbol_column = column;
	}
	return NULL;
}

static void begin_section(struct parser *parser, const char *event)
{
	const char *wanted = parser->wanted;

	parser->in_section =
		!parser->has_section && (!wanted || (wf_starts_with(event, wanted) &&
						     strchr(":/'", event[strlen(wanted)])));
	parser->has_section |= parser->in_section;
	if (!parser->in_section && !wanted)
		wf_notes_add(&parser->printed.profile->warnings,
			     "it has several events; only the first is shown, and --event chooses");
}

static struct wf_error *keep(struct parser *parser, const char *frames, uint64_t value)
{
	struct stack stack = { wf_strdup(parser->thread ?: ""), wf_strdup(frames), value };

	if (!stack.thread || !stack.frames || !wf_vec_push(&parser->stacks, stack)) {
		free(stack.thread);
		free(stack.frames);
	}
	return wf_memory_check();
}

/* perf leaves out the stacks below a threshold, which is 0.5% unless it is told otherwise. */
static struct wf_error *end_row(struct parser *parser)
{
	uint64_t whole = parser->has_percentages ? parser->row_percentage : parser->row_samples;
	uint64_t listed = parser->listed,
		 rounding = parser->has_percentages ? parser->listed_stacks : 0;

	parser->has_periods |= !parser->has_percentages && whole && listed > whole;
	parser->row_samples = parser->row_percentage = parser->listed = parser->listed_stacks = 0;
	return whole > listed + rounding && !parser->has_periods
		       ? keep(parser, "[smaller stacks]", whole - listed)
		       : NULL;
}

static struct wf_error *take_row(struct parser *parser, const char *line)
{
	WF_SCOPED(wf_drop_memory) char *samples = cell(line, parser->samples_column);

	WF_TRY(end_row(parser));
	free(parser->thread);
	free(parser->symbol);
	parser->thread = cell(line, parser->thread_column);
	parser->symbol = cell(line, parser->symbol_column);
	parser->row_samples = samples ? strtoull(samples, NULL, 10) : 0;
	line += strspn(line, " \t");
	wf_scan_decimal(&line, PERCENT_SCALE, &parser->row_percentage);
	return wf_memory_check();
}

static bool is_named(const char *frame, const char *name)
{
	return wf_starts_with(frame, name) && strchr(";", frame[strlen(name)]);
}

/* The row's own symbol is the innermost frame, and some functions are always outer ones. */
static int vote_for_root(const struct parser *parser, const char *frame)
{
	static const char *const roots[] = { "main",
					     "_start",
					     "__libc_start_call_main",
					     "start_thread",
					     "__libc_start_main",
					     "__clone",
					     "clone3",
					     "ret_from_fork",
					     "ret_from_fork_asm",
					     "secondary_startup_64_no_verify",
					     "common_startup_64",
					     "entry_SYSCALL_64_after_hwframe",
					     "runtime.goexit.abi0" };
	const char *symbol = parser->symbol ? strchr(parser->symbol, ' ') : NULL;

	if (symbol)
		return -is_named(frame, symbol + 1);
	for (size_t i = 0; i < WF_COUNT(roots); i++)
		if (is_named(frame, roots[i]))
			return 1;
	return 0;
}

/* The frames of a stack's line, or NULL. A percentage is given in hundredths. */
static const char *split_stack(const char *text, uint64_t *value, bool *is_percentage)
{
	*is_percentage = text[strspn(text, "0123456789.")] == '%';
	if (!wf_scan_decimal(&text, *is_percentage ? PERCENT_SCALE : 1, value))
		return NULL;
	text += *is_percentage;
	return *text == ' ' && text[1] != ' ' ? text + 1 : NULL;
}

static bool is_stack(char *line)
{
	return split_stack(line, &(uint64_t){ 0 }, &(bool){ false });
}

static struct wf_error *take_stack(struct parser *parser, const char *text)
{
	uint64_t value;
	bool is_percentage;
	const char *frames = split_stack(text, &value, &is_percentage),
		   *last = strrchr(frames, ';');

	parser->has_percentages |= is_percentage;
	parser->has_stacks = true;
	parser->has_calls |= last != NULL;
	parser->listed += value;
	parser->listed_stacks++;
	if (last)
		parser->root_first +=
			vote_for_root(parser, frames) - vote_for_root(parser, last + 1);
	return keep(parser, frames, value);
}

static struct wf_error *take_line(void *context, struct wf_line *line)
{
	struct parser *parser = context;
	const char *text = skip_blanks(line->text), *event = strstr(text, " of event '");

	if (wf_starts_with(text, "# Samples: ") && event) {
		WF_TRY(end_row(parser));
		begin_section(parser, event + strlen(" of event '"));
	}
	if (!*text || !parser->in_section)
		return NULL;
	if (wf_starts_with(text, "# ...."))
		return take_columns(parser, line->text);
	if (*text == '#') {
		free(parser->titles);
		parser->titles = wf_strdup(line->text);
		return NULL;
	}
	if (is_stack(line->text))
		return take_stack(parser, text);
	if (text > line->text && strchr(text, '%'))
		return take_row(parser, line->text);
	if (!wf_line_is_chatter(text))
		wf_bad_line(&parser->printed.bad_lines, line);
	return NULL;
}

static struct wf_error *add_stack(struct parser *parser, struct stack *stack)
{
	struct printed *printed = &parser->printed;

	for (char *rest = stack->frames; rest;) {
		char *last = parser->root_first > 0 ? strrchr(rest, ';') : NULL;
		const char *name = last ? last + 1 : strsep(&rest, ";");

		if (last)
			*last = '\0';
		WF_TRY(printed_frame(printed, name, strlen(name), WF_FRAME_KERNEL));
	}
	if (*stack->thread)
		WF_TRY(printed_frame(printed, stack->thread, strlen(stack->thread),
				     WF_FRAME_THREAD));
	return printed_stack(printed, stack->value);
}

static void free_parser(struct parser *parser)
{
	wf_vec_for_each(stack, &parser->stacks) {
		free(stack->thread);
		free(stack->frames);
	}
	wf_vec_free(&parser->stacks);
	free(parser->titles);
	free(parser->thread);
	free(parser->symbol);
	printed_free(&parser->printed);
}

static struct wf_error *read_profile(struct wf_source *source,
				     const struct wf_input_options *options,
				     struct wf_profile *profile)
{
	WF_SCOPED(free_parser)
	struct parser parser = { .printed = { .profile = profile, .knows_activity = true },
				 .wanted = options->event };

	WF_TRY(printed_read(&parser.printed, source, take_line, &parser));
	if (parser.wanted && !parser.has_section)
		return wf_fail(WF_ERR_NO_DATA, "it has no event '%s'", parser.wanted);
	if (!parser.has_stacks)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it is from perf report without '-g folded'; " BETTER_COMMAND);
	WF_TRY(end_row(&parser));
	if (parser.has_calls && !parser.root_first)
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"perf report can print a stack from either end, and nothing in this one "
			"shows which; add '--sort comm,sym', or " BETTER_COMMAND);
	if (parser.has_percentages) {
		profile->decimals = PERCENT_DECIMALS;
		wf_profile_set_unit(profile, "percent");
	} else if (parser.has_periods || !parser.samples_column.width) {
		wf_profile_set_unit(profile, "events");
		wf_notes_add(&profile->warnings,
			     "perf leaves out the smallest stacks unless it is given a threshold "
			     "of 0, and this report does not show how much that is");
	}
	wf_vec_for_each(stack, &parser.stacks)
		WF_TRY(add_stack(&parser, stack));
	return NULL;
}

static bool is_heading(char *line)
{
	return wf_starts_with(line, "# Samples: ") && strstr(line, " of event '");
}

static bool recognises(struct wf_cursor head)
{
	return wf_lines_any(head, is_heading);
}

const struct wf_input wf_input_perfreport = {
	.name = "perfreport",
	.summary = "the text of 'perf report -g folded'; for render",
	.recognises = recognises,
	.read_profile = read_profile,
};
