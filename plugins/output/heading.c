#include "heading.h"

void write_heading(const struct wf_profile *profile, const struct wf_output_options *options,
		   FILE *out)
{
	const uint64_t *totals = profile->nodes.items[0].total;

	wf_write_text(out, options->title ? options->title : profile->title);
	fprintf(out, ": %s %s", wf_profile_value_text(profile, totals[WF_VALUE], true).text,
		profile->unit);
	if (profile->compared)
		fprintf(out, ", was %s",
			wf_profile_value_text(profile, totals[WF_BASE], true).text);
	fputc('\n', out);
	if (options->subtitle) {
		wf_write_text(out, options->subtitle);
		fputc('\n', out);
	}
	wf_notes_write(&profile->remarks, "", out);
	wf_notes_write(&profile->warnings, "Warning: ", out);
}
