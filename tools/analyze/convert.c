#include <sys/stat.h>

#include <wakeflame/text.h>
#include <wakeflame/wft.h>

#include "analyzer.h"
#include "libtrace/views/perfetto/export.h"

#define CHUNK_EVENTS 65536

struct conversion {
	struct trace_file file;
	struct wf_outfile out;
	struct wf_writer *writer;
};

static void end_conversion(struct conversion *conversion)
{
	wf_writer_free(conversion->writer);
	output_drop(&conversion->out);
	trace_file_close(&conversion->file);
}

static struct wf_error *write_bytes(void *context, const void *data, size_t size)
{
	struct wf_outfile *out = context;

	if (fwrite(data, 1, size, out->stream) < size)
		return wf_fail(WF_ERR_OS, "cannot write %s: %m", out->name);
	return NULL;
}

static struct wf_error *add_event(void *context, const struct wf_event *event)
{
	struct conversion *conversion = context;

	if (wf_writer_pending(conversion->writer) >= CHUNK_EVENTS)
		WF_TRY(wf_writer_flush(conversion->writer, event->time));
	wf_writer_add(conversion->writer, (uint32_t)(event->cpu + 1), event);
	return NULL;
}

/* With this fact, a view with --to knows when it has met every thread, and can stop reading. */
static struct wf_error *survey(trace_paths paths, const struct reading_settings *input,
			       struct wf_trace *trace)
{
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };
	struct stat status;

	if (strcmp(*paths, "-") == 0 || stat(*paths, &status) < 0 || !S_ISREG(status.st_mode))
		return NULL;
	WF_TRY(trace_file_open(&file, paths, input));
	WF_TRY(trace_file_read(&file, NULL));
	wf_trace_set_number(trace, "threads_seen_by", WF_MAX(file.summary.last_arrival, 1));
	return NULL;
}

static struct wf_error *convert(trace_paths from, const char *to,
				const struct reading_settings *input)
{
	WF_SCOPED(end_conversion) struct conversion conversion = { 0 };
	struct trace_file *file = &conversion.file;

	WF_TRY(trace_file_open(file, from, input));
	WF_TRY(survey(from, input, &file->trace));
	WF_TRY(output_open(&conversion.out, to, WF_OUTFILE_PRIVATE));
	WF_TRY(wf_writer_open(&file->trace, (struct wf_byte_sink){ write_bytes, &conversion.out },
			      &conversion.writer));
	WF_TRY(trace_file_read(file, &(struct wf_event_sink){ add_event, &conversion }));
	WF_TRY(wf_writer_finish(conversion.writer));
	WF_TRY(wf_outfile_commit(&conversion.out));
	cli_warn_all(&file->trace.warnings);
	cli_say("Wrote %s events to %s (%s).", wf_count_text(file->summary.events).text,
		conversion.out.name, wf_size_text(wf_writer_stats(conversion.writer).bytes).text);
	return NULL;
}

static struct wf_error *convert_for_perfetto(trace_paths from, const char *to,
					     const struct reading_settings *input)
{
#ifdef CONFIG_INPUT_PERFETTO
	WF_SCOPED(end_conversion) struct conversion conversion = { 0 };
	WF_SCOPED(wf_profile_free) struct wf_profile notes = { 0 };
	struct wf_job job = { &wf_view_perfetto, .options.unit = WF_UNIT_NS, .profile = &notes };

	WF_TRY(trace_file_open(&conversion.file, from, input));
	WF_TRY(output_open(&conversion.out, to, WF_OUTFILE_PRIVATE));
	job.data = conversion.out.stream;
	WF_TRY(trace_file_analyse(&conversion.file, &(struct wf_filter){ .all_threads = true },
				  &job, 1));
	WF_TRY(wf_outfile_commit(&conversion.out));
	cli_warn_all(&conversion.file.trace.warnings);
	cli_say("Wrote %s for Perfetto's viewer.", conversion.out.name);
	return NULL;
#else
	return wf_fail(WF_ERR_UNSUPPORTED, "this build cannot write Perfetto's format");
#endif
}

int run_convert(int argc, char **argv)
{
	static const struct cli_command command = {
		"wakeflame convert", "-o OUT.wft FILE",
		"Stores the events of any trace as a .wft file, or as OUT.pftrace for\nPerfetto's "
		"viewer.",
		"-o trace.wft trace.dat", false
	};
	static const struct cli_option options[] = {
		{ "output", 'o', "FILE", "the file to write, or - for standard output",
		  cli_set_text, 0 },
		{ 0 },
	};
	const char *output = NULL;
	struct reading_settings input = { 0 };
	const struct cli_group groups[] = { { "Options", options, &output },
					    { NULL, input_options, &input },
					    { "Names", symbol_options, &input },
					    { NULL, kallsyms_options, &input },
					    { 0 } };
	struct cli_operands files = cli_parse(&command, groups, argc, argv);
	WF_SCOPED(traces_free) struct traces traces = { 0 };
	trace_paths paths = one_trace(&command, files, &traces);

	if (!output)
		cli_usage_error(&command, "name the file to write with -o");
	if (strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
		cli_usage_error(&command, "standard output is a terminal; redirect it");
	for (int i = 0; i < files.count; i++)
		refuse_to_overwrite_input(&command, output, files.items[i]);
	refuse_to_overwrite_input(&command, output, input.kallsyms);
	refuse_to_overwrite_input(&command, output, input.symbols.vmlinux);

	bool is_for_perfetto =
		wf_ends_with(output, ".pftrace") || wf_ends_with(output, ".perfetto-trace");

	return cli_finish(
		(is_for_perfetto ? convert_for_perfetto : convert)(paths, output, &input));
}
