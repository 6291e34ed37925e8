#include <errno.h>
#include <fcntl.h>

#include <wakeflame/text.h>

#include "settings.h"

#define LONGEST_SETTING 8192

/* The files stay open, since opening them costs several times what reading them does. */
static const char *read_setting(int fd, char text[LONGEST_SETTING])
{
	ssize_t size = TEMP_FAILURE_RETRY(pread(fd, text, LONGEST_SETTING - 1, 0));

	text[WF_MAX(size, 0)] = '\0';
	return text;
}

static const char *watch(struct wf_settings *settings, const struct wf_instance *instance,
			 const char *path, struct wf_setting setting)
{
	char text[LONGEST_SETTING];

	setting.fd = tracefs_instance_file_open(instance->handle, path, O_RDONLY | O_CLOEXEC);
	if (setting.fd < 0)
		return "";
	setting.expected = wf_strdup(
		setting.kind == WF_SETTING_SWITCH ? "1\n" : read_setting(setting.fd, text));
	if (setting.expected && wf_vec_push(&settings->list, setting))
		return setting.expected;
	free(setting.expected);
	close(setting.fd);
	return "";
}

/* An event that has a trigger stays in set_event when it is turned off. */
static void watch_triggered(struct wf_settings *settings, const struct wf_instance *instance,
			    const char *system, const char *event, struct wf_setting setting)
{
	WF_SCOPED(wf_drop_memory) char *path = wf_format("events/%s/%s/enable", system, event);
	WF_SCOPED(wf_drop_memory)
	char *state = path ? tracefs_instance_file_read(instance->handle, path, NULL) : NULL;

	setting.file = "enable";
	if (state && wf_starts_with(state, "1*"))
		watch(settings, instance, path, setting);
}

void wf_settings_watch(struct wf_settings *settings, const struct wf_instance *instance)
{
	static const struct wf_setting files[] = {
		{ WF_SETTING_CLOCK, .file = "trace_clock", .change = "changed its clock" },
		{ WF_SETTING_SWITCH, .file = "tracing_on", .change = "stopped it" },
		{ WF_SETTING_CPUS, .file = "tracing_cpumask", .change = "changed its CPUs" },
		{ WF_SETTING_EVENTS, .file = "set_event", .change = "turned its events off" },
	};
	const char *events = "";
	char system[64], event[64];

	for (size_t i = 0; i < WF_COUNT(files); i++)
		events = watch(settings, instance, files[i].file, files[i]);
	for (int length; sscanf(events, " %63[^:]:%63s%n", system, event, &length) == 2;
	     events += length)
		watch_triggered(settings, instance, system, event, files[WF_SETTING_EVENTS]);
}

/* Only a missing event counts as a change; extra ones do no harm. */
static bool has_lines_of(const char *text, const char *expected)
{
	const char *end = text + strlen(text);

	/* The kernel lists them in a fixed order, so each is found at once. */
	for (size_t length; *expected; expected += length, text += length) {
		length = strcspn(expected, "\n");
		length += expected[length] == '\n';
		if (strncmp(text, expected, length) != 0 &&
		    !(text = memmem(text, end - text, expected, length)))
			return false;
	}
	return true;
}

const struct wf_setting *wf_settings_changed(const struct wf_settings *settings, bool with_events)
{
	char text[LONGEST_SETTING];

	wf_vec_for_each(setting, &settings->list) {
		if (setting->kind != WF_SETTING_EVENTS
			    ? strcmp(read_setting(setting->fd, text), setting->expected) != 0
			    : with_events && !has_lines_of(read_setting(setting->fd, text),
							   setting->expected))
			return setting;
	}
	return NULL;
}

void wf_settings_free(struct wf_settings *settings)
{
	wf_vec_for_each(setting, &settings->list) {
		close(setting->fd);
		free(setting->expected);
	}
	wf_vec_free(&settings->list);
}
