/* Decides for how much of each pause between two drains the large stack copies can be afforded. */
#ifndef WF_PERF_ALLOWANCE_H
#define WF_PERF_ALLOWANCE_H

#include <wakeflame/base.h>

/* What has happened since the last pause. */
struct wf_copy_tally {
	uint64_t events; /* that would cause a copy */
	uint64_t copies;
	uint64_t short_stacks, unexplained;
};

struct wf_allowance {
	double price;	     /* of one copy, in nanoseconds */
	double credit;	     /* the time that may still be spent on them */
	double recent_share; /* of a CPU that a copy at each event would have taken lately */
	uint64_t last_pause, last_need;
	struct wf_copy_tally tally;
};

struct wf_copy_plan {
	bool stays_on;
	uint64_t window; /* otherwise they are on for this long, at the end of the pause */
};

struct wf_allowance wf_allowance_at_start(uint64_t now, uint64_t price);
/* Settles the tally, and plans a pause of `ns`. */
struct wf_copy_plan wf_allowance_plan(struct wf_allowance *allowance, uint64_t now, uint64_t ns);

#endif
