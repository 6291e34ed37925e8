/* What a wait is for, and the words that name it. */
#ifndef WF_PURPOSE_H
#define WF_PURPOSE_H

#include <wakeflame/event.h>

enum wf_purpose {
	/* These may or may not hold work up. */
	WF_FOR_ANYTHING, /* a condition variable, a semaphore, a pipe */
	WF_FOR_EVENTS,	 /* a poll of any kind */
	WF_FOR_DATA,	 /* from a socket */
	WF_FOR_CHILD,	 /* the end of a process or a thread */
	/* These do not. */
	WF_FOR_TIME,
	WF_FOR_WORK,
	WF_FOR_CALLER, /* a new connection */
	/* These do. */
	WF_FOR_LOCK,
	WF_FOR_RESULT,
	WF_FOR_ROOM,   /* in a full pipe or socket */
	WF_FOR_KERNEL, /* a disk, memory, or a lock of the kernel's */
};

static inline bool wf_purpose_holds(enum wf_purpose purpose)
{
	return purpose >= WF_FOR_LOCK;
}

static inline bool wf_purpose_is_idle(enum wf_purpose purpose)
{
	return purpose >= WF_FOR_TIME && purpose < WF_FOR_LOCK;
}

/* Has no padding, so that it can be a table's key. Only `call` is always there. */
struct wf_site_words {
	wf_name call;	  /* such as "futex" or "a page fault" */
	wf_name noun;	  /* such as "a mutex" */
	wf_name helper;	  /* the program's own function for waiting, which `function` called */
	wf_name function; /* the program's innermost other one */
	uint32_t purpose;
};

/* Whether the words say what held the thread up, and not just where. */
static inline bool wf_is_obstacle(const struct wf_site_words *words)
{
	return words->purpose == WF_FOR_LOCK || (wf_purpose_holds(words->purpose) && words->noun);
}

#endif
