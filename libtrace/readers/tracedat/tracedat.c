#include "tracedat.h"

static bool recognises(struct wf_cursor head)
{
	return wf_cursor_starts_with(head, TRACING_MAGIC);
}

static void free_file(struct dat_file *file)
{
	wf_vec_for_each(extent, &file->extents)
		dat_extent_free(extent);
	wf_vec_for_each(statistics, &file->statistics)
		free(statistics->text);
	wf_vec_free(&file->extents);
	wf_vec_free(&file->statistics);
	wf_vec_free(&file->instances);
	wf_vec_free(&file->packed);
	free(file->thread_names);
	free(file->last_boot);
	dat_clock_free(&file->conversion);
	wf_ftrace_free(file->ftrace);
	wf_kallsyms_free(&file->kallsyms);
	ZSTD_freeDCtx(file->zstd);
}

static bool is_from_last_boot(const struct dat_file *file, const struct dat_extent *extent)
{
	const char *name = file->instances.items[extent->instance].name;

	return wf_starts_with(file->last_boot, name) && file->last_boot[strlen(name)] == ':';
}

/*
 * A persistent buffer holds the events of the boot before the one that saved it. The file's
 * symbols, thread names and other instances are those of the later boot.
 */
static void go_back_to_last_boot(struct dat_file *file)
{
	size_t kept = 0;

	wf_vec_for_each(extent, &file->extents)
		if (is_from_last_boot(file, extent))
			file->extents.items[kept++] = *extent;
	if (!kept)
		return;
	if (kept < file->extents.count)
		wf_notes_add(
			&file->trace->warnings,
			"the instance '%s' is from the boot before the others', which are left out",
			file->instances.items[file->extents.items->instance].name);
	file->extents.count = kept;
	free(file->thread_names);
	file->thread_names = NULL;
	wf_kallsyms_rebase(&file->kallsyms, "_text", strchr(file->last_boot, ':') + 1);
}

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	WF_SCOPED(free_file)
	struct dat_file file = { .source = source, .trace = trace, .chosen = options->event };

	if (file.chosen)
		wf_trace_set_fact(trace, "sampled_event", file.chosen);
	WF_TRY(wf_source_seekable(source, &file.size));
	WF_TRY(dat_read_layout(&file));
	if (!wf_ftrace_page_size(file.ftrace))
		return wf_fail(WF_ERR_DAMAGED, "it does not describe the ring buffer's pages");
	if (file.last_boot)
		go_back_to_last_boot(&file);

	uint64_t text = wf_kallsyms_find(&file.kallsyms, "_stext");

	if (text)
		wf_trace_set_number(trace, "kernel_text", text);
	WF_TRY(dat_send_events(&file, sink));
	if (!file.kallsyms.symbols.count && !trace->kallsyms && trace->stacks.count)
		wf_notes_add(&trace->warnings, WF_HIDDEN_SYMBOLS_WARNING);
	return NULL;
}

const struct wf_input wf_input_tracedat = {
	.name = "tracedat",
	.summary = "trace-cmd's trace.dat, versions 6 and 7",
	.recognises = recognises,
	.read_events = read_events,
};
