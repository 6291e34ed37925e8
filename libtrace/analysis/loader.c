/* Loads a plugin from a shared object, and checks what it offers. */
#include <dlfcn.h>
#include <sys/stat.h>

#include "registry.h"

#define MAX_LOADED 256
#define MAX_NAME 31

/* Copies of the tables, with their defaults filled in, and the lists that hold them. */
static struct loaded {
	void *handle;
	struct wf_input input;
	struct wf_view view;
	struct wf_output output;
	const void **inputs, **views, **outputs;
} loaded[MAX_LOADED];
static size_t loaded_count;

static struct wf_error *check_name(const char *name)
{
	if (!name || *name < 'a' || *name > 'z' || strlen(name) > MAX_NAME ||
	    name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"a name must be a small letter, then up to %d more, digits, '_' or '-'",
			MAX_NAME - 1);
	return NULL;
}

static struct wf_error *name_taken(const char *kind, const char *name)
{
	return wf_fail(WF_ERR_UNSUPPORTED, "the name of its %s, '%s', is taken", kind, name);
}

static struct wf_error *take_input(const struct wf_plugins *plugins, const struct wf_plugin *plugin,
				   struct wf_input *input)
{
	*input = *plugin->input;
	WF_TRY(check_name(input->name));
	for (const struct wf_input *const *known = plugins->inputs; *known; known++)
		if (strcmp((*known)->name, input->name) == 0)
			return name_taken("input", input->name);
	if (!input->recognises || !input->read_events == !input->read_profile)
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"its input needs `recognises`, and either `read_events` or `read_profile`");
	input->summary = input->summary ?: "";
	return NULL;
}

static struct wf_error *take_view(const struct wf_plugins *plugins, const struct wf_plugin *plugin,
				  struct wf_view *view, bool (*is_reserved)(const char *name))
{
	*view = *plugin->view;
	WF_TRY(check_name(view->name));
	if (wf_find_view(plugins, view->name) || is_reserved(view->name))
		return name_taken("view", view->name);
	view->summary = view->summary ?: "";
	view->title = view->title ?: view->name;
	view->unit = view->unit ?: WF_UNIT_US;
	return NULL;
}

static struct wf_error *take_output(const struct wf_plugins *plugins,
				    const struct wf_plugin *plugin, struct wf_output *output)
{
	*output = *plugin->output;
	WF_TRY(check_name(output->name));
	if (wf_find_output(plugins, output->name))
		return name_taken("output", output->name);
	if (!output->write)
		return wf_fail(WF_ERR_UNSUPPORTED, "its output needs `write`");
	output->summary = output->summary ?: "";
	output->extensions = output->extensions ?: "";
	return NULL;
}

/* A copy of a list of pointers with one more, if `item` is not NULL, at `place` or at its end. */
static const void **list_with(const void *any_list, const void *item, size_t place)
{
	const void *const *list = any_list;
	size_t count = 0;

	while (list[count])
		count++;

	const void **copy = wf_alloc(count + 2, sizeof(*copy));

	place = item ? WF_MIN(place, count) : count;
	for (size_t i = 0; copy && i <= count; i++)
		copy[i] = i == place ? item : list[i - (i > place)];
	return copy;
}

static struct wf_error *take_plugin(struct wf_plugins *plugins, struct loaded *ours,
				    bool (*is_reserved)(const char *name))
{
	const struct wf_plugin *plugin = dlsym(ours->handle, "wakeflame_plugin");

	if (!plugin)
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"it has no entry point 'wakeflame_plugin', which WF_PLUGIN() defines");
	if (plugin->version != WF_PLUGIN_VERSION)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it is for version %u of the plugin interface, and this is version "
			       "%d; rebuild it with this wakeflame's headers",
			       plugin->version, WF_PLUGIN_VERSION);
	if (!plugin->input && !plugin->view && !plugin->output)
		return wf_fail(WF_ERR_UNSUPPORTED, "it offers no input, view or output");
	if (plugin->input)
		WF_TRY(take_input(plugins, plugin, &ours->input));
	if (plugin->view)
		WF_TRY(take_view(plugins, plugin, &ours->view, is_reserved));
	if (plugin->output)
		WF_TRY(take_output(plugins, plugin, &ours->output));
	ours->inputs = list_with(plugins->inputs, plugin->input ? &ours->input : NULL,
				 plugins->loaded_inputs);
	ours->views = list_with(plugins->views, plugin->view ? &ours->view : NULL, SIZE_MAX);
	ours->outputs =
		list_with(plugins->outputs, plugin->output ? &ours->output : NULL, SIZE_MAX);
	WF_TRY(wf_memory_check());
	*plugins = (struct wf_plugins){ (void *)ours->inputs, (void *)ours->views,
					(void *)ours->outputs,
					plugins->loaded_inputs + (plugin->input != NULL) };
	return NULL;
}

static struct wf_error *load(struct wf_plugins *plugins, const char *path,
			     bool (*is_reserved)(const char *name))
{
	/* Without a slash, dlopen() would search the system's libraries. */
	WF_SCOPED(wf_drop_memory)
	char *file = wf_format("%s%s", strchr(path, '/') ? "" : "./", path);
	struct stat status;

	WF_TRY(wf_memory_check());
	if (stat(path, &status) < 0)
		return wf_fail(WF_ERR_OS, "%m");
	if (!S_ISREG(status.st_mode))
		return wf_fail(WF_ERR_UNSUPPORTED, "it is not a regular file");
	if (loaded_count == MAX_LOADED)
		return wf_fail(WF_ERR_LIMIT, "%d are loaded, which is the limit", MAX_LOADED);

	void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);

	if (!handle)
		return wf_fail(WF_ERR_UNSUPPORTED, "%s", dlerror());
	for (size_t i = 0; i < loaded_count; i++)
		if (loaded[i].handle == handle)
			return NULL;

	struct loaded *ours = &loaded[loaded_count];

	*ours = (struct loaded){ .handle = handle };

	struct wf_error *error = take_plugin(plugins, ours, is_reserved);

	if (error) {
		free(ours->inputs);
		free(ours->views);
		free(ours->outputs);
		dlclose(handle);
	}
	loaded_count += !error;
	return error;
}

struct wf_error *wf_plugins_load(struct wf_plugins *plugins, const char *path,
				 bool (*is_reserved)(const char *name))
{
	WF_SCOPED(wf_drop_memory) char *context = wf_format("cannot load the plugin %s", path);

	return context ? wf_error_in(load(plugins, path, is_reserved), context) : wf_memory_check();
}
