#ifndef WF_OUTPUT_HEADING_H
#define WF_OUTPUT_HEADING_H

#include <wakeflame/plugin.h>

/* The title, total, remarks and warnings with which a text for people starts. */
void write_heading(const struct wf_profile *profile, const struct wf_output_options *options,
		   FILE *out);

#endif
