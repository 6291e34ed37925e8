/* The recorder's other threads. */
#ifndef WF_PROC_THREAD_H
#define WF_PROC_THREAD_H

#include <wakeflame/base.h>

/* It is detached, has a small stack, and takes no signals. False if it cannot be started. */
bool wf_start_thread(void *(*run)(void *argument), void *argument);

#endif
