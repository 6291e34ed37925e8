#include "events_chunk.h"

static void reject_unless(struct wf_cursor *cursor, bool valid)
{
	if (!valid) {
		cursor->overrun = true;
		cursor->at = cursor->end;
	}
}

static uint32_t resolve(const struct wft_tables *tables, enum wft_table table, uint64_t id,
			struct wf_cursor *cursor)
{
	bool defined = id <= tables->trace_ids[table].count;

	reject_unless(cursor, defined);
	return id && defined ? tables->trace_ids[table].items[id - 1] : 0;
}

static void read_string(struct wft_tables *tables, struct wf_cursor *in)
{
	struct wf_cursor text = wf_cursor_counted(in);

	wf_vec_push(&tables->trace_ids[WFT_STRINGS],
		    wf_trace_name_bytes(tables->trace, text.at, wf_cursor_left(&text)));
}

static void read_location(struct wft_tables *tables, struct wf_cursor *in)
{
	struct wf_location location;

	location.address = tables->last_address += wft_unzigzag(wf_cursor_varint(in));
	location.function = resolve(tables, WFT_STRINGS, wf_cursor_varint(in), in);
	location.module = resolve(tables, WFT_STRINGS, wf_cursor_varint(in), in);
	location.build_id = resolve(tables, WFT_STRINGS, wf_cursor_varint(in), in);
	location.address_kind = (uint32_t)wf_cursor_varint(in);
	if (location.address_kind == WF_ADDRESS_JIT)
		wf_late_names_apply(tables->late_names(tables->context), tables->trace, &location);
	wf_vec_push(&tables->trace_ids[WFT_LOCATIONS], wf_trace_location(tables->trace, &location));
}

static void read_stack(struct wft_tables *tables, struct wf_cursor *in)
{
	uint64_t caller_id = tables->trace_ids[WFT_STACKS].count - wf_cursor_varint(in);
	wf_stack caller = resolve(tables, WFT_STACKS, caller_id, in);
	uint32_t location = resolve(tables, WFT_LOCATIONS, wf_cursor_varint(in), in);

	tables->too_deep |= wf_stack_depth(tables->trace, caller) >= WF_MAX_STACK_DEPTH;
	reject_unless(in, location && !tables->too_deep);
	wf_vec_push(&tables->trace_ids[WFT_STACKS], wf_trace_call(tables->trace, caller, location));
}

static void read_shape(struct wft_tables *tables, struct wf_cursor *in)
{
	uint64_t fields[64] = { 0 };

	for (uint64_t mask = wf_cursor_varint(in); mask; mask &= mask - 1)
		fields[__builtin_ctzll(mask)] = wf_cursor_varint(in);

	struct wf_event shape = {
		.type = (uint8_t)fields[WFT_TYPE],
		.context = (uint8_t)fields[WFT_CONTEXT],
		.detail = (uint8_t)fields[WFT_DETAIL],
		.flags = (uint8_t)fields[WFT_FLAGS],
		.tid = (int32_t)fields[WFT_TID],
		.other = (int32_t)fields[WFT_OTHER],
		.value = fields[WFT_VALUE],
		.name = resolve(tables, WFT_STRINGS, fields[WFT_NAME], in),
		.other_name = resolve(tables, WFT_STRINGS, fields[WFT_OTHER_NAME], in),
		.stack = resolve(tables, WFT_STACKS, fields[WFT_STACK], in),
		.user_stack = resolve(tables, WFT_STACKS, fields[WFT_USER_STACK], in),
	};

	reject_unless(in,
		      fields[WFT_TYPE] <= UINT8_MAX && fields[WFT_CONTEXT] <= WF_CONTEXT_UNKNOWN);
	wf_vec_push(&tables->shapes, (struct wft_shape){ shape, fields[WFT_VALUE_MASK] });
}

static struct wf_error *read_definitions(struct wft_tables *tables, struct wf_cursor *body)
{
	static const struct {
		const char *name;
		void (*read)(struct wft_tables *tables, struct wf_cursor *in);
	} kinds[WFT_TABLES] = {
		{ "string", read_string },
		{ "location", read_location },
		{ "stack", read_stack },
		{ "shape", read_shape },
	};

	for (int i = 0; i < WFT_TABLES; i++) {
		struct wf_cursor in = wf_cursor_counted(body);

		while (wf_cursor_left(&in))
			kinds[i].read(tables, &in);
		WF_TRY(wf_memory_check());
		if (tables->too_deep)
			return wf_too_deep(WF_MAX_STACK_DEPTH);
		if (in.overrun)
			return wf_fail(WF_ERR_DAMAGED, "it has an invalid %s", kinds[i].name);
	}
	return NULL;
}

struct columns {
	struct wf_cursor shapes, time_low, time_high, values[WFT_VALUES];
};

/* Columns past those that this release knows are left unread. */
static bool read_values(struct columns *columns, uint64_t mask, uint64_t last[WFT_VALUES],
			struct wf_event *event)
{
	for (int i = 0; i < WFT_VALUES; i++) {
		if (!(mask >> i & 1))
			continue;
		last[i] += wft_unzigzag(wf_cursor_varint(&columns->values[i]));
		*(i ? &event->more[i - 1] : &event->value) = last[i];
		if (columns->values[i].overrun)
			return false;
	}
	return true;
}

static struct wf_error *read_run(const struct wft_tables *tables, struct wf_cursor *runs,
				 struct columns *columns, struct wf_merge *merge)
{
	uint64_t lane = wf_cursor_varint(runs), cpu_plus_one = wf_cursor_varint(runs);
	uint64_t count = wf_cursor_varint(runs), time = wf_cursor_varint(runs);
	const uint8_t *low = wf_cursor_take(&columns->time_low, count);
	uint64_t last_values[WFT_VALUES] = { 0 };

	if (cpu_plus_one > WF_MAX_CPUS)
		return wf_too_many_cpus();
	if (!low || lane >= WF_MAX_LANES)
		return wf_fail(WF_ERR_DAMAGED, "it has an invalid run of events");
	for (uint64_t i = 0; i < count; i++) {
		uint64_t shape = wf_cursor_varint(&columns->shapes);

		time += wf_cursor_varint(&columns->time_high) << 8 | low[i];
		if (shape - 1 >= tables->shapes.count || columns->time_high.overrun)
			return wf_fail(WF_ERR_DAMAGED, "it has an invalid event");

		const struct wft_shape *row = &tables->shapes.items[shape - 1];
		struct wf_event event = row->event;

		if (row->value_mask && !read_values(columns, row->value_mask, last_values, &event))
			return wf_fail(WF_ERR_DAMAGED, "it has an event without its values");
		event.time = time;
		event.cpu = (int32_t)cpu_plus_one - 1;
		wf_merge_push(merge, (uint32_t)lane, &event);
	}
	return NULL;
}

struct wf_error *wft_read_events(struct wft_tables *tables, struct wf_cursor *body,
				 struct wf_merge *merge, uint64_t *watermark)
{
	const int fields_of_a_run = 4;

	*watermark = wf_cursor_varint(body);
	WF_TRY(read_definitions(tables, body));

	uint64_t run_count = wf_cursor_varint(body);
	struct wf_cursor runs = *body;
	struct columns columns = { 0 };

	for (uint64_t i = 0; i < run_count && !body->overrun; i++)
		for (int field = 0; field < fields_of_a_run; field++)
			wf_cursor_varint(body);
	columns.shapes = wf_cursor_counted(body);
	columns.time_low = wf_cursor_counted(body);
	columns.time_high = wf_cursor_counted(body);
	for (int i = 0; i < WFT_VALUES && wf_cursor_left(body); i++)
		columns.values[i] = wf_cursor_counted(body);
	if (body->overrun)
		return wf_fail(WF_ERR_DAMAGED, "its columns are cut short");
	for (uint64_t i = 0; i < run_count; i++)
		WF_TRY(read_run(tables, &runs, &columns, merge));
	return wf_memory_check();
}

void wft_tables_clear(struct wft_tables *tables)
{
	for (int i = 0; i < WFT_SHAPES; i++)
		wf_vec_free(&tables->trace_ids[i]);
	wf_vec_free(&tables->shapes);
	tables->last_address = 0;
}
