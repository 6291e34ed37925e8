#include <strings.h>

#include "registry.h"

const struct wf_view *wf_find_view(const struct wf_plugins *plugins, const char *name)
{
	for (const struct wf_view *const *view = plugins->views; *view; view++)
		if (strcmp((*view)->name, name) == 0)
			return *view;
	return NULL;
}

const struct wf_output *wf_find_output(const struct wf_plugins *plugins, const char *name)
{
	for (const struct wf_output *const *output = plugins->outputs; *output; output++)
		if (strcmp((*output)->name, name) == 0)
			return *output;
	return NULL;
}

static bool lists_extension(const char *list, const char *path)
{
	for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' '))
		if (strlen(path) >= length &&
		    strncasecmp(path + strlen(path) - length, list, length) == 0)
			return true;
	return false;
}

const struct wf_output *wf_find_output_for(const struct wf_plugins *plugins, const char *path)
{
	for (const struct wf_output *const *output = plugins->outputs; *output; output++)
		if (lists_extension((*output)->extensions, path))
			return *output;
	return NULL;
}

struct wf_error *wf_find_input(const struct wf_plugins *plugins, const struct wf_source *source,
			       const struct wf_input **input)
{
	struct wf_cursor head = wf_source_head(source);

	if (!wf_cursor_left(&head))
		return wf_error_first(wf_source_damage(source),
				      wf_fail(WF_ERR_NO_DATA, "it is empty"));
	for (size_t i = 0;; i++) {
		/* A loaded input may read what the built-in ones would only mistake. */
		if (i == plugins->loaded_inputs)
			WF_TRY(wf_refuse_if_foreign(head));
		if (!(*input = plugins->inputs[i]))
			break;
		if ((*input)->recognises(head))
			return NULL;
	}
	WF_TRY(wf_source_damage(source));
	return wf_fail(
		WF_ERR_UNSUPPORTED,
		"it is not a trace that wakeflame reads; 'wakeflame plugins' lists the kinds");
}
