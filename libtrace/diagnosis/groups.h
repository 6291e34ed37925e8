/* Whose time it is. Threads of one name that do different jobs get roles, such as "db (flush)". */
#ifndef WF_GROUPS_H
#define WF_GROUPS_H

#include "evidence.h"

/* Once the sites are surveyed: gives the threads their roles, and the diagnosis its groups. */
void wf_form_groups(struct wf_evidence *evidence);

#endif
