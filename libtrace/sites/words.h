/*
 * What the English words in a function's name say about it. Programs wrap their waits in functions
 * of their own, which no table could list.
 */
#ifndef WF_WORDS_H
#define WF_WORDS_H

enum wf_meaning {
	WF_MEANS_ONLY_WAITING = 1 << 0, /* as "lock_acquire_slow" does: it does not say for what */
	WF_MEANS_WAITING = 1 << 1,
	WF_MEANS_LOCK = 1 << 2,
	WF_MEANS_SLEEP = 1 << 3,
	WF_MEANS_RESULT = 1 << 4,
	WF_MEANS_WORK = 1 << 5,
	WF_MEANS_RETRY = 1 << 6,
};

/* As enum wf_meaning bits. */
unsigned int wf_meanings_of(const char *function);

#endif
