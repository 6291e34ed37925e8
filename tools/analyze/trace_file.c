#include <wakeflame/text.h>

#include "analyzer.h"

const struct cli_option input_options[] = {
	{ "event", 0, "NAME", "the event or tracepoint to use as samples, or a profile's values",
	  cli_set_text, offsetof(struct reading_settings, input.event) },
	{ 0 },
};

static void show_reading(void *context, uint64_t done, uint64_t total)
{
	const struct trace_file *file = context;

	if (!cli_progress_is_due())
		return;
	if (total)
		cli_progress("reading %.50s: %.0f%%", file->name,
			     wf_percent(WF_MIN(done, total), total));
	else
		cli_progress("reading %.50s: %s", file->name, wf_size_text(done).text);
}

static void show_work(void *context, const char *view, uint64_t done, uint64_t total)
{
	if (!view)
		cli_progress_clear();
	else if (!total && cli_new_step_is_due())
		cli_progress("working out %s", view);
	else if (total && cli_progress_is_due())
		cli_progress("working out %s: %.0f%%", view,
			     wf_percent(WF_MIN(done, total), total));
}

static struct wf_error *load_kallsyms(struct trace_file *file)
{
	const char *path = file->settings.kallsyms;

	WF_TRY(wf_kallsyms_load(&file->kallsyms, path));
	if (!file->kallsyms.symbols.count)
		return wf_fail(WF_ERR_NO_DATA, "%s %s", path,
			       file->kallsyms.hidden
				       ? "has only zeros for addresses; copy /proc/kallsyms as "
					 "root, after 'sysctl kernel.kptr_restrict=1'"
				       : "is not a copy of /proc/kallsyms");

	uint64_t text = wf_kallsyms_find(&file->kallsyms, "_stext");

	if (text)
		wf_trace_set_number(&file->trace, "kernel_text", text);
	file->trace.kallsyms = &file->kallsyms;
	return NULL;
}

struct wf_error *trace_file_open(struct trace_file *file, trace_paths paths,
				 const struct reading_settings *settings)
{
	const char *path = paths[0];

	*file = (struct trace_file){ .name = strcmp(path, "-") == 0 ? "standard input" : path };
	if (settings)
		file->settings = *settings;
	file->settings.input.later_parts = paths[1] ? paths + 1 : NULL;
	if (file->settings.kallsyms)
		WF_TRY(load_kallsyms(file));
	if (file->settings.host.recording)
		WF_TRY(wf_joined_host_open(&all_plugins, &file->settings.host, path, &file->host));

	struct wf_error *error = wf_source_open(path, &file->source);

	if (!error) {
		wf_source_on_progress(file->source, show_reading, file);
		error = wf_find_input(&all_plugins, file->source, &file->input);
	}
	return wf_error_in(error, file->name);
}

struct wf_error *trace_file_run(struct trace_file *file, const struct wf_analysis *wanted)
{
	struct wf_analysis analysis = *wanted;
	const char *home = getenv("HOME");
	WF_SCOPED(wf_drop_memory) char *perf_cache = home ? wf_format("%s/.debug", home) : NULL;

	analysis.input = file->settings.input;
	analysis.symbols = file->settings.symbols;
	analysis.symbols.own = (struct wf_own_machine){ .perf_cache = perf_cache,
							.perf_maps = "/tmp",
							.kallsyms = "/proc/kallsyms",
							.kernel_notes = "/sys/kernel/notes" };
	analysis.pair = file->host ? &file->host->pair : NULL;
	analysis.progress.report = show_work;

	struct wf_error *error =
		wf_analyse(file->input, file->source, &analysis, &file->trace, &file->summary);

	cli_progress_clear();
	if (error)
		cli_warn_all(&file->trace.warnings);
	return wf_error_in(error, file->name);
}

struct wf_error *trace_file_analyse(struct trace_file *file, const struct wf_filter *filter,
				    const struct wf_job *jobs, size_t job_count)
{
	return trace_file_run(
		file,
		&(struct wf_analysis){ .filter = filter, .jobs = jobs, .job_count = job_count });
}

struct wf_error *trace_file_read(struct trace_file *file, const struct wf_event_sink *sink)
{
	return trace_file_run(file, &(struct wf_analysis){ .events = sink });
}

struct wf_error *trace_file_load_profile(struct trace_file *file, struct wf_profile *profile)
{
	return wf_error_in(
		wf_load_profile(file->input, file->source, &file->settings.input, profile),
		file->name);
}

void trace_file_close(struct trace_file *file)
{
	wf_source_close(file->source);
	wf_trace_free(&file->trace);
	wf_kallsyms_free(&file->kallsyms);
	wf_joined_host_close(file->host);
	*file = (struct trace_file){ 0 };
}
