/* Every view of one trace on one page. */
#include "report.h"

/* The views that read best come first; any others follow in their own order. */
static const char *const leading_views[] = { "chain",  "critical", "offwake",
					     "offcpu", "oncpu",	   "wall" };

struct report_settings {
	const char *output, *title, *base;
	struct wf_view_options options;
	struct reading_settings input;
	struct wf_filter filter;
};

struct result {
	struct wf_profile profile;
	struct wf_series series;
	FILE *stream;
	char *text; /* a table's JSON, or the lanes' */
	size_t text_size;
};

struct report {
	const struct report_settings *settings;
	struct trace_file file;
	struct wf_timescale scale;
	WF_VEC(struct wf_job) jobs;
	struct result *results; /* one for each job */
	struct wf_notes remarks, warnings;
	struct view_warnings view_warnings;
	struct wf_diagnosis diagnosis;
	struct reading base;
	struct html_page page;
	struct moments moments;
	struct wf_pool texts;
};

static void free_report(struct report *report)
{
	for (size_t i = 0; report->results && i < report->jobs.count; i++) {
		wf_drop_stream(&report->results[i].stream);
		wf_profile_free(&report->results[i].profile);
		wf_series_free(&report->results[i].series);
		free(report->results[i].text);
	}
	report_free_facts(&report->page);
	report_free_diagnosis(&report->page);
	moments_free(&report->moments);
	wf_vec_free(&report->page.graphs);
	wf_pool_free(&report->texts);
	reading_free(&report->base);
	wf_diagnosis_free(&report->diagnosis);
	wf_notes_free(&report->remarks);
	wf_notes_free(&report->warnings);
	wf_vec_free(&report->view_warnings);
	free(report->results);
	wf_vec_free(&report->jobs);
	trace_file_close(&report->file);
}

static bool is_table(const struct wf_view *view)
{
	return strcmp(view->name, "threads") == 0 || strcmp(view->name, "resources") == 0;
}

static void add_job(struct report *report, const struct wf_view *view)
{
	if (!view || (view->write_text && !is_diagnosis(view) && !is_table(view)))
		return;
	wf_vec_for_each(job, &report->jobs)
		if (job->view == view)
			return;

	struct wf_view_options options = report->settings->options;

	options.unit = view->unit == WF_UNIT_SAMPLES ? view->unit : WF_UNIT_NS;
	options.weighs_samples = true;
	options.shows_resources = !is_table(view);
	if (strcmp(view->name, "threads") == 0)
		options.grouping = view->grouping;
	options.json = is_table(view);
	if (view->write_text)
		options.depth = WF_MAX_CHAIN_DEPTH;
	wf_vec_push(&report->jobs,
		    (struct wf_job){ .view = view,
				     .optional = true,
				     .options = options,
				     .data = is_diagnosis(view) ? &report->diagnosis : NULL });
}

static struct wf_error *prepare_diagnosis(struct report *report, const struct wf_job *job,
					  struct result *result)
{
	const struct report_settings *settings = report->settings;

	result->profile.title = "Finding";
	report->diagnosis.lanes = result->stream;
	if (settings->input.host.recording) {
		report->diagnosis.more_words[0] = "--host";
		report->diagnosis.more_words[1] = "HOST";
	}
	if (!settings->base)
		return NULL;
	report->diagnosis.base = &report->base.diagnosis;
	return reading_of_base(&report->base, settings->base, &settings->input, job,
			       &settings->filter);
}

static struct wf_error *prepare_jobs(struct report *report)
{
	for (size_t i = 0; i < WF_COUNT(leading_views); i++)
		add_job(report, wf_find_view(&all_plugins, leading_views[i]));
	for (const struct wf_view *const *view = all_plugins.views; *view; view++)
		add_job(report, *view);
	report->results = wf_alloc(report->jobs.count, sizeof(*report->results));
	for (size_t i = 0; report->results && i < report->jobs.count; i++) {
		struct wf_job *job = &report->jobs.items[i];
		struct result *result = &report->results[i];

		result->profile.title = job->view->title;
		result->profile.filter = &report->settings->filter.frames;
		result->series.scale = &report->scale;
		wf_profile_set_unit(&result->profile, wf_unit_name(job->options.unit));
		job->profile = &result->profile;
		if (!is_table(job->view))
			job->series = &result->series;
		if (job->view->write_text &&
		    !(result->stream = open_memstream(&result->text, &result->text_size)))
			return wf_out_of_memory();
		if (is_diagnosis(job->view))
			WF_TRY(prepare_diagnosis(report, job, result));
		else
			job->text = result->stream;
	}
	return wf_memory_check();
}

/* Returns whether it has anything to show. */
static bool show_result(struct report *report, const struct wf_view *view, struct result *result)
{
	struct html_page *page = &report->page;

	if (is_diagnosis(view) && report->diagnosis.is_finished)
		report_show_diagnosis(page, &report->diagnosis, &report->texts);
	if (result->text_size)
		*(is_diagnosis(view)		       ? &page->lanes_json
		  : strcmp(view->name, "threads") == 0 ? &page->threads_json
						       : &page->resources_json) = result->text;
	if (result->profile.branches.count)
		wf_vec_push(&page->graphs,
			    (struct html_graph){ is_diagnosis(view) ? "finding" : view->name,
						 view->summary, &result->profile,
						 &result->series });
	return result->text_size || result->profile.branches.count;
}

static struct wf_error *gather(struct report *report)
{
	const struct wf_summary *summary = &report->file.summary;

	wf_notes_add_all(&report->warnings, &report->file.trace.warnings, NULL);
	if (summary->has_summed_waits)
		wf_notes_add(&report->warnings,
			     "the sums of 'perf record --off-cpu' have no place in "
			     "time, so they are left out; 'wakeflame offcpu' draws them");
	for (size_t i = 0; i < report->jobs.count; i++) {
		const struct wf_view *view = report->jobs.items[i].view;
		struct result *result = &report->results[i];

		if (result->stream && (fflush(result->stream) != 0 || ferror(result->stream)))
			return wf_out_of_memory();
		if (show_result(report, view, result))
			view_warnings_add(&report->view_warnings, view->name,
					  &result->profile.warnings, &report->warnings);
	}
	view_warnings_finish(&report->view_warnings, &report->warnings);
	if (!report->page.graphs.count)
		return wf_fail(WF_ERR_NO_DATA,
			       "%s: no view has anything to show; 'wakeflame offcpu' says why",
			       report->file.name);
	if (!summary->has_scheduler)
		wf_notes_add(&report->warnings,
			     "the trace has no scheduler events, so it shows no waits");
	else if (!summary->samples)
		wf_notes_add(&report->warnings,
			     "the trace has no samples, so running time has no stacks");
	moments_finish(&report->moments, summary->end, &report->remarks);
	return wf_memory_check();
}

static struct wf_error *write_report(const struct report_settings *settings, trace_paths paths)
{
	WF_SCOPED(free_report) struct report report = { .settings = settings };
	WF_SCOPED(output_drop) struct wf_outfile out = { 0 };
	WF_SCOPED(wf_drop_memory) char *filters = wf_filter_text(&settings->filter);
	struct html_page *page = &report.page;

	report.moments = (struct moments){ page, .trace = &report.file.trace };
	WF_TRY(wf_filter_check(&settings->filter));
	WF_TRY(trace_file_open(&report.file, paths, &settings->input));
	WF_TRY(prepare_jobs(&report));
	WF_TRY(trace_file_run(&report.file,
			      &(struct wf_analysis){ .filter = &settings->filter,
						     .jobs = report.jobs.items,
						     .job_count = report.jobs.count,
						     .events = &(struct wf_event_sink){
							     moments_take, &report.moments } }));
	page->title = settings->title ? settings->title : basename(report.file.name);
	page->filters = filters;
	page->remarks = &report.remarks;
	page->warnings = &report.warnings;
	page->scale = &report.scale;
	/* The first screen then shows whose time it is, and a chain reads downward. */
	page->root_on_top = true;
	page->trace_start = report.file.summary.start;
	page->end = report.scale.end;
	report_describe_machine(page, &report.file, settings->options.shows_arguments);
	WF_TRY(gather(&report));
	cli_warn_all(&report.warnings);
	WF_TRY(output_open(&out, settings->output, WF_OUTFILE_PUBLIC));
	output_show_progress(&out);
	WF_TRY(html_write_page(page, out.stream));
	return wf_outfile_commit(&out);
}

int run_report(int argc, char **argv)
{
	static const struct cli_command command = {
		"wakeflame report", "FILE",
		"Writes the diagnosis and every view as one page that works offline.",
		"trace.wft -o report.html", false
	};
	static const struct cli_option options[] = {
		{ "output", 'o', "FILE",
		  "where to write (default: standard output; on a terminal, report.html)",
		  cli_set_text, offsetof(struct report_settings, output) },
		{ "title", 0, "TEXT", "replace the title", cli_set_text,
		  offsetof(struct report_settings, title) },
		{ "base", 0, "FILE", "lead with the findings that changed since this trace",
		  cli_set_text, offsetof(struct report_settings, base) },
		{ "by", 0, "GROUP", "pool (default) or name", set_pool_or_name,
		  offsetof(struct report_settings, options.grouping) },
		{ 0 },
	};
	struct report_settings settings = { .output = isatty(STDOUT_FILENO) ? "report.html" : "-",
					    .options = DEFAULT_CHAIN_OPTIONS };
	const struct cli_group groups[] = {
		{ "Options", options, &settings },
		{ NULL, chain_options, &settings.options },
		{ NULL, input_options, &settings.input },
		{ NULL, host_options, &settings.input },
		NAME_AND_FILTER_GROUPS(&settings.input, &settings.options, &settings.filter),
		{ 0 },
	};

	settings.options.grouping = WF_BY_POOL;

	struct cli_operands files = cli_parse(&command, groups, argc, argv);
	WF_SCOPED(traces_free) struct traces traces = { 0 };
	trace_paths paths = one_trace(&command, files, &traces);

	host_options_check(&command, &settings.input, settings.base ? 0 : files.count);
	refuse_to_overwrite_input(&command, settings.output, settings.base);
	refuse_to_overwrite(&command, settings.output, files, &settings.input);

	int status = cli_finish(write_report(&settings, paths));

	if (status == STATUS_DONE && strcmp(settings.output, "-") != 0 && isatty(STDERR_FILENO))
		cli_say("Wrote %s.", settings.output);
	wf_filter_free(&settings.filter);
	return status;
}
