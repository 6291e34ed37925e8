/* The lines of `wakeflame doctor`. */
#ifndef WF_COMMON_CHECKUP_H
#define WF_COMMON_CHECKUP_H

#include <wakeflame/base.h>

struct wf_checkup {
	/* `text` says how the topic works; or what is missing, and what would give it. */
	void (*report)(void *context, const char *topic, bool works, const char *text);
	void *context;
};

void wf_report(const struct wf_checkup *checkup, const char *topic, bool works, const char *format,
	       ...) WF_PRINTF(4, 5);

#endif
