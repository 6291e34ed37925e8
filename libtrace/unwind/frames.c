/* What is known of one address in a process. */
#include "resolver.h"

/* A program has a few: those of its main thread and of its other threads. */
#define MOST_ROOTS 256

static const struct wf_unwind_rule by_frame_pointer = { .base = WF_BASE_UNKNOWN,
							.keeps_fp = true,
							.is_call = true };

static bool is_root(const struct wf_resolver *resolver, const struct code_key *key)
{
	wf_vec_for_each(root, &resolver->roots)
		if (root->file == key->file && root->offset == key->offset)
			return true;
	return false;
}

/* musl's start of a thread has no rule that says so. */
static bool starts_program(const struct code_frame *frame, const char *function)
{
	return frame->rule.base == WF_BASE_OUTERMOST ||
	       wf_starts_with(function, "__libc_start_main") ||
	       (frame->rule.is_derived && frame->rule.is_call && strcmp(function, "__clone") == 0);
}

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
		.address = frame->key.offset & ~WALK_INTERRUPTED,
		.module = wf_trace_name(trace, file->path),
		.build_id = wf_trace_name(trace, file->binary ? wf_binary_id(file->binary) : file->identity.build_id ?: ""),
		.address_kind = WF_ADDRESS_OFFSET,
	};

	frame->rule = by_frame_pointer;
	if (file->binary && wf_binary_address_at(file->binary, location.address, &location.address))
		location.address_kind = WF_ADDRESS_LINKED;
	if (binary && location.address_kind == WF_ADDRESS_LINKED) {
		frame->rule = wf_binary_rule(binary, location.address,
					     !(frame->key.offset & WALK_INTERRUPTED));
		/* A signal's handler returns to the start of a function, not into a call. */
		location.address +=
			frame->rule.is_signal && !(frame->key.offset & WALK_INTERRUPTED);
		if (wf_binary_function(binary, location.address, &name))
			location.function = wf_trace_name(trace, name.text);
	}

	const char *function = wf_trace_text(trace, location.function);

	frame->is_main = strcmp(function, "main") == 0 || wf_go_leaves_goroutine(function);
	frame->starts_program = starts_program(frame, function);
	frame->is_root = is_root(resolver, &frame->key);
	frame->location = wf_trace_location(trace, &location);
}

static void describe_jit_frame(const struct view *view, uint64_t address, struct code_frame *frame)
{
	struct wf_trace *trace = view->resolver->trace;
	struct wf_location location =
		wf_space_jit_location(&view->resolver->spaces, view->space, trace, address);

	frame->rule = by_frame_pointer;
	frame->is_trampoline = wf_is_python_trampoline(wf_trace_text(trace, location.function));
	frame->location = wf_trace_location(trace, &location);
}

static struct code_frame *frame_in(const struct view *view, struct wf_mapping *mapping,
				   uint64_t word)
{
	struct wf_resolver *resolver = view->resolver;
	uint64_t address = word & ~WALK_INTERRUPTED;
	struct code_key key = { 0,
				(address - mapping->start + mapping->offset) | (word - address) };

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

static struct wf_mapping *mapping_of(const struct view *view, uint64_t word)
{
	return word >> 63 ? NULL
			  : wf_space_mapping(view->space, view->number, word & ~WALK_INTERRUPTED);
}

const struct code_frame *wf_view_find_frame(const struct view *view, uint64_t word)
{
	struct wf_mapping *mapping = mapping_of(view, word);
	const struct code_frame *frame = mapping ? frame_in(view, mapping, word) : NULL;

	*wf_view_known(view, word) =
		(struct known_address){ word, view->id,
					wf_table_id(&view->resolver->frames, frame) };
	return frame;
}

bool wf_view_rule_without_fp(const struct view *view, uint64_t word, struct wf_unwind_rule *rule)
{
	struct wf_mapping *mapping = word & WALK_INTERRUPTED ? NULL : mapping_of(view, word);
	struct wf_binary *binary =
		mapping && mapping->file
			? wf_files_read(&view->resolver->spaces.files, mapping->file)
			: NULL;
	uint64_t address;

	return binary &&
	       wf_binary_address_at(binary, word - mapping->start + mapping->offset, &address) &&
	       wf_binary_rule_without_fp(binary, address, rule);
}

void wf_resolver_add_root(struct wf_resolver *resolver, const struct code_key *key)
{
	struct code_frame *frame = wf_table_get(&resolver->frames, key);

	if (!frame || frame->is_root)
		return;
	frame->is_root = true;
	if (resolver->roots.count == MOST_ROOTS)
		resolver->roots.count = 0;
	wf_vec_push(&resolver->roots, *key);
	/* They may have been marked as cut at this frame. */
	for (size_t i = 0; i < WF_COUNT(resolver->recent); i++)
		if (resolver->recent[i].result.ran_out)
			resolver->recent[i].result.stack = 0;
}
