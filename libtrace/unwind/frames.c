/* What is known of one address in a process. */
#include "resolver.h"

static const struct wf_unwind_rule by_frame_pointer = { .base = WF_BASE_UNKNOWN, .keeps_fp = true };

static void describe_file_frame(const struct view *view, struct wf_mapping *mapping,
				struct code_frame *frame)
{
	struct wf_resolver *resolver = view->resolver;
	struct wf_trace *trace = resolver->trace;
	struct wf_function_name name;

	wf_spaces_open(&resolver->spaces, view->space, mapping);

	struct wf_mapped_file *file = mapping->file;
	struct wf_binary *binary = wf_files_read(&resolver->spaces.files, file);
	struct wf_location location = {
		.address = frame->key.offset,
		.module = wf_trace_name(trace, file->path),
		.build_id = file->binary ? wf_trace_name(trace, wf_binary_id(file->binary)) : 0,
		.address_kind = WF_ADDRESS_OFFSET,
	};

	frame->rule = by_frame_pointer;
	if (file->binary &&
	    wf_binary_address_at(file->binary, frame->key.offset, &location.address))
		location.address_kind = WF_ADDRESS_LINKED;
	if (binary && location.address_kind == WF_ADDRESS_LINKED) {
		frame->rule = wf_binary_rule(binary, location.address);
		if (wf_binary_function(binary, location.address, &name))
			location.function = wf_trace_name(trace, name.text);
	}

	const char *function = wf_trace_text(trace, location.function);

	frame->is_main = strcmp(function, "main") == 0 || wf_go_leaves_goroutine(function);
	frame->starts_program = frame->rule.base == WF_BASE_OUTERMOST ||
				wf_starts_with(function, "__libc_start_main");
	frame->location = wf_trace_location(trace, &location);
}

static void describe_jit_frame(const struct view *view, uint64_t address, struct code_frame *frame)
{
	struct wf_trace *trace = view->resolver->trace;
	struct wf_location location =
		wf_space_jit_location(&view->resolver->spaces, view->space, trace, address);

	frame->rule = by_frame_pointer;
	frame->location = wf_trace_location(trace, &location);
}

static struct code_frame *frame_in(const struct view *view, struct wf_mapping *mapping,
				   uint64_t address)
{
	struct wf_resolver *resolver = view->resolver;
	struct code_key key = { 0, address - mapping->start + mapping->offset };

	if (mapping->file) {
		key.file = mapping->file->id;
	} else {
		key = (struct code_key){
			(uint64_t)view->space->serial << 32 | view->space->jit_updates, address
		};
	}

	struct code_frame *frame = wf_table_put(&resolver->frames, &key);

	if (frame && !frame->location && mapping->file)
		describe_file_frame(view, mapping, frame);
	else if (frame && !frame->location)
		describe_jit_frame(view, address, frame);
	return frame;
}

bool wf_view_frame(const struct view *view, uint64_t address, struct code_frame *frame)
{
	struct wf_mapping *mapping = wf_space_mapping(view->space, view->number, address);
	const struct code_frame *found = mapping ? frame_in(view, mapping, address) : NULL;

	if (found)
		*frame = *found;
	return found;
}

bool wf_view_follows_call(const struct view *view, uint64_t address)
{
	struct wf_mapping *mapping = wf_space_mapping(view->space, view->number, address);
	struct code_frame *frame = mapping ? frame_in(view, mapping, address) : NULL;
	uint64_t linked;

	if (!frame || !mapping->file || !mapping->file->binary)
		return frame;
	if (!frame->after_call)
		frame->after_call = 1 + (wf_binary_address_at(mapping->file->binary,
							      frame->key.offset, &linked) &&
					 wf_binary_follows_call(mapping->file->binary, linked + 1));
	return frame->after_call - 1;
}
