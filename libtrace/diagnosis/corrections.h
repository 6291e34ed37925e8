/* Where a wait's waker is not who it waited for, these lead it to the one that is. */
#ifndef WF_CORRECTIONS_H
#define WF_CORRECTIONS_H

#include "habits.h"
#include "libtrace/chains/revision.h"

/*
 * A wait that only timed out and began again goes to whoever ended the next. One that only the
 * thread's death ended gets no waker.
 */
void wf_correct_endings(const struct wf_habits *habits, struct wf_revision *revision);
/* A thread that got a lock first was not its holder before it came to wait for it. */
void wf_correct_handovers(const struct wf_habits *habits, struct wf_revision *revision);

#endif
