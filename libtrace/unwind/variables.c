/* Only code's mappings are followed. A file's data lies after its code, at a fixed distance. */
#include "resolver.h"

/* Files are mapped first. A process that has more mappings has made them for generated code. */
#define MOST_MAPPINGS 2048

static struct wf_mapping *code_before(const struct view *view, uint64_t address)
{
	uint64_t start = 0;

	for (const struct wf_space *space = view->space; space; space = space->base)
		for (size_t i = 0; i < WF_MIN(space->mappings.count, MOST_MAPPINGS); i++) {
			const struct wf_mapping *mapping = &space->mappings.items[i];

			if (mapping->kind == MAPPING_FILE && mapping->start <= address)
				start = WF_MAX(start, mapping->start);
		}

	struct wf_mapping *found = wf_space_mapping(view->space, view->number, start);

	return found && found->kind == MAPPING_FILE ? found : NULL;
}

/* The kernel does not tell when a library is unloaded, and the heap may take its place. */
static bool is_still_loaded(const struct view *view, const struct wf_mapping *mapping)
{
	return !strstr(mapping->file->path, ".so") ||
	       wf_mapping_is_copy_of(&view->resolver->spaces, view->space, *mapping,
				     &mapping->file->identity);
}

static struct wf_variable find_variable(const struct view *view, uint64_t address)
{
	struct wf_spaces *spaces = &view->resolver->spaces;
	struct wf_mapping *mapping = code_before(view, address);
	struct wf_variable variable = { 0 };
	struct wf_function_name name;
	uint64_t linked;

	if (!mapping)
		return variable;
	wf_spaces_open(spaces, view->space, mapping);

	struct wf_binary *binary = wf_files_read(&spaces->files, mapping->file);

	if (binary &&
	    wf_binary_code_address(binary, mapping->offset, mapping->end - mapping->start,
				   &linked) &&
	    wf_binary_variable(binary, linked + address - mapping->start, &name,
			       &variable.offset) &&
	    is_still_loaded(view, mapping))
		variable.name = wf_trace_name(view->resolver->trace, name.text);
	return variable;
}

struct wf_variable wf_resolver_variable(struct wf_resolver *resolver, int32_t pid, uint64_t time,
					uint64_t address)
{
	struct view view = { resolver, .space = wf_spaces_find(&resolver->spaces, pid, time) };

	if (!view.space)
		return (struct wf_variable){ 0 };
	view.number = wf_space_view(view.space, time);

	struct known_variable *known =
		&resolver->variables[wf_cache_slot(address + view.number, KNOWN_VARIABLE_BITS)];

	if (known->address != address || known->view != view.number)
		*known = (struct known_variable){ address, view.number,
						  find_variable(&view, address) };
	return known->variable;
}
