/* What the inputs share whose tools print a stack as a list of frames, with a value. */
#ifndef WF_INPUT_PRINTED_H
#define WF_INPUT_PRINTED_H

#include <wakeflame/lines.h>
#include <wakeflame/plugin.h>

struct printed_frame {
	char *name;
	enum wf_frame_kind kind;
};

/* Set `profile`, and leave the rest zero. */
struct printed {
	struct wf_profile *profile;
	WF_VEC(struct printed_frame) frames; /* of the stack that is being read, innermost first */
	WF_VEC(uint32_t) ids;
	struct wf_bad_lines bad_lines;
	uint64_t stacks;
	enum wf_activity activity;
	bool knows_activity; /* otherwise the first stack shows whether these are waits */
};

WF_MUST_CHECK struct wf_error *printed_frame(struct printed *printed, const char *name,
					     size_t length, enum wf_frame_kind kind);
/* Adds the stack to the profile, and starts the next. */
WF_MUST_CHECK struct wf_error *printed_stack(struct printed *printed, uint64_t value);
void printed_drop_stack(struct printed *printed);
/* What stands before the first stack is a banner, and no fault. */
void printed_stray_line(struct printed *printed, const struct wf_line *line);
/* Reads the lines, and warns of those that were not understood. */
WF_MUST_CHECK struct wf_error *
printed_read(struct printed *printed, struct wf_source *source,
	     struct wf_error *(*take)(void *context, struct wf_line *line), void *context);
void printed_free(struct printed *printed);

/* Whether the text is just a whole number. */
bool printed_number(const char *text, uint64_t *value);
/* The length of "function+28" or "function+0x1c" without its offset. */
size_t printed_without_offset(const char *name, size_t length);

static inline char *skip_blanks(char *text)
{
	return text + strspn(text, " \t");
}

#endif
