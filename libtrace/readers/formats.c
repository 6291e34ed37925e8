#include "formats.h"

static struct wf_cursor next_text(struct wf_cursor *in)
{
	return wf_cursor_slice(in, wf_cursor_uint(in, sizeof(uint64_t)));
}

struct wf_error *read_page_formats(struct wf_ftrace *ftrace, struct wf_cursor *in)
{
	wf_cursor_string(in);

	struct wf_cursor page = next_text(in);

	wf_cursor_string(in);
	next_text(in);
	if (!ftrace || in->overrun)
		return NULL;
	return wf_ftrace_set_header(ftrace, (const char *)page.at, wf_cursor_left(&page));
}

struct wf_error *read_system_formats(struct wf_ftrace *ftrace, struct wf_notes *warnings,
				     struct wf_cursor *in, const char *system)
{
	for (uint64_t count = wf_cursor_uint(in, sizeof(uint32_t)); count && !in->overrun;
	     count--) {
		struct wf_cursor text = next_text(in);

		if (!ftrace || in->overrun)
			continue;

		struct wf_error *error = wf_ftrace_add_format(ftrace, system, (const char *)text.at,
							      wf_cursor_left(&text));

		if (error && error->code != WF_ERR_DAMAGED)
			return error;
		if (error)
			wf_notes_add(warnings, "%s, so such events are not used", error->message);
		wf_error_free(error);
	}
	return NULL;
}

struct wf_error *read_all_formats(struct wf_ftrace *ftrace, struct wf_notes *warnings,
				  struct wf_cursor *in)
{
	for (uint64_t count = wf_cursor_uint(in, sizeof(uint32_t)); count && !in->overrun; count--)
		WF_TRY(read_system_formats(ftrace, warnings, in, wf_cursor_string(in)));
	return NULL;
}
