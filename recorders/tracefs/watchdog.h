/* Armed triggers cost as much after a SIGKILL as before it, so a second process cleans up. */
#ifndef WF_WATCHDOG_H
#define WF_WATCHDOG_H

#include "instance.h"

/* All zeros is none. */
struct wf_watchdog {
	pid_t pid;
	int lifeline;
};

/* Start it before the instance exists, so that it holds none of its files. */
WF_MUST_CHECK struct wf_error *wf_watchdog_start(struct wf_watchdog *watchdog,
						 struct wf_instance_name name);
void wf_watchdog_stop(struct wf_watchdog *watchdog);

#endif
