/* Whether a wait holds work up, by its site and resource first and by habits last. */
#ifndef WF_STANCES_H
#define WF_STANCES_H

#include "habits.h"
#include "hangs.h"
#include "libtrace/chains/lineage.h"

enum wf_stance {
	WF_IS_HELD,
	WF_IS_IDLE,
	WF_IS_PASSED_ON, /* to a child, whose own findings tell it */
};

/* Set `habits.evidence`, and leave the rest zero. */
struct wf_stances {
	struct wf_habits habits;
	struct wf_hangs hangs;
	struct wf_family *families;
	size_t threads; /* that have a family */
};

/* Of a whole blocked span, whose value is its state. */
enum wf_stance wf_stance_of(const struct wf_stances *stances, const struct wf_thread *thread,
			    struct wf_stretch span);
void wf_stances_free(struct wf_stances *stances);

#endif
