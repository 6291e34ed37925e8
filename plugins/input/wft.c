#include <wakeflame/plugin.h>
#include <wakeflame/wft.h>

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	return wf_wft_read_parts(source, options->later_parts, trace, sink);
}

const struct wf_input wf_input_wft = {
	.name = "wft",
	.summary = "wakeflame's own recordings",
	.recognises = wf_wft_recognises,
	.read_events = read_events,
};
