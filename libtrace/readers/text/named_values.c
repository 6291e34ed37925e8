/* With options/fields, tracefs prints each field of a record as "name=text" or "name=0x1c (28)". */
#include "libtrace/ftrace/task_state.h"
#include "libtrace/ftrace/tracepoints.h"
#include "text.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz_0123456789"

static const char *find_value(const char *text, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = text; (at = strstr(at, name)); at++)
		if ((at == text || at[-1] == ' ') && at[length] == '=')
			return at + length + 1;
	return NULL;
}

/* A text field ends where a number's name begins. */
static size_t text_length(const char *text)
{
	struct match number;

	for (const char *at = text; (at = strchr(at, ' ')); at++)
		if (match_at(at + 1 + strspn(at + 1, NAME_BYTES), "=0x%x (%d)", &number))
			return at - text;
	return strlen(text);
}

static bool read_field(struct wf_trace *trace, const char *text, const char *field, uint64_t *value)
{
	bool is_optional = *field == '?';
	const char *name = field + is_optional + (strchr("$&@", field[is_optional]) != NULL);
	const char *printed = find_value(text, name);
	struct match number;

	if (!printed)
		return is_optional;
	if (field[is_optional] == '$') {
		*value = wf_trace_name_bytes(trace, printed, text_length(printed));
		return true;
	}
	if (name != field + is_optional || !match_at(printed, "0x%x (%d)", &number))
		return is_optional;
	*value = (uint64_t)number.numbers[0];
	return true;
}

bool parse_named_values(struct wf_trace *trace, const char *name, const char *text,
			struct wf_event *event)
{
	struct wf_fields fields = { .trace = trace, .tracepoint = name };
	struct match number;

	if (!match_first(text, "=0x%x (%d)", &number))
		return false;

	const struct wf_decoder *decoder = wf_decoder_of(NULL, name);

	/* Only its function's name would tell the tick's timer, and that is not printed. */
	if (!decoder || decoder->type == WF_EVENT_SAMPLE)
		return false;
	for (size_t i = 0; i < WF_MAX_FIELDS; i++)
		if (decoder->fields[i] &&
		    !read_field(trace, text, decoder->fields[i], &fields.values[i]))
			return false;
	wf_decode(decoder, &fields, event);
	if (event->type == WF_EVENT_SWITCH) {
		struct wf_task_states states;

		wf_task_states_parse(&states, "");
		event->detail = (uint8_t)wf_task_state(&states, event->value, event->tid, "");
		event->value = 0;
	}
	return true;
}
