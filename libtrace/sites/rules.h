/*
 * All that is known about the kernel, libc and runtimes by name. Nothing here is an application's.
 */
#ifndef WF_RULES_H
#define WF_RULES_H

#include "purpose.h"

/* What a rule's patterns are matched against. */
enum wf_rule_subject {
	WF_ON_KERNEL,	/* a function of the kernel */
	WF_ON_CALL,	/* a system call */
	WF_ON_LABEL,	/* a resource */
	WF_ON_FUNCTION, /* a user function, which is then a wrapper */
	WF_ON_MODULE,	/* the name of a file, all of whose functions are wrappers */
};

enum wf_rule_flag {
	WF_RULE_INTERPRETS = 1 << 0,   /* it runs the program's own code */
	WF_RULE_OWN_WORD = 1 << 1,     /* each waiter sleeps on a futex of its own */
	WF_RULE_COUNTS = 1 << 2,       /* a semaphore, which may serve as a lock */
	WF_RULE_SCHEDULES = 1 << 3,    /* Go, whose threads run any goroutine */
	WF_RULE_DISK = 1 << 4,	       /* anywhere in a stack */
	WF_RULE_DISK_IF_LAST = 1 << 5, /* as the innermost frame */
	WF_RULE_ONLY_SLEEPS = 1 << 6,  /* a part of the scheduler, which says nothing of the wait */
	WF_RULE_NAMES_CALL = 1 << 7,   /* its noun stands for the system call */
	WF_RULE_IS_TIMER = 1 << 8,     /* in a waker's stack */
	WF_RULE_SENDS_SIGNAL = 1 << 9, /* the same */
	WF_RULE_BRINGS_WORK = 1 << 10, /* it is never a lock */
	WF_RULE_MAY_PARK = 1 << 11,    /* a pool may wait there for the program's end */
};

struct wf_rule {
	enum wf_rule_subject subject;
	enum wf_purpose purpose;
	unsigned int flags;
	const char *noun;     /* or NULL */
	const char *source;   /* where these names are defined */
	const char *patterns; /* as for fnmatch(), with spaces between them */
};

/* The first that fits, or NULL. */
const struct wf_rule *wf_find_rule(enum wf_rule_subject subject, const char *name);

#endif
