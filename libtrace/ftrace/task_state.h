/* sched_switch's prev_state, which kernels encode in four ways. */
#ifndef WF_FTRACE_TASK_STATE_H
#define WF_FTRACE_TASK_STATE_H

#include <wakeflame/base.h>

#define WF_STATE_BITS 16

enum wf_state_encoding {
	WF_STATES_AS_PRINTED,
	WF_STATES_INDEX,   /* early 4.14: the letter's position, against what its format says */
	WF_STATES_SHIFTED, /* early 4.19: one bit too high, against what its format says */
};

struct wf_task_states {
	char letters[WF_STATE_BITS]; /* by bit; 0 where the format names none */
	enum wf_state_encoding encoding;
};

/* Reads the { value, "letter" } pairs of the format's "print fmt". */
void wf_task_states_parse(struct wf_task_states *states, const char *print_format);

/* The letter of ps. The thread's tid and name help to notice the two faulty encodings. */
char wf_task_state(struct wf_task_states *states, uint64_t value, int32_t tid, const char *name);

#endif
