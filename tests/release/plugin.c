/* An input, a view and an output. It stands for other people's plugins, so it never changes. */
#include <wakeflame/lines.h>
#include <wakeflame/plugin.h>

struct reader {
	struct wf_trace *trace;
	const struct wf_event_sink *sink;
};

static bool recognises(struct wf_cursor head)
{
	return wf_cursor_starts_with(head, "naps\n");
}

/* Each line after the first is a switch: TIME FROM STATE TO. */
static struct wf_error *take_line(void *context, struct wf_line *line)
{
	struct reader *reader = context;
	struct wf_event event = { .type = WF_EVENT_SWITCH };
	char *at = line->text;

	if (line->number == 1)
		return NULL;
	event.time = strtoull(at, &at, 10);
	event.tid = (int32_t)strtol(at, &at, 10);
	event.detail = at[1];
	event.other = (int32_t)strtol(at + 2, NULL, 10);
	*(event.tid ? &event.name : &event.other_name) = wf_trace_name(reader->trace, "napper");
	return reader->sink->event(reader->sink->context, &event);
}

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	return wf_lines_read(source, take_line, &(struct reader){ trace, sink });
}

static void add_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct wf_slice slice;

	if (!span->wait || !wf_host_shows_span(host, span, &slice))
		return;
	slice.path = wf_path_note(host, 0, (char[]){ span->wait->state, 0 }, WF_ACTIVITY_BLOCKED);
	wf_host_emit(host, &slice);
}

static struct wf_error *write_csv(const struct wf_profile *profile,
				  const struct wf_output_options *options, FILE *out)
{
	wf_vec_for_each(node, &profile->nodes)
		fprintf(out, "%u,%s,%s\n", node->depth, wf_profile_name(profile, node->frame),
			wf_profile_value_text(profile, node->total[WF_VALUE], false).text);
	return NULL;
}

static const struct wf_input naps = { .name = "naps",
				      .recognises = recognises,
				      .read_events = read_events };
static const struct wf_view states = { .name = "states", .unit = WF_UNIT_NS, .span = add_span };
static const struct wf_output csv = { .name = "csv", .extensions = ".csv", .write = write_csv };

WF_PLUGIN(.input = &naps, .view = &states, .output = &csv);
