#include "definitions.h"

static uint32_t file_id(struct wft_definitions *definitions, enum wft_table table, uint32_t id)
{
	return id < definitions->file_ids[table].count ? definitions->file_ids[table].items[id] : 0;
}

static uint32_t assign_id(struct wft_definitions *definitions, enum wft_table table, uint32_t id)
{
	uint32_t *slot = wf_vec_slot(&definitions->file_ids[table], id);

	definitions->defined[table]++;
	if (slot)
		*slot = definitions->defined[table];
	return definitions->defined[table];
}

static uint32_t string_id(struct wft_definitions *definitions, wf_name name)
{
	if (!name || file_id(definitions, WFT_STRINGS, name))
		return file_id(definitions, WFT_STRINGS, name);
	wf_buffer_add_string(&definitions->unwritten[WFT_STRINGS],
			     wf_trace_text(definitions->trace, name));
	return assign_id(definitions, WFT_STRINGS, name);
}

static uint32_t location_id(struct wft_definitions *definitions, uint32_t id)
{
	const struct wf_location *location = &definitions->trace->locations.items[id - 1].key;
	struct wf_buffer *out = &definitions->unwritten[WFT_LOCATIONS];

	if (file_id(definitions, WFT_LOCATIONS, id))
		return file_id(definitions, WFT_LOCATIONS, id);
	wf_buffer_add_varint(out, wft_zigzag(location->address - definitions->last_address));
	wf_buffer_add_varint(out, string_id(definitions, location->function));
	wf_buffer_add_varint(out, string_id(definitions, location->module));
	wf_buffer_add_varint(out, string_id(definitions, location->build_id));
	wf_buffer_add_varint(out, location->address_kind);
	definitions->last_address = location->address;
	return assign_id(definitions, WFT_LOCATIONS, id);
}

static uint32_t stack_id(struct wft_definitions *definitions, wf_stack stack)
{
	const struct wf_trace *trace = definitions->trace;
	struct wf_buffer *out = &definitions->unwritten[WFT_STACKS];

	for (; stack && !file_id(definitions, WFT_STACKS, stack);
	     stack = wf_stack_caller(trace, stack))
		wf_vec_push(&definitions->undefined_callers, stack);

	uint32_t id = file_id(definitions, WFT_STACKS, stack);

	while (definitions->undefined_callers.count) {
		stack = definitions->undefined_callers
				.items[--definitions->undefined_callers.count];
		wf_buffer_add_varint(out, definitions->defined[WFT_STACKS] - id);
		wf_buffer_add_varint(
			out, location_id(definitions, trace->stacks.items[stack - 1].key.location));
		id = assign_id(definitions, WFT_STACKS, stack);
	}
	return id;
}

static void define_shape(struct wft_definitions *definitions, const struct wf_event *shape)
{
	struct wf_buffer *out = &definitions->unwritten[WFT_SHAPES];
	uint64_t fields[WFT_FIELDS] = {
		[WFT_TYPE] = shape->type,
		[WFT_CONTEXT] = shape->context,
		[WFT_TID] = (uint32_t)shape->tid,
		[WFT_OTHER] = (uint32_t)shape->other,
		[WFT_DETAIL] = shape->detail,
		[WFT_FLAGS] = shape->flags,
		[WFT_VALUE_MASK] = wft_value_mask(shape),
	};
	uint64_t mask = 0;

	fields[WFT_NAME] = string_id(definitions, shape->name);
	fields[WFT_OTHER_NAME] = string_id(definitions, shape->other_name);
	fields[WFT_STACK] = stack_id(definitions, shape->stack);
	fields[WFT_USER_STACK] = stack_id(definitions, shape->user_stack);
	for (int i = 0; i < WFT_FIELDS; i++)
		mask |= (uint64_t)(fields[i] != 0) << i;
	wf_buffer_add_varint(out, mask);
	for (int i = 0; i < WFT_FIELDS; i++)
		if (fields[i])
			wf_buffer_add_varint(out, fields[i]);
	definitions->defined[WFT_SHAPES]++;
}

uint32_t wft_find_shape(struct wft_definitions *definitions, const struct wf_event *event,
			uint32_t previous)
{
	struct wft_shape_key key = { .value_mask = wft_value_mask(event) };

	memcpy(key.fields, (const char *)event + WFT_SHAPE_START, WFT_SHAPE_SIZE);

	struct wft_shape_row *row = wf_table_put(&definitions->shapes, &key);
	uint32_t id = wf_table_id(&definitions->shapes, row);

	if (id > definitions->defined[WFT_SHAPES])
		define_shape(definitions, event);
	if (previous)
		definitions->shapes.items[previous - 1].successor = id;
	return id;
}

size_t wft_definitions_memory(const struct wft_definitions *definitions)
{
	size_t bytes = wf_table_memory(&definitions->shapes);

	for (int i = 0; i < WFT_SHAPES; i++)
		bytes += definitions->file_ids[i].capacity * sizeof(uint32_t);
	return bytes;
}

void wft_definitions_clear(struct wft_definitions *definitions)
{
	for (int i = 0; i < WFT_SHAPES; i++)
		wf_vec_free(&definitions->file_ids[i]);
	for (int i = 0; i < WFT_TABLES; i++)
		wf_vec_free(&definitions->unwritten[i]);
	wf_table_free(&definitions->shapes);
	wf_vec_free(&definitions->undefined_callers);
	*definitions = (struct wft_definitions){ .trace = definitions->trace };
}

void wft_add_facts(struct wf_buffer *content, const struct wf_trace *trace)
{
	wf_vec_for_each(fact, &trace->facts) {
		wf_buffer_add_string(content, fact->key);
		wf_buffer_add_string(content, fact->value);
	}
	wf_vec_for_each(warning, &trace->warnings) {
		wf_buffer_add_string(content, WFT_WARNING_KEY);
		wf_buffer_add_string(content, *warning);
	}
}
