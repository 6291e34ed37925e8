/* A tracepoint to enable, and which stacks to take there. */
#ifndef WF_TRACEFS_TRACEPOINT_H
#define WF_TRACEFS_TRACEPOINT_H

#include <wakeflame/base.h>

/* Which filter a budget may use to skip an event's stacks. */
enum wf_sparing {
	WF_SPARE_NONE,
	WF_SPARE_SWITCH,
	WF_SPARE_WAKING,
	WF_SPARE_HANDLER,
};

struct wf_tracepoint {
	char system[16], event[48];
	char filter[96]; /* or empty */
	bool stack, user_stack;
	bool is_optional; /* a kernel that refuses it is recorded without */
	enum wf_sparing sparing;
};

#endif
