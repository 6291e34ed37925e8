/*
 * bpftrace's maps: "@name[KEY, KEY]: VALUE", where a key that is a stack has a line for each frame.
 */
#include "printed.h"

#define MAX_STACKS 8
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct parser {
	struct printed printed;
	struct printed keys; /* those that are no stacks */
	const char *wanted;
	char *chosen; /* the one map that counts */
	char *map;    /* of the entry that is being read; or NULL */
	size_t stack_starts[MAX_STACKS], stacks;
	bool in_stack;
	uint64_t first_line;
	struct wf_pool seen; /* the entries so far */
};

static size_t map_name_length(const char *text)
{
	size_t length = *text == '@' ? 1 + strspn(text + 1, NAME_BYTES) : 0;

	return text[length] == '[' ? length : 0;
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
	while (*prefixes && !wf_starts_with(name, *prefixes))
		prefixes++;
	return *prefixes;
}

/* 1 for an outermost frame of the kernel's, -1 for one of a program's, and otherwise 0. */
static int side_of_root(const char *name)
{
	static const char *const kernels[] = { "entry_",
					       "asm_",
					       "ret_from_",
					       "el0",
					       "do_syscall_",
					       "system_call",
					       "secondary_start",
					       "common_startup",
					       "__primary_switched",
					       "__secondary_switched",
					       "0xffff",
					       NULL };
	static const char *const programs[] = { "main+",	 "_start+", "__libc_",
						"start_thread+", "clone",   "__clone",
						"runtime.",	 "0x",	    NULL };

	return starts_with_any(name, kernels) ? 1 : -starts_with_any(name, programs);
}

static void reverse(struct printed_frame *frames, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		struct printed_frame first = frames[i];

		frames[i] = frames[count - 1 - i];
		frames[count - 1 - i] = first;
	}
}

/* The kernel's frames are the inner ones, in whichever order the script gave its keys. */
static void put_kernel_first(struct parser *parser)
{
	struct printed_frame *frames = parser->printed.frames.items;
	size_t count = parser->printed.frames.count, second = parser->stack_starts[1];

	if (parser->stacks != 2 ||
	    side_of_root(frames[count - 1].name) <= side_of_root(frames[second - 1].name))
		return;
	reverse(frames, second);
	reverse(frames + second, count - second);
	reverse(frames, count);
}

static void drop_entry(struct parser *parser)
{
	printed_drop_stack(&parser->printed);
	printed_drop_stack(&parser->keys);
	free(parser->map);
	parser->map = NULL;
	parser->stacks = 0;
}

static bool is_chosen(struct parser *parser)
{
	const char *wanted = parser->wanted;

	if (!parser->chosen &&
	    (wanted ? strcmp(parser->map + (*wanted != '@'), wanted) == 0 : parser->stacks != 0))
		parser->chosen = wf_strdup(parser->map);
	if (parser->chosen && strcmp(parser->chosen, parser->map) == 0)
		return true;
	if (parser->stacks && !wanted)
		wf_notes_add(
			&parser->printed.profile->warnings,
			"it has other maps of stacks, which are left out; only %.64s is shown, "
			"and --event chooses",
			parser->chosen ?: "");
	return false;
}

/* Offsets tell entries apart, so this comes before they are dropped. */
static void note_if_repeated(struct parser *parser)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer key = { 0 };
	size_t known = parser->seen.blobs.count;

	wf_vec_for_each(frame, &parser->printed.frames)
		wf_buffer_add_string(&key, frame->name);
	if (wf_pool_intern(&parser->seen, key.items, key.count) &&
	    parser->seen.blobs.count == known)
		wf_notes_add(
			&parser->printed.profile->warnings,
			"it has the same stack more than once, and the values are added up; that "
			"is wrong if the script printed its map again without clearing it");
}

static struct wf_error *end_entry(struct parser *parser, uint64_t value)
{
	if (!is_chosen(parser))
		return NULL;
	put_kernel_first(parser);
	for (size_t i = parser->keys.frames.count; i-- > 0;) {
		const char *key = parser->keys.frames.items[i].name;

		WF_TRY(printed_frame(&parser->printed, key, strlen(key),
				     i ? WF_FRAME_NOTE : WF_FRAME_THREAD));
	}
	note_if_repeated(parser);
	wf_vec_for_each(frame, &parser->printed.frames)
		if (frame->kind == WF_FRAME_KERNEL)
			frame->name[printed_without_offset(frame->name, strlen(frame->name))] =
				'\0';
	return printed_stack(&parser->printed, value);
}

/* What stands between the stacks: keys, commas, and at last "]: VALUE". */
static struct wf_error *take_keys(struct parser *parser, char *text, const struct wf_line *line)
{
	char *end = strrchr(text, ']');
	bool is_last = end && end[1] == ':';
	uint64_t value;

	parser->in_stack = false;
	if (is_last)
		*end = '\0';
	for (char *key; (key = strsep(&text, ","));)
		if (*(key = skip_blanks(key)))
			WF_TRY(printed_frame(&parser->keys, key, strlen(key), WF_FRAME_THREAD));
	if (!is_last)
		return NULL;

	struct wf_error *error = NULL;

	if (printed_number(skip_blanks(end + strlen("]:")), &value))
		error = end_entry(parser, value);
	else if (parser->chosen && is_chosen(parser))
		wf_bad_line(&parser->printed.bad_lines, line);
	drop_entry(parser);
	return error;
}

/* In the mode `perf`, a frame is "ADDRESS FUNCTION+OFFSET (MODULE)". */
static struct wf_error *take_frame(struct parser *parser, char *text)
{
	size_t address = strspn(text, "0123456789abcdef");
	char *module = wf_ends_with(text, ")") ? strstr(text, " (/") ?: strstr(text, " ([") : NULL;

	if (!parser->in_stack && parser->stacks < MAX_STACKS)
		parser->stack_starts[parser->stacks++] = parser->printed.frames.count;
	parser->in_stack = true;
	if (module)
		*module = '\0';
	if (text[address] == ' ' && strcspn(text, "0123456789") < address)
		text = skip_blanks(text + address);
	return printed_frame(&parser->printed, text, strlen(text), WF_FRAME_KERNEL);
}

static struct wf_error *take_line(void *context, struct wf_line *line)
{
	struct parser *parser = context;
	char *text = skip_blanks(line->text);
	size_t name_length = map_name_length(text);

	if (name_length) {
		if (parser->map)
			wf_bad_line(&parser->printed.bad_lines,
				    &(struct wf_line){ .number = parser->first_line });
		drop_entry(parser);
		parser->first_line = line->number;
		parser->map = wf_format("%.*s", (int)name_length, text);
		return parser->map ? take_keys(parser, text + name_length + 1, line)
				   : wf_memory_check();
	}
	if (wf_starts_with(text, "Lost ") && wf_ends_with(text, " events"))
		wf_notes_add(&parser->printed.profile->warnings, "bpftrace lost events");
	/* A script may print anything between its maps. */
	if (!*text || !parser->map)
		return NULL;
	return *text == ',' || *text == ']' ? take_keys(parser, text, line)
					    : take_frame(parser, text);
}

static void free_parser(struct parser *parser)
{
	drop_entry(parser);
	printed_free(&parser->printed);
	printed_free(&parser->keys);
	wf_pool_free(&parser->seen);
	free(parser->chosen);
}

static struct wf_error *read_profile(struct wf_source *source,
				     const struct wf_input_options *options,
				     struct wf_profile *profile)
{
	WF_SCOPED(free_parser)
	struct parser parser = { .printed.profile = profile, .wanted = options->event };

	WF_TRY(printed_read(&parser.printed, source, take_line, &parser));
	if (parser.map)
		wf_notes_add(&profile->warnings, "it ends inside a stack, which is left out");
	if (parser.printed.stacks)
		return NULL;
	if (parser.wanted)
		return wf_fail(WF_ERR_NO_DATA, "it has no map '%s' of numbers", parser.wanted);
	return wf_fail(WF_ERR_NO_DATA, "none of its maps gives a stack one number, as count() and "
				       "sum() do");
}

static bool opens_stack(char *line)
{
	char *text = skip_blanks(line);

	return map_name_length(text) && (wf_ends_with(text, "[") || wf_ends_with(text, ","));
}

static bool recognises(struct wf_cursor head)
{
	return wf_lines_any(head, opens_stack);
}

const struct wf_input wf_input_bpftrace = {
	.name = "bpftrace",
	.summary = "bpftrace's maps with stacks as keys; for render",
	.recognises = recognises,
	.read_profile = read_profile,
};
