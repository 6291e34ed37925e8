/* The command of a view that writes text of its own, such as why and threads. */
#include <sys/stat.h>

#include "analyzer.h"
#include "libtrace/diagnosis/changes.h"

struct text_settings {
	const char *output;
	struct wf_filter filter;
	struct wf_view_options options;
	struct reading_settings input;
	struct view_recording recording;
	const char *base;
	struct limit {
		uint64_t thousandths; /* of a percent */
		bool is_given;
	} most_growth;
};

#define AT(member) offsetof(struct text_settings, member)

static struct wf_error *set_limit(void *target, const char *value)
{
	struct limit *limit = target;

	limit->is_given = true;
	if (!wf_scan_decimal(&value, 1000, &limit->thousandths) ||
	    (*value && strcmp(value, "%") != 0))
		return wf_fail(WF_ERR_USAGE, "it must be a percentage, such as 10");
	return NULL;
}

static const struct cli_option common_options[] = {
	{ "output", 'o', "FILE", "where to write (default: standard output)", cli_set_text,
	  AT(output) },
	{ 0 },
};

static const struct cli_option recording_options[] = {
	{ "attach", 'p', "PID", "record this process, in place of a command", cli_set_pid,
	  AT(recording.pid) },
	{ "duration", 'd', "TIME",
	  "stop after this long, and end the command; alone, record the whole system", cli_set_span,
	  AT(recording.duration) },
	{ "save", 0, "FILE", "where to record (default: in $TMPDIR)", cli_set_text,
	  AT(recording.path) },
	{ "only", 0, NULL, "trace just the command or process", cli_set_true, AT(recording.only) },
	{ "jit", 0, NULL, "have the command's runtime name its functions", cli_set_true,
	  AT(recording.jit) },
	{ 0 },
};

static const struct cli_option base_options[] = {
	{ "base", 0, "FILE", "say which findings grew or shrank since this trace", cli_set_text,
	  AT(base) },
	{ "fail-above", 0, "PERCENT", "exit with status 3 if held time grew by more", set_limit,
	  AT(most_growth) },
	{ 0 },
};

static const struct cli_option grouping_options[] = {
	{ "by", 0, "GROUP", "thread (default), name, pool, process, cpu or executable",
	  set_grouping, AT(options.grouping) },
	{ 0 },
};

static const struct cli_option pool_options[] = {
	{ "by", 0, "GROUP", "pool or name (default: pool for why, otherwise name)",
	  set_pool_or_name, AT(options.grouping) },
	{ 0 },
};

static const struct cli_option json_options[] = {
	{ "json", 0, NULL, "print JSON", cli_set_true, AT(options.json) },
	{ 0 },
};

static int status_by_growth(const struct text_settings *settings,
			    const struct wf_diagnosis *diagnosis)
{
#ifdef CONFIG_VIEW_WHY
	WF_SCOPED(wf_changes_free) struct wf_changes changes = wf_find_changes(diagnosis);
	double limit = (double)settings->most_growth.thousandths / 1000;

	if (wf_growth_percent(&changes) > limit) {
		cli_say("wakeflame: held time grew by %.1f%%, which is above %g%%",
			wf_growth_percent(&changes), limit);
		return STATUS_GREW;
	}
#endif
	return STATUS_DONE;
}

static struct wf_error *write_text(const struct wf_view *view, const struct text_settings *settings,
				   trace_paths paths, struct reading *reading)
{
	WF_SCOPED(output_drop) struct wf_outfile out = { 0 };

	WF_TRY(trace_file_open(&reading->file, paths, &settings->input));
	WF_TRY(output_open(&out, settings->output, WF_OUTFILE_PUBLIC));
	WF_TRY(reading_analyse(reading,
			       (struct wf_job){ view, settings->options, .text = out.stream },
			       &settings->filter));
	/* The text starts with the warnings, so a terminal need not get them twice. */
	if (settings->options.json || out.path)
		cli_warn_all(&reading->notes.warnings);
	return wf_outfile_commit(&out);
}

static void repeat_host_options(const struct reading_settings *settings, const char **words)
{
	const char *const options[][2] = { { "--host", settings->host.recording },
					   { "--xentrace", settings->host.xentrace },
					   { "--guest", settings->host.domain } };

	for (size_t i = 0; i < WF_COUNT(options); i++) {
		if (options[i][1]) {
			*words++ = options[i][0];
			*words++ = options[i][1];
		}
	}
}

/* What stands for the trace in the commands that the text suggests. */
static const char *name_for_advice(trace_paths paths)
{
	if (paths[1])
		return "FILES";
	return strcmp(*paths, "-") != 0 ? *paths : "FILE";
}

static int show(const struct wf_view *view, const struct text_settings *settings, trace_paths paths,
		const struct reading *base)
{
	WF_SCOPED(reading_free)
	struct reading reading = { .diagnosis = { name_for_advice(paths),
						  .base = settings->base ? &base->diagnosis
									 : NULL } };

	repeat_host_options(&settings->input, reading.diagnosis.more_words);

	int status = cli_finish(write_text(view, settings, paths, &reading));

	return status || !settings->most_growth.is_given
		       ? status
		       : status_by_growth(settings, &reading.diagnosis);
}

#ifdef CONFIG_RECORD
static bool is_same_file(const struct stat *before, const char *path)
{
	struct stat now;

	return stat(path, &now) < 0 || now.st_ino == before->st_ino;
}

static int record_first(const struct wf_view *view, const struct text_settings *settings,
			struct cli_operands command, const struct reading *base)
{
	const char *directory = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
	WF_SCOPED(wf_drop_memory)
	char *path = settings->recording.path
			     ? wf_strdup(settings->recording.path)
			     : wf_format("%s/wakeflame-%d.wft", directory, getpid());
	struct stat before = { 0 };
	struct view_recording recording = settings->recording;

	if (!path)
		return cli_finish(wf_memory_check());
	stat(path, &before);
	recording.path = path;

	int command_status = record_for_view(&recording, command.items);

	/* The recorder has said why. */
	if (is_same_file(&before, path))
		return command_status;
	output_guard_against_signals();

	int status = show(view, settings, ONE_FILE(path), base);

	return status && (status != STATUS_GREW || !command_status) ? status : command_status;
}
#else
static int record_first(const struct wf_view *view, const struct text_settings *settings,
			struct cli_operands command, const struct reading *base)
{
	return cli_finish(wf_fail(WF_ERR_UNSUPPORTED, "this build cannot record"));
}
#endif

static void check_recording(const struct cli_command *command, const struct text_settings *settings,
			    bool has_command, bool records)
{
	const struct view_recording *recording = &settings->recording;

	if (recording->path && strcmp(recording->path, "-") == 0)
		cli_usage_error(command, "--save needs a file");
	if (recording->path && is_same_path(recording->path, settings->output))
		cli_usage_error(command,
				"-o would replace the recording of --save; give it another name");
	if (recording->path && settings->base && is_same_path(recording->path, settings->base))
		cli_usage_error(command,
				"--save would replace the trace of --base; give it another name");
	if (has_command && recording->pid)
		cli_usage_error(command, "give a command or -p, not both");
	if ((!records && recording->path) || (recording->only && !has_command && !recording->pid))
		cli_usage_error(command, "--only and --save need a command after --, or -p");
	if (!has_command && recording->jit)
		cli_usage_error(command, "--jit needs a command after --");
}

int run_text_view(const struct wf_view *view, int argc, char **argv)
{
	char name[64], summary[256];
	const struct cli_command command = { name, "FILE... | -- COMMAND...", summary, "trace.wft",
					     false };
	struct text_settings settings = { .output = "-",
					  .options = { .unit = view->unit,
						       .depth = WF_MAX_CHAIN_DEPTH,
						       .grouping = view->grouping } };
	const struct cli_group groups[] = {
		{ "Options", common_options, &settings },
		{ NULL, view->has_json && !view->has_own_groups ? grouping_options : no_options,
		  &settings },
		{ NULL, view->has_own_groups ? pool_options : no_options, &settings },
		{ NULL, view->has_json ? json_options : no_options, &settings },
		{ NULL, is_diagnosis(view) ? base_options : no_options, &settings },
		{ NULL, is_diagnosis(view) ? host_options : no_options, &settings.input },
		{ "Recording first", recording_options, &settings },
		NAME_AND_FILTER_GROUPS(&settings.input, &settings.options, &settings.filter),
		{ 0 },
	};
	int own = 1;

	snprintf(name, sizeof(name), "wakeflame %s", view->name);
	snprintf(summary, sizeof(summary),
		 "Prints %s.\nGiven a command, -p or -d, it records first.", view->summary);
	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;

	struct cli_operands files = cli_parse(&command, groups, own, argv);
	struct cli_operands words = { argv + own + (own < argc), WF_MAX(argc - own - 1, 0) };
	bool records = words.count || settings.recording.pid || settings.recording.duration;
	WF_SCOPED(reading_free) struct reading base = { 0 };
	struct wf_error *error = wf_filter_check(&settings.filter);
	WF_SCOPED(traces_free) struct traces traces = { 0 };
	trace_paths paths = records ? NULL : one_trace(&command, files, &traces);

	if (records)
		cli_expect_operands(&command, files, 0);
	refuse_to_overwrite(&command, settings.output, files, &settings.input);
	check_recording(&command, &settings, words.count, records);
	host_options_check(&command, &settings.input, settings.base ? 0 : files.count);
	if (settings.most_growth.is_given && !settings.base)
		cli_usage_error(&command, "--fail-above needs --base");
	if (!error && settings.base) {
		refuse_to_overwrite_input(&command, settings.output, settings.base);
		error = reading_of_base(&base, settings.base, &settings.input,
					&(struct wf_job){ view, .options = settings.options },
					&settings.filter);
	}

	int status = error     ? cli_finish(error)
		     : records ? record_first(view, &settings, words, &base)
			       : show(view, &settings, paths, &base);

	wf_filter_free(&settings.filter);
	return status;
}
