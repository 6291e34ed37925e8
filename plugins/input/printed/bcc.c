/*
 * bcc's profile, offcputime, offwaketime, wakeuptime and stackcount, without -f. A stack is a run
 * of indented lines: the frames, perhaps the thread, and then the value.
 */
#include "printed.h"

#define SHORTEST_ADDRESS 6

struct parser {
	struct printed printed;
	uint64_t first_line; /* of the stack that is being read */
};

static struct wf_error *add_name(struct parser *parser, const char *name, size_t length,
				 enum wf_frame_kind kind)
{
	/* Some versions print Python's notation for bytes. */
	if (length > 2 && wf_starts_with(name, "b'") && name[length - 1] == '\'')
		return printed_frame(&parser->printed, name + 2, length - 3, kind);
	return printed_frame(&parser->printed, name, length, kind);
}

/* The length of the text before a last "(123)", "[123]" or, with no `opening`, "123". */
static size_t without_id(const char *text, char opening)
{
	const char *space = strrchr(text, ' ');

	if (!space || (opening && space[1] != opening))
		return strlen(text);

	const char *digits = space + 1 + !!opening;
	size_t count = strspn(digits, "0123456789");

	return count && strlen(digits + count) == !!opening ? (size_t)(space - text) : strlen(text);
}

static struct wf_error *take_frame(struct parser *parser, char *text)
{
	size_t address = strspn(text, "0123456789abcdef");
	char *rest = skip_blanks(text + strcspn(text, " \t"));

	if (wf_starts_with(text, "--") && strcmp(rest, "--") == 0)
		return printed_frame(&parser->printed, "--", strlen("--"), WF_FRAME_HOP);
	/* This only parts the kernel's frames from the program's. */
	if (strcmp(text, "--") == 0 || strcmp(text, "-") == 0)
		return NULL;
	if (wf_starts_with(text, "- ") || wf_starts_with(text, "-\t"))
		return add_name(parser, rest, without_id(rest, '('), WF_FRAME_THREAD);
	if (wf_starts_with(text, "waker:") || wf_starts_with(text, "target:"))
		return *rest ? add_name(parser, rest, without_id(rest, 0), WF_FRAME_THREAD) : NULL;
	if (without_id(text, '[') < strlen(text))
		return add_name(parser, text, without_id(text, '['), WF_FRAME_THREAD);
	if (address >= SHORTEST_ADDRESS && *rest && (text[address] == ' ' || text[address] == '\t'))
		text = rest;
	return add_name(parser, text, printed_without_offset(text, strlen(text)), WF_FRAME_KERNEL);
}

static bool is_banner(char *text)
{
	return (strstr(text, "Tracing ") && strstr(text, "Hit Ctrl-C to end")) ||
	       strstr(text, "Sampling at ") || strstr(text, "Sampling every ") ||
	       strstr(text, " time (us) ");
}

static void take_banner(struct printed *printed, const char *text)
{
	bool is_waiting = strstr(text, " time (us) ");

	wf_profile_set_unit(printed->profile, is_waiting ? "us" : "samples");
	printed->activity = is_waiting ? WF_ACTIVITY_BLOCKED : WF_ACTIVITY_RUNNING;
	printed->knows_activity = true;
}

static struct wf_error *take_line(void *context, struct wf_line *line)
{
	struct parser *parser = context;
	struct printed *printed = &parser->printed;
	char *text = skip_blanks(line->text);
	uint64_t value;

	if (!*text)
		return NULL;
	if (text > line->text && printed_number(text, &value))
		return printed_stack(printed, value);
	if (text > line->text && !is_banner(text)) {
		parser->first_line = printed->frames.count ? parser->first_line : line->number;
		return take_frame(parser, text);
	}
	if (printed->frames.count && printed->stacks)
		wf_bad_line(&printed->bad_lines, &(struct wf_line){ .number = parser->first_line });
	printed_drop_stack(printed);
	if (is_banner(text))
		take_banner(printed, text);
	else if (wf_starts_with(text, "WARNING: "))
		wf_notes_add(&printed->profile->warnings, "bcc said: %.200s",
			     text + strlen("WARNING: "));
	else if (strcmp(text, "^C") != 0 && strcmp(text, "Detaching...") != 0)
		printed_stray_line(printed, line);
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
	WF_SCOPED(free_parser) struct parser parser = { .printed.profile = profile };

	WF_TRY(printed_read(&parser.printed, source, take_line, &parser));
	/* Only libbpf's offcputime prints waits without a banner. */
	if (!*profile->unit && parser.printed.activity == WF_ACTIVITY_BLOCKED)
		wf_profile_set_unit(profile, "us");
	if (parser.printed.frames.count)
		wf_notes_add(&profile->warnings, "it ends inside a stack, which is left out");
	return NULL;
}

static bool is_value(char *line)
{
	return skip_blanks(line) > line && printed_number(skip_blanks(line), &(uint64_t){ 0 });
}

static bool is_thread(char *line)
{
	char *text = skip_blanks(line);

	return text > line &&
	       (wf_starts_with(text, "target: ") ||
		(*text == '-' && strchr(" \t", text[1]) && without_id(text, '(') < strlen(text)));
}

static bool recognises(struct wf_cursor head)
{
	return wf_lines_any(head, is_value) &&
	       (wf_lines_any(head, is_thread) || wf_lines_any(head, is_banner));
}

const struct wf_input wf_input_bcc = {
	.name = "bcc",
	.summary = "the stacks that bcc's tools print; for render",
	.recognises = recognises,
	.read_profile = read_profile,
};
