#include "printed.h"

struct wf_error *printed_frame(struct printed *printed, const char *name, size_t length,
			       enum wf_frame_kind kind)
{
	struct printed_frame frame = { wf_format("%.*s", (int)length, name), kind };

	if (!frame.name || !wf_vec_push(&printed->frames, frame)) {
		free(frame.name);
		return wf_memory_check();
	}
	return printed->frames.count > WF_MAX_LINE_DEPTH ? wf_too_deep(WF_MAX_LINE_DEPTH) : NULL;
}

void printed_drop_stack(struct printed *printed)
{
	wf_vec_for_each(frame, &printed->frames)
		free(frame->name);
	printed->frames.count = 0;
}

static void find_activity(struct printed *printed)
{
	printed->knows_activity = true;
	wf_vec_for_each(frame, &printed->frames)
		if (strcmp(frame->name, "schedule") == 0 || strcmp(frame->name, "__schedule") == 0)
			printed->activity = WF_ACTIVITY_BLOCKED;
}

struct wf_error *printed_stack(struct printed *printed, uint64_t value)
{
	if (!printed->knows_activity)
		find_activity(printed);
	if (!printed->frames.count)
		WF_TRY(printed_frame(printed, "[no stack]", strlen("[no stack]"), WF_FRAME_NOTE));

	enum wf_activity activity = printed->activity;

	printed->ids.count = 0;
	for (size_t i = printed->frames.count; i-- > 0;) {
		const struct printed_frame *frame = &printed->frames.items[i];

		activity = frame->kind == WF_FRAME_HOP ? WF_ACTIVITY_WAKING : activity;
		wf_vec_push(&printed->ids,
			    wf_profile_frame(printed->profile, frame->name, frame->kind, activity));
	}
	wf_profile_add(printed->profile, printed->ids.items, printed->ids.count, WF_VALUE, value);
	printed_drop_stack(printed);
	printed->stacks++;
	return wf_memory_check();
}

void printed_stray_line(struct printed *printed, const struct wf_line *line)
{
	if (printed->stacks && !wf_line_is_chatter(line->text))
		wf_bad_line(&printed->bad_lines, line);
}

struct wf_error *printed_read(struct printed *printed, struct wf_source *source,
			      struct wf_error *(*take)(void *context, struct wf_line *line),
			      void *context)
{
	WF_TRY(wf_lines_read(source, take, context));
	wf_bad_lines_report(&printed->bad_lines, &printed->profile->warnings);
	return NULL;
}

void printed_free(struct printed *printed)
{
	printed_drop_stack(printed);
	wf_vec_free(&printed->frames);
	wf_vec_free(&printed->ids);
}

bool printed_number(const char *text, uint64_t *value)
{
	return !strchr(text, '.') && wf_scan_decimal(&text, 1, value) && !*text;
}

size_t printed_without_offset(const char *name, size_t length)
{
	const char *plus = memrchr(name, '+', length), *end = name + length;

	if (!plus || plus == name || plus + 1 == end)
		return length;

	bool is_hex = end - plus > 3 && wf_starts_with(plus, "+0x");
	const char *digits = plus + (is_hex ? strlen("+0x") : strlen("+"));

	return digits + strspn(digits, is_hex ? "0123456789abcdef" : "0123456789") >= end
		       ? (size_t)(plus - name)
		       : length;
}
