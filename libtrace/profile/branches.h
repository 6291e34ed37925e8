/* The steps of wf_profile_add(), for a caller whose lines share long beginnings. */
#ifndef WF_BRANCHES_H
#define WF_BRANCHES_H

#include <wakeflame/profile.h>

/* The patterns of the profile's filter. */
enum wf_match {
	WF_MATCHES_FOCUS = 1 << 0,
	WF_MATCHES_IGNORE = 1 << 1,
	WF_MATCHES_HIDE = 1 << 2,
};

/* Which of the first two any of these frames matches. */
unsigned int wf_profile_matches(const struct wf_profile *profile, const uint32_t *frames,
				size_t count);
bool wf_profile_keeps_matches(struct wf_profile *profile, unsigned int matches);

/* The branch that these frames lead to from `branch`, which is 0 for the root. */
uint32_t wf_profile_descend(struct wf_profile *profile, uint32_t branch, const uint32_t *frames,
			    size_t count);
/* Gives the branch that got the value, or 0. */
uint32_t wf_profile_add_at(struct wf_profile *profile, uint32_t branch, enum wf_column column,
			   uint64_t value);

#endif
