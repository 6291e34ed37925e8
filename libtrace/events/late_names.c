#include "late_names.h"

/* They must fit in one chunk of a file. Names stop at half of this, and withdrawals go on. */
#define MOST_BYTES (32 << 20)

void wf_late_name_add(struct wf_trace *trace, const char *build_id, uint64_t address,
		      const char *name)
{
	if (trace->late_names.count > (*name ? MOST_BYTES / 2 : MOST_BYTES)) {
		wf_notes_add(&trace->warnings,
			     "perf maps changed too much after their code had run; some JIT frames "
			     "lack a name, or have an outdated one");
		return;
	}
	wf_buffer_add_string(&trace->late_names, build_id);
	wf_buffer_add_varint(&trace->late_names, address);
	wf_buffer_add_string(&trace->late_names, name);
}

void wf_late_names_read(struct wf_late_names *names, struct wf_trace *trace, struct wf_cursor bytes)
{
	while (wf_cursor_left(&bytes)) {
		struct wf_cursor build_id = wf_cursor_counted(&bytes);
		struct wf_late_key key = { .address = wf_cursor_varint(&bytes) };
		struct wf_cursor name = wf_cursor_counted(&bytes);

		if (bytes.overrun)
			return;
		key.build_id = wf_trace_name_bytes(trace, build_id.at, wf_cursor_left(&build_id));

		struct wf_late_name *row = wf_table_put(&names->rows, &key);

		if (row && wf_cursor_left(&name))
			row->name = wf_trace_name_bytes(trace, name.at, wf_cursor_left(&name));
		else if (row)
			row->is_withdrawn = true;
	}
}

void wf_late_names_apply(const struct wf_late_names *names, struct wf_trace *trace,
			 struct wf_location *location)
{
	struct wf_late_key key = { location->address, location->build_id };
	const struct wf_late_name *row = wf_table_get(&names->rows, &key);

	if (row && row->is_withdrawn) {
		location->function = 0;
		location->build_id = wf_trace_name(trace, WF_DISPUTED_CODE);
	} else if (row && !location->function) {
		location->function = row->name;
	}
}
