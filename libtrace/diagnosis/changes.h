/* Which held findings grew or shrank since an earlier diagnosis. */
#ifndef WF_CHANGES_H
#define WF_CHANGES_H

#include "findings.h"

struct wf_change {
	uint32_t key; /* stands for the group and the cause */
	uint64_t ns, base_ns;
	const struct wf_diagnosis
		*diagnosis; /* that `finding` is of: the new one, if that has it */
	const struct wf_finding *finding;
};

struct wf_changes {
	WF_TABLE(struct wf_change) list; /* the largest first */
	uint64_t held_ns, base_held_ns;
	uint64_t least_base_ns; /* that growth is measured against */
};

/* For a finished diagnosis that has a base. */
struct wf_changes wf_find_changes(const struct wf_diagnosis *diagnosis);
void wf_changes_free(struct wf_changes *changes);
/* Of the held time; below 0 if it shrank. */
double wf_growth_percent(const struct wf_changes *changes);

static inline uint64_t wf_change_size(const struct wf_change *change)
{
	return WF_MAX(change->ns, change->base_ns) - WF_MIN(change->ns, change->base_ns);
}

#endif
