/* Stacks, as the samples of Perfetto's own profiler. */
#include "libtrace/views/perfetto/stacks.pb-c.h"
#include "packets.h"

#define MESSAGE(type, name, ...)                                                         \
	((PerfettoStacks__##type){                                                       \
		.base = PROTOBUF_C_MESSAGE_INIT(&perfetto_stacks__##name##__descriptor), \
		__VA_ARGS__ })

enum {
	STARTS_TABLES = 1,
	NEEDS_TABLES = 2
};
/* These are both its modes and our two mappings, which stand for all files. */
enum {
	IN_KERNEL = 1,
	IN_USER = 2
};

static void append_tables(struct wf_buffer *packets, const struct sample_sequence *sequence,
			  uint64_t time, PerfettoStacks__Tables *tables)
{
	append_message(packets, PACKET_FIELD,
		       &MESSAGE(Packet, packet, WITH(time, time), WITH(sequence, sequence->id),
				WITH(sequence_flags, NEEDS_TABLES), .tables = tables)
				.base);
}

static void start(struct wf_buffer *packets, struct sample_sequence *sequence, uint64_t time)
{
	PerfettoStacks__Defaults__Samples__Source source =
		MESSAGE(Defaults__Samples__Source, defaults__samples__source,
			.name = (char *)sequence->name);
	PerfettoStacks__Defaults__Samples samples =
		MESSAGE(Defaults__Samples, defaults__samples, .source = &source);

	sequence->has_started = true;
	append_message(packets, PACKET_FIELD,
		       &MESSAGE(Packet, packet, WITH(time, time), WITH(sequence, sequence->id),
				WITH(sequence_flags, STARTS_TABLES),
				.defaults = &MESSAGE(Defaults, defaults, .samples = &samples))
				.base);
	for (uint64_t id = IN_KERNEL; id <= IN_USER; id++) {
		PerfettoStacks__Text *path = &MESSAGE(Text, text, WITH(id, id),
						      .text = id == IN_KERNEL ? "kernel" : "user");
		PerfettoStacks__Text *build_id = &MESSAGE(Text, text, WITH(id, id), .text = "");
		PerfettoStacks__Mapping *mapping =
			&MESSAGE(Mapping, mapping, WITH(id, id), WITH(build_id, id), .n_path = 1,
				 .path = &id);

		append_tables(packets, sequence, time,
			      &MESSAGE(Tables, tables, .n_paths = 1, .paths = &path,
				       .n_build_ids = 1, .build_ids = &build_id, .n_mappings = 1,
				       .mappings = &mapping));
	}
}

static uint64_t define_frame(struct wf_buffer *packets, struct sample_sequence *sequence,
			     const struct wf_trace *trace, uint64_t time, struct wf_path_key key)
{
	bool is_kernel = key.kind == WF_FRAME_KERNEL;
	uint64_t id = UINT64_C(2) * key.name + is_kernel;
	bool *is_defined = wf_vec_slot(&sequence->has_function, id);

	if (!is_defined || *is_defined)
		return id;
	*is_defined = true;

	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(wf_trace_text(trace, key.name));
	PerfettoStacks__Text *function = &MESSAGE(Text, text, WITH(id, id), .text = clean);
	/* Perfetto tells frames apart by their offsets too. */
	PerfettoStacks__Frame *frame =
		&MESSAGE(Frame, frame, WITH(id, id), WITH(function, id),
			 WITH(mapping, is_kernel ? IN_KERNEL : IN_USER), WITH(offset, id));

	append_tables(packets, sequence, time,
		      &MESSAGE(Tables, tables, .n_functions = 1, .functions = &function,
			       .n_frames = 1, .frames = &frame));
	return id;
}

static void define_stack(struct wf_buffer *packets, struct sample_sequence *sequence,
			 const struct wf_paths *paths, const struct stack_sample *sample)
{
	size_t depth = 0;

	for (wf_path path = sample->path; path; path = wf_paths_last(paths, path).before)
		depth++;
	if (!wf_vec_reserve(&sequence->frames, depth))
		return;

	PerfettoStacks__Stack *stack =
		&MESSAGE(Stack, stack, WITH(id, sample->path), .n_frames = depth,
			 .frames = sequence->frames.items);

	for (wf_path path = sample->path; depth; path = wf_paths_last(paths, path).before)
		sequence->frames.items[--depth] = define_frame(
			packets, sequence, paths->trace, sample->time, wf_paths_last(paths, path));
	append_tables(packets, sequence, sample->time,
		      &MESSAGE(Tables, tables, .n_stacks = 1, .stacks = &stack));
}

void append_sample(struct wf_buffer *packets, struct sample_sequence *sequence,
		   const struct wf_paths *paths, const struct stack_sample *sample)
{
	bool *is_defined = sample->path ? wf_vec_slot(&sequence->has_stack, sample->path) : NULL;

	if (!is_defined)
		return;
	if (!sequence->has_started)
		start(packets, sequence, sample->time);
	if (!*is_defined)
		define_stack(packets, sequence, paths, sample);
	*is_defined = true;

	bool is_kernel = wf_paths_last(paths, sample->path).kind == WF_FRAME_KERNEL;
	PerfettoStacks__Sample message =
		MESSAGE(Sample, sample, WITH(cpu, (uint32_t)WF_MAX(sample->cpu, 0)),
			WITH(pid, (uint32_t)sample->pid), WITH(tid, (uint32_t)sample->tid),
			WITH(stack, sample->path), WITH(mode, is_kernel ? IN_KERNEL : IN_USER));

	append_message(packets, PACKET_FIELD,
		       &MESSAGE(Packet, packet, WITH(time, sample->time),
				WITH(sequence, sequence->id), WITH(sequence_flags, NEEDS_TABLES),
				.sample = &message)
				.base);
}

void sample_sequence_free(struct sample_sequence *sequence)
{
	wf_vec_free(&sequence->has_stack);
	wf_vec_free(&sequence->has_function);
	wf_vec_free(&sequence->frames);
}
