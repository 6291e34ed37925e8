/* Asks the files of a trace's modules what lies at an address. */
#include <fcntl.h>

#include "debuginfo.h"

static struct module *find_module(struct wf_symbolizer *symbolizer,
				  const struct wf_location *location)
{
	struct module_key key = { location->module, location->build_id };
	struct module *module = wf_table_put(&symbolizer->modules, &key);

	if (module && !module->searched) {
		module->searched = true;
		wf_search_module(symbolizer, module, location);
	}
	return module;
}

int wf_symbolizer_open_program(struct wf_symbolizer *symbolizer, const char *path,
			       const char *build_id)
{
	struct wf_location location = { .module = wf_trace_name(symbolizer->trace, path),
					.build_id = wf_trace_name(symbolizer->trace, build_id),
					.address_kind = WF_ADDRESS_OFFSET };
	const struct module *module = find_module(symbolizer, &location);

	return module && module->binary ? fcntl(wf_binary_fd(module->binary), F_DUPFD_CLOEXEC, 0)
					: -1;
}

static wf_name function_at(struct wf_trace *trace, const struct module *module, uint64_t address)
{
	/* MiniDebugInfo leaves out what the program exports, so it comes last. */
	struct wf_binary *files[] = { module->debug, module->binary, module->symbols };
	struct wf_function_name name;

	if (module->jit_names && wf_perf_map_function(module->jit_names, address, &name))
		return wf_trace_name(trace, name.text);
	for (size_t i = 0; i < WF_COUNT(files); i++)
		if (files[i] && wf_binary_function(files[i], address, &name))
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
		wf_dwarf_frames(module->data, location.address, frames);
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
		wf_vec_for_each(file, &module->files)
			wf_binary_free(*file);
		wf_vec_free(&module->files);
		wf_buffer_free(&module->unpacked);
	}
	wf_server_free(symbolizer->server);
	wf_table_free(&symbolizer->modules);
}
