/* Every view of one trace on one page. */
#include "analyzer.h"
#include "libtrace/diagnosis/writers.h"
#include "plugins/output/html/html.h"

#define MAX_MARKERS 1000

/* The views that read best come first; any others follow in their own order. */
static const char *const leading_views[] = { "chain",  "critical", "offwake",
					     "offcpu", "oncpu",	   "wall" };

struct report_settings {
	const char *output, *title;
	struct wf_view_options options;
	struct reading_settings input;
	struct wf_filter filter;
};

struct result {
	struct wf_profile profile;
	struct wf_series series;
	char *text;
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
	struct wf_sections sections;
	struct html_page page;
	uint64_t markers;
};

static void free_report(struct report *report)
{
	for (size_t i = 0; report->results && i < report->jobs.count; i++) {
		wf_drop_stream(&report->jobs.items[i].text);
		wf_profile_free(&report->results[i].profile);
		wf_series_free(&report->results[i].series);
		free(report->results[i].text);
	}
	wf_vec_for_each(fact, &report->page.facts)
		free(fact->value);
	wf_vec_free(&report->page.facts);
	wf_vec_free(&report->page.graphs);
	wf_vec_free(&report->page.markers);
	wf_vec_free(&report->page.diagnosis);
	wf_sections_free(&report->sections);
	wf_diagnosis_free(&report->diagnosis);
	wf_notes_free(&report->remarks);
	wf_notes_free(&report->warnings);
	wf_vec_free(&report->view_warnings);
	free(report->results);
	wf_vec_free(&report->jobs);
	trace_file_close(&report->file);
}

static void add_job(struct report *report, const struct wf_view *view)
{
	bool is_diagnosis = view && strcmp(view->name, "why") == 0;

	if (!view || (view->write_text && !is_diagnosis && strcmp(view->name, "threads") != 0))
		return;
	wf_vec_for_each(job, &report->jobs)
		if (job->view == view)
			return;

	struct wf_view_options options = report->settings->options;

	options.unit = view->unit == WF_UNIT_SAMPLES ? view->unit : WF_UNIT_NS;
	options.weighs_samples = true;
	options.shows_resources = !view->write_text;
	if (view->write_text && !is_diagnosis)
		options.grouping = view->grouping;
	options.json = view->has_json && !is_diagnosis;
	if (view->write_text)
		options.depth = WF_MAX_CHAIN_DEPTH;
	wf_vec_push(&report->jobs,
		    (struct wf_job){ .view = view,
				     .optional = true,
				     .options = options,
				     .data = is_diagnosis ? &report->diagnosis : NULL });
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
		if (!job->view->write_text)
			job->series = &result->series;
		else if (!job->data &&
			 !(job->text = open_memstream(&result->text, &result->text_size)))
			return wf_out_of_memory();
	}
	return wf_memory_check();
}

static struct wf_error *note_marker(void *context, const struct wf_event *event)
{
	struct report *report = context;

	if (event->type == WF_EVENT_MARKER && report->markers++ < MAX_MARKERS)
		wf_vec_push(&report->page.markers,
			    (struct html_marker){ event->time, wf_trace_text(&report->file.trace,
									     event->other_name) });
	return NULL;
}

static void add_fact(struct report *report, char *key, const char *value)
{
	struct wf_fact fact = { key, value ? wf_strdup(value) : NULL };

	if (fact.value && !wf_vec_push(&report->page.facts, fact))
		free(fact.value);
}

static void describe_machine(struct report *report)
{
	const struct wf_trace *trace = &report->file.trace;
	const struct wf_summary *summary = &report->file.summary;
	uint64_t duration = summary->end - summary->start;
	WF_SCOPED(wf_drop_memory)
	char *command = wf_trace_command(trace, report->settings->options.shows_arguments);
	char steal[96];

	snprintf(steal, sizeof(steal), "%s (%.1f%% of the CPUs' time)",
		 wf_duration_text(summary->steal_ns).text,
		 wf_percent(summary->steal_ns, duration * summary->cpus));
	add_fact(report, "Host", wf_trace_fact(trace, "host"));
	add_fact(report, "Kernel", wf_trace_fact(trace, "kernel"));
	add_fact(report, "Hypervisor", wf_trace_fact(trace, "hypervisor"));
	add_fact(report, "Guest", wf_trace_fact(trace, "xen_guest"));
	add_fact(report, "Joined to its host", wf_trace_fact(trace, "joined"));
	add_fact(report, "CPUs", wf_count_text(summary->cpus).text);
	add_fact(report, "Duration", wf_duration_text(duration).text);
	add_fact(report, "Steal",
		 summary->steal_ns		    ? steal
		 : wf_trace_fact(trace, "recorder") ? "none seen"
						    : "not recorded");
	add_fact(report, "Lost events",
		 summary->lost_events ? wf_count_text(summary->lost_events).text
		 : summary->gaps      ? "some"
				      : "none");
	add_fact(report, "Recorded", wf_trace_fact(trace, "recorded"));
	add_fact(report, "Command", command);
	add_fact(report, "Dump", wf_trace_fact(trace, "dump"));
}

static void show_diagnosis(struct report *report)
{
	wf_vec_for_each(section, &report->sections)
		wf_vec_push(&report->page.diagnosis,
			    (struct html_section){ section->heading, section->lines });
}

static struct wf_error *gather(struct report *report)
{
	struct html_page *page = &report->page;

	wf_notes_add_all(&report->warnings, &report->file.trace.warnings, NULL);
	if (report->file.summary.has_summed_waits)
		wf_notes_add(&report->warnings,
			     "the sums of 'perf record --off-cpu' have no place in "
			     "time, so they are left out; 'wakeflame offcpu' draws them");
	if (report->diagnosis.is_finished)
		wf_diagnosis_sections(&report->diagnosis, &report->sections);
	for (size_t i = 0; i < report->jobs.count; i++) {
		const struct wf_job *job = &report->jobs.items[i];
		struct result *result = &report->results[i];

		if (job->text && (fflush(job->text) != 0 || ferror(job->text)))
			return wf_out_of_memory();
		if (result->text_size)
			page->threads_json = result->text;
		else if (job->data && report->sections.count)
			show_diagnosis(report);
		else if (result->profile.branches.count)
			wf_vec_push(&page->graphs,
				    (struct html_graph){ job->view->name, job->view->summary,
							 &result->profile, &result->series });
		else
			continue;
		view_warnings_add(&report->view_warnings, job->view->name,
				  &result->profile.warnings, &report->warnings);
	}
	view_warnings_finish(&report->view_warnings, &report->warnings);
	if (!page->graphs.count)
		return wf_fail(WF_ERR_NO_DATA,
			       "%s: no view has anything to show; 'wakeflame offcpu' says why",
			       report->file.name);
	if (!report->file.summary.has_scheduler)
		wf_notes_add(&report->warnings,
			     "the trace has no scheduler events, so it shows no waits");
	else if (!report->file.summary.samples)
		wf_notes_add(&report->warnings,
			     "the trace has no samples, so running time has no stacks");
	wf_notes_add_filters(&report->remarks, &report->settings->filter);
	if (report->markers > MAX_MARKERS) {
		page->markers.count = 0;
		wf_notes_add(&report->remarks,
			     "Its %s markers are too many to draw; 'wakeflame dump' lists them.",
			     wf_count_text(report->markers).text);
	}
	return wf_memory_check();
}

static struct wf_error *write_report(const struct report_settings *settings, const char *path)
{
	WF_SCOPED(free_report) struct report report = { .settings = settings };
	WF_SCOPED(output_drop) struct wf_outfile out = { 0 };
	struct html_page *page = &report.page;

	WF_TRY(wf_filter_check(&settings->filter));
	WF_TRY(trace_file_open(&report.file, path, &settings->input));
	WF_TRY(prepare_jobs(&report));
	WF_TRY(trace_file_run(&report.file,
			      &(struct wf_analysis){
				      .filter = &settings->filter,
				      .jobs = report.jobs.items,
				      .job_count = report.jobs.count,
				      .events = &(struct wf_event_sink){ note_marker, &report } }));
	describe_machine(&report);
	WF_TRY(gather(&report));
	cli_warn_all(&report.warnings);
	page->title = settings->title ? settings->title : basename(report.file.name);
	page->remarks = &report.remarks;
	page->warnings = &report.warnings;
	page->scale = &report.scale;
	/* The first screen then shows whose time it is, and a chain reads downward. */
	page->root_on_top = true;
	page->trace_start = report.file.summary.start;
	page->end = report.scale.end;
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

	cli_expect_operands(&command, files, 1);
	host_options_check(&command, &settings.input, files.count);
	refuse_to_overwrite(&command, settings.output, files, &settings.input);

	int status = cli_finish(write_report(&settings, files.items[0]));

	if (status == STATUS_DONE && strcmp(settings.output, "-") != 0 && isatty(STDERR_FILENO))
		cli_say("Wrote %s.", settings.output);
	wf_filter_free(&settings.filter);
	return status;
}
