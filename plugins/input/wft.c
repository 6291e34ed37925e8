#include <wakeflame/plugin.h>
#include <wakeflame/wft.h>

const struct wf_input wf_input_wft = {
	.name = "wft",
	.summary = "wakeflame's own recordings",
	.recognises = wf_wft_recognises,
	.read_events = wf_wft_read,
};
