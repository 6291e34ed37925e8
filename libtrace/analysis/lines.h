/* Turns the paths in a view's results into lines of its profile. */
#ifndef WF_ANALYSIS_LINES_H
#define WF_ANALYSIS_LINES_H

#include "libtrace/profile/branches.h"
#include "results.h"

/* Whether there is a --focus or an --ignore. */
bool wf_lines_have_patterns(const struct wf_results *results);
/* The enum wf_match bits of a path; and of a slice's whole line, with its thread. */
unsigned int wf_lines_path_matches(struct wf_results *results, wf_path path);
unsigned int wf_lines_slice_matches(struct wf_results *results, const struct wf_slice *slice);

/* Of all lines so far that the filter lets in. */
uint64_t wf_lines_weight(struct wf_results *results);
void wf_lines_fill_profile(struct wf_results *results);

#endif
