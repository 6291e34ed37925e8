/*
 * Some files of /proc wait for their process's locks, and any file waits for its file system. So
 * the recorder has a second thread read those, and goes on without the result if that gets stuck.
 */
#ifndef WF_CHORE_H
#define WF_CHORE_H

#include <wakeflame/memory.h>

/* The first member of a struct on the heap, which holds all that `run` reads and writes. */
struct wf_chore {
	void (*run)(struct wf_chore *chore);
	void (*discard)(struct wf_chore *chore);
	uint64_t subject;  /* what it may get stuck on, such as a pid */
	uint64_t patience; /* how long it may sleep without progress */
};

/*
 * True once the chore has run. False if it is stuck, or if an earlier one with this subject still
 * is; then the caller must not touch it again, and it is discarded in due course.
 */
bool wf_chore_run(struct wf_chore *chore);
bool wf_chore_is_stuck(uint64_t subject);
/* For a thread that has given chores and is about to end. */
void wf_chore_dismiss_runner(void);

#endif
