/* Learns from a kernel's format files where the fields of its records are. */
#include <event-parse.h>

#include "decoder.h"
#include "libtrace/events/kinds.h"

#define MAX_EVENT_ID 0xffff
#define MAX_PAGE_SIZE (1 << 24)
#define COMMON_FIELDS_SIZE 8

static const struct wf_decoder kernel_stack = { "ftrace", "kernel_stack",
						.fields = { "?size", "caller" } };
static const struct wf_decoder user_stack = { "ftrace", "user_stack",
					      .fields = { "?tgid", "caller" } };

struct wf_ftrace *wf_ftrace_new(struct wf_trace *trace, const struct wf_kallsyms *kallsyms,
				bool big_endian)
{
	struct wf_ftrace *ftrace = wf_alloc(1, sizeof(*ftrace));

	if (!ftrace)
		return NULL;
	ftrace->trace = trace;
	ftrace->kallsyms = kallsyms;
	ftrace->big_endian = big_endian;
	ftrace->last_record = ftrace->recent;
	ftrace->tep = tep_alloc();
	if (!ftrace->tep) {
		free(ftrace);
		return NULL;
	}
	tep_set_loglevel(TEP_LOG_NONE);
	return ftrace;
}

void wf_ftrace_free(struct wf_ftrace *ftrace)
{
	if (!ftrace)
		return;
	wf_ftrace_forget_ids(ftrace);
	wf_vec_for_each(format, &ftrace->formats)
		free(format->title);
	wf_vec_free(&ftrace->formats);
	tep_free(ftrace->tep);
	free(ftrace);
}

void wf_ftrace_forget_ids(struct wf_ftrace *ftrace)
{
	wf_pool_free(&ftrace->raw_stacks);
	wf_vec_free(&ftrace->stacks);
	memset(&ftrace->frames, 0, sizeof(ftrace->frames));
	memset(ftrace->hosts, 0, sizeof(ftrace->hosts));
	memset(ftrace->recent, 0, sizeof(ftrace->recent));
	wf_vec_for_each(format, &ftrace->formats)
		format->title_name = 0;
}

size_t wf_ftrace_memory(const struct wf_ftrace *ftrace)
{
	return wf_pool_memory(&ftrace->raw_stacks) +
	       ftrace->stacks.capacity * sizeof(*ftrace->stacks.items);
}

void wf_ftrace_choose(struct wf_ftrace *ftrace, const char *tracepoint)
{
	ftrace->chosen = tracepoint;
}

const char *wf_ftrace_title(const struct wf_ftrace *ftrace, uint64_t id)
{
	return id < ftrace->formats.count ? ftrace->formats.items[id].title : NULL;
}

size_t wf_ftrace_page_size(const struct wf_ftrace *ftrace)
{
	return ftrace->page_size;
}

void wf_ftrace_set_tick(struct wf_ftrace *ftrace, enum wf_tick_source source, uint64_t period)
{
	ftrace->tick_source = source;
	ftrace->tick_period = period;
	ftrace->tick_function = source == WF_TICK_HRTIMER ? wf_kallsyms_tick(ftrace->kallsyms) : 0;
}

/* The number after the first `label` that follows `anchor`, or 0. */
static uint64_t number_after(const char *text, const char *anchor, const char *label)
{
	const char *at = strstr(text, anchor);

	at = at ? strstr(at, label) : NULL;
	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

struct wf_error *wf_ftrace_set_header(struct wf_ftrace *ftrace, const char *text, size_t size)
{
	WF_SCOPED(wf_drop_memory) char *header = wf_format("%.*s", (int)size, text);

	if (!header)
		return wf_out_of_memory();

	uint64_t long_size = number_after(header, " commit;", "size:");
	uint64_t data_offset = number_after(header, " data;", "offset:");
	uint64_t data_size = number_after(header, " data;", "size:");

	if ((long_size != 4 && long_size != 8) || data_offset < sizeof(uint64_t) + long_size ||
	    data_offset > MAX_PAGE_SIZE || !data_size || data_size > MAX_PAGE_SIZE)
		return wf_fail(WF_ERR_DAMAGED, "the ring buffer's header_page makes no sense");
	ftrace->long_size = (uint32_t)long_size;
	ftrace->data_offset = (uint32_t)data_offset;
	ftrace->page_size = (uint32_t)(data_offset + data_size);
	return NULL;
}

static void identify(struct record_format *format, const char *system, const char *name)
{
	bool is_ftraces = strcmp(system, "ftrace") == 0;

	if (is_ftraces && strcmp(name, kernel_stack.name) == 0) {
		format->kind = RECORD_KERNEL_STACK;
		format->decoder = &kernel_stack;
	} else if (is_ftraces && strcmp(name, user_stack.name) == 0) {
		format->kind = RECORD_USER_STACK;
		format->decoder = &user_stack;
	} else {
		format->decoder = wf_decoder_of(system, name);
		format->kind = format->decoder ? RECORD_DECODED : RECORD_OTHER;
	}
}

static bool locate_field(struct record_format *format, int index, struct tep_event *event)
{
	const char *name = format->decoder->fields[index];
	bool optional = name[0] == '?';
	uint8_t type = strchr("$&@", name[optional]) ? name[optional] : FIELD_NUMBER;
	const struct tep_format_field *found = tep_find_field(event, name + optional + !!type);

	if (!found)
		return optional;
	if (found->offset < COMMON_FIELDS_SIZE || found->offset > MAX_PAGE_SIZE ||
	    found->size < 0 || found->size > MAX_PAGE_SIZE)
		return false;

	struct field *field = &format->fields[index];
	/* A stack's declared length is not its real one. */
	bool open_ended = strcmp(name, "caller") == 0;

	*field = (struct field){
		.offset = found->offset,
		.size = open_ended ? 0 : found->size,
		.present = true,
		.type = type,
		.indirect = found->flags & TEP_FIELD_IS_DYNAMIC,
		.relative = found->flags & TEP_FIELD_IS_RELATIVE,
	};
	format->least_size = WF_MAX(format->least_size, field->offset + field->size);
	if (field->indirect)
		return field->size == sizeof(uint32_t);
	return type == FIELD_TEXT || type == FIELD_SOCKET || open_ended ||
	       (field->size <= sizeof(uint64_t) && __builtin_popcount(field->size) == 1);
}

#define DIGITS "0123456789"
#define WORD_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

static bool skip_text(const char **at, const char *text)
{
	bool found = wf_starts_with(*at, text);

	*at += found ? strlen(text) : 0;
	return found;
}

static bool skip_run(const char **at, const char *bytes)
{
	size_t length = strspn(*at, bytes);

	*at += length;
	return length;
}

static bool skip_word(const char **at)
{
	return !strspn(*at, DIGITS) && skip_run(at, WORD_BYTES);
}

static bool skip_number(const char **at, const char *label)
{
	return skip_text(at, label) && skip_run(at, DIGITS) && skip_text(at, ";");
}

/* Such as "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;" */
static bool is_field_line(const char *at)
{
	int words = 0;

	if (!skip_text(&at, "\tfield:") || strstr(at, "__attribute__"))
		return false;

	bool is_dynamic = wf_starts_with(at, "__data_loc ") || wf_starts_with(at, "__rel_loc ");

	do {
		if (!skip_word(&at))
			return false;
		words++;
	} while (skip_text(&at, " * ") || skip_text(&at, " "));
	if (is_dynamic && skip_text(&at, "[] ")) {
		if (!skip_word(&at))
			return false;
	} else if (skip_text(&at, "[")) {
		skip_run(&at, WORD_BYTES);
		if (!skip_text(&at, "]"))
			return false;
	}
	return words > 1 && skip_number(&at, ";\toffset:") && skip_number(&at, "\tsize:") &&
	       (!*at || (skip_number(&at, "\tsigned:") && !*at));
}

/* Such as "saddr[sizeof(struct sockaddr_in6)]". The line gives the size anyway. */
static void drop_computed_length(char *line)
{
	char *start = strstr(line, "[sizeof("), *end = start ? strchr(start, ']') : NULL;

	if (end)
		memmove(start + 1, end, strlen(end) + 1);
}

/* libtraceevent can crash on text that it does not expect, so it gets just the sound fields. */
static struct tep_event *parse_fields(struct wf_ftrace *ftrace, const char *system, char *text)
{
	static const char start[] = "name: event\nID: 1\nformat:\n"
				    "\tfield:short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n";
	WF_SCOPED(wf_buffer_free) struct wf_buffer fields = { 0 };
	struct tep_event *event = NULL;

	wf_buffer_add(&fields, start, strlen(start));
	for (char *line; (line = strsep(&text, "\n"));) {
		drop_computed_length(line);
		if (!is_field_line(line))
			continue;
		wf_buffer_add(&fields, line, strlen(line));
		wf_buffer_add(&fields, "\n", 1);
	}
	wf_buffer_add(&fields, "\nprint fmt: \"\"\n", strlen("\nprint fmt: \"\"\n"));
	if (fields.count > strlen(start))
		tep_parse_format(ftrace->tep, &event, (const char *)fields.items, fields.count,
				 system);
	return event;
}

static bool locate_fields(struct wf_ftrace *ftrace, struct record_format *format, char *text)
{
	const char *print_format = strstr(text, "print fmt:");

	if (format->decoder->type == WF_EVENT_SWITCH)
		wf_task_states_parse(&ftrace->states, print_format ? print_format : "");

	struct tep_event *event = parse_fields(ftrace, format->decoder->system, text);

	if (!event)
		return false;
	for (int i = 0; i < WF_MAX_FIELDS; i++)
		if (format->decoder->fields[i] && !locate_field(format, i, event))
			return false;
	return true;
}

struct wf_error *wf_ftrace_add_format(struct wf_ftrace *ftrace, const char *system,
				      const char *text, size_t size)
{
	WF_SCOPED(wf_drop_memory) char *copy = wf_format("%.*s", (int)size, text);
	char name[128];

	if (!copy)
		return wf_out_of_memory();

	uint64_t id = number_after(copy, "\n", "ID:");

	if (sscanf(copy, "name: %127s", name) != 1 || id > MAX_EVENT_ID)
		return wf_fail(WF_ERR_DAMAGED, "an event format of '%s' has no name or id", system);

	struct record_format *format = wf_vec_slot(&ftrace->formats, id);

	if (!format || format->kind != RECORD_UNKNOWN)
		return wf_memory_check();
	*format = (struct record_format){ .least_size = COMMON_FIELDS_SIZE,
					  .title = wf_strdup(name) };
	identify(format, system, name);
	if (ftrace->chosen) {
		WF_SCOPED(wf_drop_memory) char *whole = wf_format("%s:%s", system, name);

		format->is_chosen = whole && wf_is_same_tracepoint(whole, ftrace->chosen);
	}
	if (!format->title || (format->decoder && !locate_fields(ftrace, format, copy))) {
		format->kind = RECORD_OTHER;
		WF_TRY(wf_memory_check());
		/* A trace is of use without its resources, whose events change with the kernel. */
		if (wf_event_kind(format->decoder->type)->traits & WF_KIND_OF_RESOURCE)
			return NULL;
		return wf_fail(WF_ERR_DAMAGED, "the format of %s lacks fields that it must have",
			       name);
	}
	return NULL;
}
