#include <inttypes.h>
#include <stdarg.h>

#include <wakeflame/kernel.h>

#include "kernel_frames.h"

#define MAX_FACTS 256

void wf_trace_retire_tables(struct wf_trace *trace, struct wf_trace *old)
{
	*old = (struct wf_trace){ .names = trace->names,
				  .locations = trace->locations,
				  .stacks = trace->stacks };
	*trace = (struct wf_trace){ .facts = trace->facts,
				    .warnings = trace->warnings,
				    .late_names = trace->late_names };
}

static wf_name adopt_name(struct wf_trace *trace, const struct wf_trace *from, wf_name name)
{
	return wf_trace_name(trace, wf_trace_text(from, name));
}

static wf_stack adopt_stack(struct wf_trace *trace, const struct wf_trace *from, wf_stack stack)
{
	if (!stack)
		return 0;

	wf_stack caller = adopt_stack(trace, from, wf_stack_caller(from, stack));
	struct wf_location location = wf_stack_top(from, stack)->key;

	location.function = adopt_name(trace, from, location.function);
	location.module = adopt_name(trace, from, location.module);
	location.build_id = adopt_name(trace, from, location.build_id);
	return wf_trace_call(trace, caller, wf_trace_location(trace, &location));
}

void wf_trace_adopt_event(struct wf_trace *trace, const struct wf_trace *from,
			  struct wf_event *event)
{
	event->name = adopt_name(trace, from, event->name);
	event->other_name = adopt_name(trace, from, event->other_name);
	event->stack = adopt_stack(trace, from, event->stack);
	event->user_stack = adopt_stack(trace, from, event->user_stack);
}

void wf_trace_free(struct wf_trace *trace)
{
	wf_pool_free(&trace->names);
	wf_table_free(&trace->locations);
	wf_table_free(&trace->stacks);
	wf_vec_for_each(fact, &trace->facts) {
		free(fact->key);
		free(fact->value);
	}
	wf_vec_free(&trace->facts);
	wf_notes_free(&trace->warnings);
	wf_buffer_free(&trace->late_names);
}

size_t wf_trace_memory(const struct wf_trace *trace)
{
	return wf_pool_memory(&trace->names) + wf_table_memory(&trace->locations) +
	       wf_table_memory(&trace->stacks);
}

wf_name wf_trace_format_name(struct wf_trace *trace, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return wf_trace_name(trace, text);
}

uint32_t wf_trace_location(struct wf_trace *trace, const struct wf_location *location)
{
	struct wf_location named = *location;
	size_t known = trace->locations.count;

	if (trace->kallsyms && !named.function && named.address_kind == WF_ADDRESS_RAW)
		wf_kallsyms_name(trace->kallsyms, trace, &named, false);

	struct wf_location_row *row = wf_table_put(&trace->locations, &named);

	if (row && trace->locations.count > known && named.address_kind == WF_ADDRESS_RAW)
		row->roles = wf_kernel_roles(wf_trace_text(trace, named.function));
	return wf_table_id(&trace->locations, row);
}

wf_stack wf_trace_call(struct wf_trace *trace, wf_stack caller, uint32_t location)
{
	struct wf_stack_key key = { caller, location };
	struct wf_stack_row *row = location ? wf_tree_put(&trace->stacks, caller, &key) : NULL;

	if (row && !row->depth)
		row->depth = wf_stack_depth(trace, caller) + 1;
	return wf_table_id(&trace->stacks, row);
}

wf_name wf_stack_label(struct wf_trace *trace, wf_stack stack)
{
	const struct wf_location *location = &wf_stack_top(trace, stack)->key;

	if (location->function)
		return location->function;
	if (*wf_trace_text(trace, location->module) == '[')
		return location->module;
	if (location->module)
		return wf_trace_format_name(trace, "[%s]",
					    basename(wf_trace_text(trace, location->module)));
	return wf_trace_format_name(trace, "0x%" PRIx64, location->address);
}

static struct wf_fact *find_fact(const struct wf_trace *trace, const char *key)
{
	wf_vec_for_each(fact, &trace->facts)
		if (strcmp(fact->key, key) == 0)
			return fact;
	return NULL;
}

void wf_trace_set_fact(struct wf_trace *trace, const char *key, const char *value)
{
	struct wf_fact *known = find_fact(trace, key);
	struct wf_fact fact = { wf_strdup(key), wf_strdup(value) };

	if (fact.key && fact.value) {
		if (known) {
			struct wf_fact old = *known;

			*known = fact;
			fact = old;
		} else if (trace->facts.count < MAX_FACTS && wf_vec_push(&trace->facts, fact)) {
			return;
		}
	}
	free(fact.key);
	free(fact.value);
}

void wf_trace_set_number(struct wf_trace *trace, const char *key, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	wf_trace_set_fact(trace, key, text);
}

const char *wf_trace_fact(const struct wf_trace *trace, const char *key)
{
	const struct wf_fact *fact = find_fact(trace, key);

	return fact ? fact->value : NULL;
}

uint64_t wf_trace_number(const struct wf_trace *trace, const char *key)
{
	const char *value = wf_trace_fact(trace, key);

	return value ? strtoull(value, NULL, 10) : 0;
}

char *wf_trace_command(const struct wf_trace *trace, bool with_arguments)
{
	const char *command = wf_trace_fact(trace, "command");
	const char *program = wf_trace_fact(trace, "program");

	if (!command)
		return NULL;
	if (with_arguments || program)
		return wf_strdup(with_arguments ? command : program);

	/*
	 * A space may be part of the program's path, but only the first word is surely no argument.
	 */
	size_t length = strcspn(command, " ");
	const char *slash = memrchr(command, '/', length), *name = slash ? slash + 1 : command;

	return wf_format("%.*s", (int)(command + length - name), name);
}

void wf_trace_damaged(struct wf_trace *trace, struct wf_error *cause, const char *consequence)
{
	wf_notes_add(&trace->warnings, "%s; %s", cause->message, consequence);
	wf_trace_set_number(trace, "truncated", 1);
	wf_error_free(cause);
}
