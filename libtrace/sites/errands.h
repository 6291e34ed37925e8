/*
 * The event-loop rule. Most of what a loop does while one client waits is for others. So a wait for
 * a loop goes to the request's errand: the work that the loop handed on after the request, and that
 * came back just before the reply. docs/why.md has an example.
 */
#ifndef WF_ERRANDS_H
#define WF_ERRANDS_H

#include "libtrace/chains/revision.h"
#include "sites.h"

#define WF_ERRANDS_LEFT_WARNING                                                             \
	"the event loops are too busy to find every request's errand, so some waits go to " \
	"whoever woke the loop"

/* Applies it to the surveyed store. Returns false if that took too long to do for every wait. */
bool wf_follow_errands(struct wf_sites *sites, struct wf_revision *revision);

#endif
