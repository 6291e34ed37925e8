/* Finds the binaries and debug files of a trace's modules, and takes only those of the same build.
 */

#include <wakeflame/source.h>

#include "debuginfo.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct search {
	struct wf_symbolizer *symbolizer;
	struct module *module;
	const char *path, *build_id;
	bool needed; /* the trace has no name for the frame */
};

static void refuse(const struct search *search, const char *path, const char *reason)
{
	wf_notes_add(&search->symbolizer->trace->warnings, "%s is not used for %s: %s", path,
		     basename(search->path), reason);
}

/* Takes over `path`. A file that the user did not point at is refused aloud only if it matters. */
static void consider(const struct search *search, char *path, bool pointed_at)
{
	WF_SCOPED(wf_drop_memory) char *owned = path;
	struct module *module = search->module;
	int fd = owned && !(module->binary && module->debug) ? wf_open_regular(path, 0) : -1;
	struct wf_binary *found = NULL;
	struct wf_error *error = fd < 0 ? NULL : wf_binary_open(fd, &found);

	if (error && (pointed_at || search->needed))
		refuse(search, path, error->message);
	wf_error_free(error);
	if (!found)
		return;
	if (search->build_id && strcmp(search->build_id, wf_binary_id(found)) != 0) {
		if (pointed_at || search->needed || wf_binary_has_dwarf(found))
			refuse(search, path,
			       "its build id is not that of the file that was recorded");
	} else {
		if (!module->debug && wf_binary_has_dwarf(found))
			module->debug = found;
		if (!module->binary && wf_binary_has_code(found))
			module->binary = found;
	}
	if (found != module->binary && found != module->debug)
		wf_binary_free(found);
}

static void consider_by_id(const struct search *search, const char *root, const char *folder)
{
	const char *id = search->build_id;

	if (id && strlen(id) > 2 && id[strspn(id, "0123456789abcdef")] == '\0')
		consider(search,
			 wf_format("%s%s/.build-id/%.2s/%s.debug", root, folder, id, id + 2), true);
}

static void search_folders(const struct search *search)
{
	const struct wf_symbol_options *options = &search->symbolizer->options;

	for (size_t i = 0; i < options->folder_count; i++) {
		const char *folder = options->folders[i], *name = basename(search->path);

		consider_by_id(search, folder, "");
		consider(search, wf_format("%s/%s", folder, name), true);
		consider(search, wf_format("%s/%s.debug", folder, name), true);
	}
	if (options->sysroot)
		consider_by_id(search, options->sysroot, DEBUG_FOLDER);
}

static void search_program(const struct search *search)
{
	const char *sysroot = search->symbolizer->options.sysroot;

	search_folders(search);
	if (*search->path == '/') {
		consider(search, wf_format("%s%s", sysroot ? sysroot : "", search->path), sysroot);
		consider(search, wf_format("%s%s.debug", sysroot ? sysroot : "", search->path),
			 sysroot);
	}
	if (!sysroot)
		consider_by_id(search, "", DEBUG_FOLDER);
}

static void search_kernel(struct search *search)
{
	struct wf_trace *trace = search->symbolizer->trace;
	const char *vmlinux = search->symbolizer->options.vmlinux;

	search->path = "vmlinux";
	search->build_id = wf_trace_fact(trace, "kernel_build_id");
	if (vmlinux)
		consider(search, wf_strdup(vmlinux), true);
	if (search->build_id)
		search_folders(search);
	if (vmlinux && !wf_trace_number(trace, "kernel_text"))
		refuse(search, vmlinux, "the trace does not say where its kernel was loaded");
}

static void search_perf_map(const struct search *search)
{
	const struct wf_symbol_options *options = &search->symbolizer->options;
	struct module *module = search->module;

	for (size_t i = 0; i < options->folder_count && !module->jit_names; i++) {
		WF_SCOPED(wf_drop_memory)
		char *path = wf_format("%s/%s", options->folders[i], basename(search->build_id));
		int fd = path ? wf_open_regular(path, 0) : -1;

		if (fd >= 0 && (module->jit_names = wf_perf_map_new(fd)))
			wf_perf_map_update(module->jit_names);
	}
}

static struct module *find_module(struct wf_symbolizer *symbolizer,
				  const struct wf_location *location)
{
	struct module_key key = { location->module, location->build_id };
	struct module *module = wf_table_put(&symbolizer->modules, &key);
	struct search search = { symbolizer, module, wf_trace_text(symbolizer->trace, key.path),
				 wf_trace_text(symbolizer->trace, key.build_id),
				 location->address_kind == WF_ADDRESS_OFFSET };

	if (!module || module->searched)
		return module;
	module->searched = true;
	if (!key.build_id)
		search_kernel(&search);
	else if (location->address_kind == WF_ADDRESS_JIT)
		search_perf_map(&search);
	else
		search_program(&search);
	if (module->debug)
		module->data = wf_dwarf_open(wf_binary_fd(module->debug));
	return module;
}

static wf_name function_at(struct wf_trace *trace, const struct module *module, uint64_t address)
{
	struct wf_function_name name;

	if ((module->jit_names && wf_perf_map_function(module->jit_names, address, &name)) ||
	    (module->debug && wf_binary_function(module->debug, address, &name)) ||
	    (module->binary && wf_binary_function(module->binary, address, &name)))
		return wf_trace_name(trace, name.text);
	return 0;
}

/* Without a build id, the one check is that both give the address to the same function. */
static bool place_in_kernel(struct wf_trace *trace, const struct module *module,
			    struct wf_location *location, enum wf_frame_side side)
{
	uint64_t text = wf_trace_number(trace, "kernel_text");

	if (!module->debug || !text || !location->address)
		return false;
	location->address +=
		wf_binary_text_address(module->debug) - text - (side == WF_SIDE_KERNEL);
	return wf_trace_fact(trace, "kernel_build_id") ||
	       function_at(trace, module, location->address) == location->function;
}

void wf_modules_look_up(struct wf_symbolizer *symbolizer, struct wf_location location,
			enum wf_frame_side side)
{
	struct wf_trace *trace = symbolizer->trace;
	struct frame_list *frames = &symbolizer->frames;
	bool in_vmlinux = side != WF_SIDE_USER && !location.module && !location.build_id;
	const struct module *module =
		in_vmlinux || location.build_id ? find_module(symbolizer, &location) : NULL;
	size_t first = frames->count;

	if (!module || (in_vmlinux && !place_in_kernel(trace, module, &location, side)))
		return;
	if (location.address_kind == WF_ADDRESS_OFFSET &&
	    !(module->binary &&
	      wf_binary_address_at(module->binary, location.address, &location.address)))
		return;
	if (module->data)
		wf_dwarf_frames(module->data, location.address, trace, frames);
	if (frames->count == first && !wf_vec_push(frames, (struct wf_source_frame){ 0 }))
		return;

	/* The function keeps one name, whether or not there is a debug file. */
	wf_name name = location.function ? location.function
					 : function_at(trace, module, location.address);

	if (name)
		frames->items[frames->count - 1].name = name;
}

void wf_modules_free(struct wf_symbolizer *symbolizer)
{
	wf_vec_for_each(module, &symbolizer->modules) {
		wf_dwarf_free(module->data);
		wf_perf_map_free(module->jit_names);
		if (module->debug != module->binary)
			wf_binary_free(module->debug);
		wf_binary_free(module->binary);
	}
	wf_table_free(&symbolizer->modules);
}
