/*
 * Notices when someone else stops or changes a tracefs instance, as 'trace-cmd stop -a' does. The
 * kernel counts nothing as lost then.
 */
#ifndef WF_SETTINGS_H
#define WF_SETTINGS_H

#include "instance.h"

enum wf_setting_kind {
	WF_SETTING_CLOCK,
	WF_SETTING_SWITCH,
	WF_SETTING_CPUS,
	WF_SETTING_EVENTS,
};

struct wf_setting {
	enum wf_setting_kind kind;
	int fd;
	const char *file, *change; /* for a message */
	char *expected;
};

struct wf_settings {
	WF_VEC(struct wf_setting) list;
};

/* Takes the instance's settings as the right ones, but for tracing, which is about to start. */
void wf_settings_watch(struct wf_settings *settings, const struct wf_instance *instance);
/* The first that has changed, or NULL. Reading the events waits for any tracer that is starting. */
const struct wf_setting *wf_settings_changed(const struct wf_settings *settings, bool with_events);
/* The instance cannot be removed before this. */
void wf_settings_free(struct wf_settings *settings);

#endif
