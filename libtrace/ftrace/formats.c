/* Learns from a kernel's format files where the fields of its records are. */
#include <event-parse.h>

#include "decoder.h"

#define MAX_EVENT_ID 0xffff
#define MAX_PAGE_SIZE (1 << 24)
#define COMMON_FIELDS_SIZE 8

/* Field names in the order of enum field_use. A leading '?' marks one that may be missing. */
static const struct known_event {
	const char *system, *name;
	enum record_kind kind;
	const char *fields[FIELD_USES];
} known_events[] = {
	{ "ftrace", "kernel_stack", RECORD_KERNEL_STACK, { [FIELD_OTHER] = "?size", "caller" } },
	{ "ftrace", "user_stack", RECORD_USER_STACK, { [FIELD_OTHER] = "?tgid", "caller" } },
	{ "ftrace", "print", RECORD_MARKER, { [FIELD_OTHER_NAME] = "buf" } },
	{ "sched",
	  "sched_switch",
	  RECORD_SWITCH,
	  { "prev_pid", "prev_comm", "next_pid", "next_comm", "prev_state" } },
	{ "sched", "sched_waking", RECORD_WAKING, { [FIELD_OTHER] = "pid", "comm" } },
	{ "sched", "sched_wakeup", RECORD_WAKEUP, { [FIELD_OTHER] = "pid", "comm" } },
	{ "sched", "sched_wakeup_new", RECORD_FORK, { [FIELD_OTHER] = "pid", "comm" } },
	{ "sched",
	  "sched_process_fork",
	  RECORD_FORK,
	  { "parent_pid", "parent_comm", "child_pid", "child_comm" } },
	{ "task",
	  "task_newtask",
	  RECORD_FORK,
	  { [FIELD_OTHER] = "pid", "comm", [FIELD_FLAGS] = "clone_flags" } },
	{ "sched", "sched_process_exec", RECORD_EXEC, { "pid", NULL, "old_pid", "filename" } },
	{ "task", "task_rename", RECORD_RENAME, { [FIELD_OTHER] = "?pid", "newcomm" } },
	{ "sched", "sched_process_exit", RECORD_EXIT, { "pid", "comm" } },
	{ "timer", "hrtimer_expire_entry", RECORD_HRTIMER, { [FIELD_VALUE] = "?function" } },
	{ "irq", "irq_handler_entry", RECORD_LINE_ENTRY, { [FIELD_OTHER] = "irq", "name" } },
	{ "irq", "irq_handler_exit", RECORD_LINE_EXIT, { [FIELD_OTHER] = "irq" } },
	{ "irq", "softirq_entry", RECORD_SOFTIRQ_ENTRY, { [FIELD_OTHER] = "vec" } },
	{ "irq", "softirq_exit", RECORD_SOFTIRQ_EXIT, { [FIELD_OTHER] = "vec" } },
	{ "irq_vectors", "_entry", RECORD_VECTOR_ENTRY, { [FIELD_OTHER] = "vector" } },
	{ "irq_vectors", "_exit", RECORD_VECTOR_EXIT, { [FIELD_OTHER] = "vector" } },
};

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
	memset(ftrace->recent, 0, sizeof(ftrace->recent));
	memset(ftrace->softirq_names, 0, sizeof(ftrace->softirq_names));
	wf_vec_for_each(format, &ftrace->formats)
		format->title_name = 0;
}

size_t wf_ftrace_memory(const struct wf_ftrace *ftrace)
{
	return wf_pool_memory(&ftrace->raw_stacks) +
	       ftrace->stacks.capacity * sizeof(*ftrace->stacks.items);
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

static const struct known_event *find_known(const char *system, const char *name)
{
	for (size_t i = 0; i < WF_COUNT(known_events); i++) {
		const struct known_event *known = &known_events[i];

		if (strcmp(known->system, system) == 0 &&
		    (known->name[0] == '_' ? wf_ends_with(name, known->name)
					   : strcmp(name, known->name) == 0))
			return known;
	}
	return NULL;
}

static bool locate_field(struct record_format *format, enum field_use use, struct tep_event *event,
			 const char *name)
{
	bool optional = name[0] == '?';
	const struct tep_format_field *found = tep_find_field(event, name + optional);

	if (!found)
		return optional;
	if (found->offset < COMMON_FIELDS_SIZE || found->offset > MAX_PAGE_SIZE ||
	    found->size < 0 || found->size > MAX_PAGE_SIZE)
		return false;

	struct field *field = &format->fields[use];
	bool is_text = use == FIELD_NAME || use == FIELD_OTHER_NAME;
	/* A stack's declared length is not its real one. */
	bool open_ended = strcmp(name, "caller") == 0;

	*field = (struct field){
		.offset = found->offset,
		.size = open_ended ? 0 : found->size,
		.present = true,
		.indirect = found->flags & TEP_FIELD_IS_DYNAMIC,
		.relative = found->flags & TEP_FIELD_IS_RELATIVE,
	};
	format->least_size = WF_MAX(format->least_size, field->offset + field->size);
	if (field->indirect)
		return field->size == sizeof(uint32_t);
	return is_text || (field->size <= sizeof(uint64_t) && __builtin_popcount(field->size) == 1);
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
	do {
		if (strspn(at, DIGITS) || !skip_run(&at, WORD_BYTES))
			return false;
		words++;
	} while (skip_text(&at, "[] ") || skip_text(&at, " * ") || skip_text(&at, " "));
	if (skip_text(&at, "[")) {
		skip_run(&at, WORD_BYTES);
		if (!skip_text(&at, "]"))
			return false;
	}
	return words > 1 && skip_number(&at, ";\toffset:") && skip_number(&at, "\tsize:") &&
	       (!*at || (skip_number(&at, "\tsigned:") && !*at));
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

static bool locate_fields(struct wf_ftrace *ftrace, struct record_format *format,
			  const struct known_event *known, char *text)
{
	const char *print_format = strstr(text, "print fmt:");

	if (known->kind == RECORD_SWITCH)
		wf_task_states_parse(&ftrace->states, print_format ? print_format : "");

	struct tep_event *event = parse_fields(ftrace, known->system, text);

	if (!event)
		return false;
	for (int use = 0; use < FIELD_USES; use++)
		if (known->fields[use] && !locate_field(format, use, event, known->fields[use]))
			return false;
	format->kind = known->kind;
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
	const struct known_event *known = find_known(system, name);

	if (!format || format->kind != RECORD_UNKNOWN)
		return wf_memory_check();
	*format = (struct record_format){ .kind = RECORD_OTHER,
					  .least_size = COMMON_FIELDS_SIZE,
					  .title = wf_strdup(name) };
	if (known && !locate_fields(ftrace, format, known, copy))
		return wf_fail(WF_ERR_DAMAGED, "the format of %s lacks fields that it must have",
			       name);
	return wf_memory_check();
}
