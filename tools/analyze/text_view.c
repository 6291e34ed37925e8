/* The command of a view that writes text of its own, such as why and threads. */
#include <sys/stat.h>

#include "analyzer.h"

struct text_settings {
	const char *output;
	struct wf_filter filter;
	struct wf_view_options options;
	struct reading_settings input;
	const char *recording;
	bool only, jit;
};

#define AT(member) offsetof(struct text_settings, member)

static const struct cli_option common_options[] = {
	{ "output", 'o', "FILE", "where to write (default: standard output)", cli_set_text,
	  AT(output) },
	{ "save", 0, "FILE", "with a command: where to record (default: in $TMPDIR)", cli_set_text,
	  AT(recording) },
	{ "only", 0, NULL, "with a command: trace just it", cli_set_true, AT(only) },
	{ "jit", 0, NULL, "with a command: have its runtime name its functions", cli_set_true,
	  AT(jit) },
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

static const struct cli_option no_options[] = { { 0 } };

static struct wf_error *write_text(const struct wf_view *view, const struct text_settings *settings,
				   const char *path)
{
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };
	WF_SCOPED(output_drop) struct wf_outfile out = { 0 };
	WF_SCOPED(wf_profile_free) struct wf_profile notes = { .filter = &settings->filter.frames };

	WF_TRY(trace_file_open(&file, path, &settings->input));
	WF_TRY(output_open(&out, settings->output, WF_OUTFILE_PUBLIC));

	struct wf_job job = {
		.view = view, .options = settings->options, .profile = &notes, .text = out.stream
	};

	WF_TRY(trace_file_analyse(&file, &settings->filter, &job, 1));
	/* The text starts with the warnings, so a terminal need not get them twice. */
	if (settings->options.json || out.path)
		cli_warn_all(&notes.warnings);
	return wf_outfile_commit(&out);
}

#ifdef CONFIG_RECORD
static bool is_same_file(const struct stat *before, const char *path)
{
	struct stat now;

	return stat(path, &now) < 0 || now.st_ino == before->st_ino;
}

static int record_first(const struct wf_view *view, const struct text_settings *settings,
			struct cli_operands command)
{
	const char *directory = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
	WF_SCOPED(wf_drop_memory)
	char *path = settings->recording ? wf_strdup(settings->recording)
					 : wf_format("%s/wakeflame-%d.wft", directory, getpid());
	struct stat before = { 0 };

	if (!path)
		return cli_finish(wf_memory_check());
	stat(path, &before);

	int command_status = record_for_view(path, settings->only, settings->jit, command.items);

	/* The recorder has said why. */
	if (is_same_file(&before, path))
		return command_status;
	output_guard_against_signals();

	int status = cli_finish(write_text(view, settings, path));

	return status ? status : command_status;
}
#else
static int record_first(const struct wf_view *view, const struct text_settings *settings,
			struct cli_operands command)
{
	return cli_finish(wf_fail(WF_ERR_UNSUPPORTED, "this build cannot record"));
}
#endif

int run_text_view(const struct wf_view *view, int argc, char **argv)
{
	char name[64], summary[256];
	const struct cli_command command = { name, "FILE | -- COMMAND...", summary, "trace.wft",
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
		NAME_AND_FILTER_GROUPS(&settings.input, &settings.options, &settings.filter),
		{ 0 },
	};
	int own = 1;

	snprintf(name, sizeof(name), "wakeflame %s", view->name);
	snprintf(summary, sizeof(summary), "Prints %s.\nGiven a command, it records that first.",
		 view->summary);
	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;

	struct cli_operands files = cli_parse(&command, groups, own, argv);
	struct cli_operands words = { argv + own + 1, WF_MAX(argc - own - 1, 0) };
	struct wf_error *error = wf_filter_check(&settings.filter);
	int status;

	cli_expect_operands(&command, files, words.count ? 0 : 1);
	refuse_to_overwrite(&command, settings.output, files, &settings.input);
	if (settings.recording && strcmp(settings.recording, "-") == 0)
		cli_usage_error(&command, "--save needs a file");
	if (settings.recording && is_same_path(settings.recording, settings.output))
		cli_usage_error(&command,
				"-o would replace the recording of --save; give it another name");
	if (!words.count && (settings.only || settings.recording))
		cli_usage_error(&command, "--only and --save need a command after --");
	if (!words.count && settings.jit)
		cli_usage_error(&command, "--jit needs a command after --");
	if (words.count && !error)
		status = record_first(view, &settings, words);
	else
		status = cli_finish(error ? error : write_text(view, &settings, files.items[0]));
	wf_filter_free(&settings.filter);
	return status;
}
