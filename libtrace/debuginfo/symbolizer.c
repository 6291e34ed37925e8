#include "libtrace/events/kernel_frames.h"
#include <wakeflame/kernel.h>

#include "debuginfo.h"

#ifndef CONFIG_LIBDW
void wf_modules_look_up(struct wf_symbolizer *symbolizer, struct wf_location location,
			enum wf_frame_side side)
{
	const struct wf_symbol_options *options = &symbolizer->options;

	if (options->sysroot || options->vmlinux || options->folder_count || options->lines ||
	    options->debuginfod)
		wf_notes_add(&symbolizer->trace->warnings,
			     "this build has no libdw, so it reads no binaries or debug files");
}

void wf_modules_free(struct wf_symbolizer *symbolizer)
{
}
#endif

struct wf_symbolizer *wf_symbolizer_new(struct wf_trace *trace,
					const struct wf_symbol_options *options)
{
	struct wf_symbolizer *symbolizer = wf_alloc(1, sizeof(*symbolizer));

	if (symbolizer)
		*symbolizer = (struct wf_symbolizer){ .trace = trace, .options = *options };
	return symbolizer;
}

void wf_symbolizer_free(struct wf_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	wf_modules_free(symbolizer);
	wf_vec_free(&symbolizer->expansions);
	wf_vec_free(&symbolizer->frames);
	free(symbolizer);
}

const struct wf_symbol_options *wf_symbolizer_options(const struct wf_symbolizer *symbolizer)
{
	return &symbolizer->options;
}

/* A tracepoint is inlined into the code that it traces. */
static size_t tracing_frames(const struct wf_trace *trace, const struct wf_source_frame *frames,
			     size_t count)
{
	for (size_t i = count - 1; i-- > 0;)
		if (wf_kernel_roles(wf_trace_text(trace, frames[i].name)) & WF_ROLE_TRACING)
			return i + 1;
	return 0;
}

static bool is_from_perf_map(const struct wf_trace *trace, const struct wf_location *location)
{
	const char *module = wf_trace_text(trace, location->module);

	return location->address_kind == WF_ADDRESS_JIT ||
	       (wf_starts_with(module, "perf-") && wf_ends_with(module, ".map"));
}

/* Java's agents write a method and those inlined into it as "outer->inner->innermost". */
static void split_inlined_methods(struct wf_trace *trace, struct frame_list *frames)
{
	const char *name = wf_trace_text(trace, frames->items[--frames->count].name);
	size_t length = strlen(name);

	for (size_t at = strstr(name, "operator") || strstr(name, " -> ") ? 0 : length; at-- > 1;) {
		if (at + strlen("->") >= length || !wf_starts_with(name + at, "->"))
			continue;
		wf_vec_push(frames,
			    (struct wf_source_frame){
				    .name = wf_trace_name_bytes(trace, name + at + strlen("->"),
								length - at - strlen("->")) });
		length = at;
	}
	wf_vec_push(frames,
		    (struct wf_source_frame){ .name = wf_trace_name_bytes(trace, name, length) });
}

static void expand(struct wf_symbolizer *symbolizer, wf_stack stack, enum wf_frame_side side,
		   struct expansion *expansion)
{
	struct wf_trace *trace = symbolizer->trace;
	struct frame_list *frames = &symbolizer->frames;
	struct wf_location location = wf_stack_top(trace, stack)->key;
	size_t first = frames->count;

	/*
	 * Only here is it known which of the addresses that --kallsyms named are return addresses.
	 */
	if (trace->kallsyms && side == WF_SIDE_KERNEL && location.address)
		wf_kallsyms_name(trace->kallsyms, trace, &location, true);
	wf_modules_look_up(symbolizer, location, side);
	if (frames->count == first && !wf_vec_push(frames, (struct wf_source_frame){ 0 }))
		return;
	if (!frames->items[frames->count - 1].name)
		frames->items[frames->count - 1].name =
			location.function ? location.function : wf_stack_label(trace, stack);
	if (is_from_perf_map(trace, &location))
		split_inlined_methods(trace, frames);
	if (symbolizer->options.no_inlines)
		first = frames->count - 1;
	else if (side != WF_SIDE_USER)
		first += tracing_frames(trace, frames->items + first, frames->count - first);
	for (size_t i = first; i < frames->count; i++) {
		struct wf_source_frame *frame = &frames->items[i];

		frame->name = wf_demangle(trace, frame->name);
		if (symbolizer->options.lines && frame->file && frame->line) {
			WF_SCOPED(wf_drop_memory)
			char *placed =
				wf_format("%s (%s:%u)", wf_trace_text(trace, frame->name),
					  basename(wf_trace_text(trace, frame->file)), frame->line);

			frame->name = wf_trace_name(trace, placed ? placed : "");
		}
	}
	expansion->first = (uint32_t)first;
	expansion->count = (uint32_t)(frames->count - first);
}

struct wf_source_frames wf_symbolize(struct wf_symbolizer *symbolizer, wf_stack stack,
				     enum wf_frame_side side)
{
	size_t location = symbolizer->trace->stacks.items[stack - 1].key.location;
	struct expansion *expansion =
		wf_vec_slot(&symbolizer->expansions, location * WF_SIDES + side);

	if (expansion && !expansion->count)
		expand(symbolizer, stack, side, expansion);
	if (!expansion || !expansion->count)
		return (struct wf_source_frames){ 0 };
	return (struct wf_source_frames){ symbolizer->frames.items + expansion->first,
					  expansion->count };
}
