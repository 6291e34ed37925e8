/*
 * Notices when someone else stops or changes our instances, as 'trace-cmd stop -a' does. The kernel
 * counts nothing as lost then, so the recorder makes a gap of all CPUs itself.
 */
#include <errno.h>

#include <wakeflame/text.h>

#include "core.h"

#define CHECK_INTERVAL (20 * WF_MS)
/* Past this much in one drain, a pause of a second or so could overrun the buffers. */
#define BUSY_BYTES (256 << 10)

static const char *const files[WATCHED_FILES] = {
	[WATCHED_CLOCK] = "trace_clock",
	[WATCHED_SWITCH] = "tracing_on",
	[WATCHED_CPUS] = "tracing_cpumask",
	[WATCHED_EVENTS] = "set_event",
};

static const char *const causes[WATCHED_FILES] = {
	[WATCHED_CLOCK] = "changed its clock",
	[WATCHED_SWITCH] = "stopped it",
	[WATCHED_CPUS] = "changed its CPUs",
	[WATCHED_EVENTS] = "turned its events off",
};

static char *read_setting(const struct wf_capture *capture, int instance, enum watched_file file)
{
	struct tracefs_instance *handle = capture->instances[instance].handle;

	return handle ? tracefs_instance_file_read(handle, files[file], NULL) : NULL;
}

void wf_interference_begin(struct wf_capture *capture)
{
	struct interference *watch = &capture->interference;

	for (int instance = 0; instance < INSTANCES; instance++)
		for (enum watched_file file = 0; file < WATCHED_FILES; file++)
			watch->expected[instance][file] =
				file == WATCHED_SWITCH && capture->instances[instance].handle
					? wf_strdup("1\n")
					: read_setting(capture, instance, file);
	watch->changed = WATCHED_FILES;
}

void wf_interference_free(struct interference *watch)
{
	for (int instance = 0; instance < INSTANCES; instance++)
		for (enum watched_file file = 0; file < WATCHED_FILES; file++)
			free(watch->expected[instance][file]);
}

/* More events than ours do no harm. */
static bool has_lines_of(const char *text, const char *expected)
{
	for (size_t length; *expected; expected += length) {
		length = strcspn(expected, "\n");
		length += expected[length] == '\n';
		if (!memmem(text, strlen(text), expected, length))
			return false;
	}
	return true;
}

static bool has_changed(const struct wf_capture *capture, enum watched_file file)
{
	for (int instance = 0; instance < INSTANCES; instance++) {
		const char *expected = capture->interference.expected[instance][file];

		errno = 0;

		WF_SCOPED(wf_drop_memory)
		char *text = expected ? read_setting(capture, instance, file) : NULL;

		/* An empty file reads as NULL too, but a lack of descriptors is no one's doing. */
		if (!expected || (!text && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)))
			continue;
		if (!text || (file == WATCHED_EVENTS ? !has_lines_of(text, expected)
						     : strcmp(text, expected) != 0))
			return true;
	}
	return false;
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
	return bytes > BUSY_BYTES && seen > watch->intact_until && watch->changed == WATCHED_FILES
		       ? seen
		       : 0;
}

void wf_interference_look(struct wf_capture *capture, uint64_t now, bool is_last)
{
	struct interference *watch = &capture->interference;
	uint64_t seen = is_last ? 0 : events_seen_until(capture);
	enum watched_file file = 0;

	if (!is_last && now - watch->last_look < CHECK_INTERVAL)
		return;
	watch->last_look = now;
	while (file < WATCHED_FILES &&
	       ((file == WATCHED_EVENTS && seen) || !has_changed(capture, file)))
		file++;
	watch->changed = file;
	if (file == WATCHED_FILES)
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
	bool is_disturbed = watch->changed != WATCHED_FILES;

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
			     causes[watch->changed], files[watch->changed]);
		return;
	}
	watch->untraced += watch->intact_until - watch->gap_start;
	watch->gap_start = 0;
	wf_target_mark_again(capture);
}
