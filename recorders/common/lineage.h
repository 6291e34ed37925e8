/* Tells whether a process belongs to the target, by its ancestors in /proc. Safe on any thread. */
#ifndef WF_COMMON_LINEAGE_H
#define WF_COMMON_LINEAGE_H

#include "target.h"

struct wf_lineage {
	int32_t founder;
	int32_t adopter; /* all its children are the target's orphans; or 0 */
};

struct wf_lineage wf_lineage_of(const struct wf_target *target);
/* False too if the process has ended. */
bool wf_lineage_includes(struct wf_lineage lineage, int32_t pid);

#endif
