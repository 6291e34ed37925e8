/* The plugins that a program knows, and loading more. */
#ifndef WAKEFLAME_REGISTRY_H
#define WAKEFLAME_REGISTRY_H

#include <wakeflame/plugin.h>

/* Lists ended by NULL. */
struct wf_plugins {
	const struct wf_input *const *inputs;
	const struct wf_view *const *views;
	const struct wf_output *const *outputs;
	size_t loaded_inputs; /* they come first */
};

const struct wf_view *wf_find_view(const struct wf_plugins *plugins, const char *name);
const struct wf_output *wf_find_output(const struct wf_plugins *plugins, const char *name);
const struct wf_output *wf_find_output_for(const struct wf_plugins *plugins, const char *path);
WF_MUST_CHECK struct wf_error *wf_find_input(const struct wf_plugins *plugins,
					     const struct wf_source *source,
					     const struct wf_input **input);

/*
 * foreign.c: for the first bytes of a kind of file that we know, but that no built-in input reads.
 */
bool wf_is_unread_trace(struct wf_cursor head);
WF_MUST_CHECK struct wf_error *wf_refuse_if_foreign(struct wf_cursor head);

/*
 * Adds the plugin in the shared object at `path` to the lists, for the life of the process. On an
 * error they are unchanged. `is_reserved` rules out names for views.
 */
WF_MUST_CHECK struct wf_error *wf_plugins_load(struct wf_plugins *plugins, const char *path,
					       bool (*is_reserved)(const char *name));

#endif
