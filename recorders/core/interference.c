/* Makes a gap of all CPUs for as long as someone else has changed our instances. */
#include <wakeflame/text.h>

#include "core.h"

#define CHECK_INTERVAL (20 * WF_MS)
/* Past this much in one drain, a pause of a second or so could overrun the buffers. */
#define BUSY_BYTES (256 << 10)

void wf_interference_begin(struct wf_capture *capture)
{
	for (int i = 0; i < INSTANCES && capture->instances[i].handle; i++)
		wf_settings_watch(&capture->interference.settings, &capture->instances[i]);
}

/*
 * Reading set_event waits for any other tracer that is setting up. A busy recorder cannot afford
 * that, and need not: its own switches and wakings show until when those were on.
 */
static uint64_t events_seen_until(const struct wf_capture *capture)
{
	const struct interference *watch = &capture->interference;
	uint64_t seen = WF_MIN(watch->last_switch, watch->last_waking), bytes = 0;

	wf_vec_for_each(reader, &capture->readers)
		bytes += reader->pages * wf_ftrace_page_size(capture->ftrace);
	return bytes > BUSY_BYTES && seen > watch->intact_until && !watch->changed ? seen : 0;
}

void wf_interference_look(struct wf_capture *capture, uint64_t now, bool is_last)
{
	struct interference *watch = &capture->interference;
	uint64_t seen = is_last ? 0 : events_seen_until(capture);

	if (!is_last && now - watch->last_look < CHECK_INTERVAL)
		return;
	watch->last_look = now;
	watch->changed = wf_settings_changed(&watch->settings, !seen);
	if (!watch->changed)
		watch->intact_until = seen ? seen : now;
}

static void add_edge(struct wf_capture *capture, enum wf_event_type type)
{
	struct wf_event event = { .type = type,
				  .cpu = WF_NO_CPU,
				  .time = capture->interference.intact_until };

	if (capture->user.source)
		capture->user.source->take(capture->user.state, LANE_INTERFERENCE, &event);
	else
		wf_capture_store(capture, LANE_INTERFERENCE, &event);
}

void wf_interference_report(struct wf_capture *capture)
{
	struct interference *watch = &capture->interference;
	bool is_disturbed = watch->changed != NULL;

	if (is_disturbed == (watch->gap_start != 0))
		return;
	add_edge(capture, is_disturbed ? WF_EVENT_GAP_START : WF_EVENT_GAP_END);
	if (is_disturbed) {
		watch->gap_start = watch->intact_until;
		wf_notes_add(&capture->trace.warnings,
			     "%s into the recording, someone else took its tracefs instance and %s "
			     "(%s); "
			     "the time while it stayed so is unknown",
			     wf_duration_text(watch->gap_start - capture->start_time).text,
			     watch->changed->change, watch->changed->file);
		return;
	}
	watch->untraced += watch->intact_until - watch->gap_start;
	watch->gap_start = 0;
	wf_target_mark_again(capture);
}
