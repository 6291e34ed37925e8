/* The command of any view that makes a profile. */
#include "analyzer.h"

struct view_settings {
	struct drawing_settings drawing;
	struct reading_settings input;
	struct wf_filter filter;
	struct wf_view_options options;
	struct sources sources;
};

static struct wf_error *set_depth(void *target, const char *value)
{
	uint64_t depth;

	WF_TRY(wf_parse_number(value, 1, WF_MAX_CHAIN_DEPTH, &depth));
	*(unsigned int *)target = (unsigned int)depth;
	return NULL;
}

struct wf_error *set_grouping(void *target, const char *value)
{
	return cli_choose(value, "name|thread|process|cpu|executable|pool", target);
}

struct wf_error *set_pool_or_name(void *target, const char *value)
{
	int by_name;

	WF_TRY(cli_choose(value, "pool|name", &by_name));
	*(enum wf_grouping *)target = by_name ? WF_BY_NAME : WF_BY_POOL;
	return NULL;
}

static struct wf_error *set_max_lines(void *target, const char *value)
{
	uint64_t lines;

	WF_TRY(wf_parse_number(value, 0, INT32_MAX / 16, &lines));
	*(unsigned int *)target = (unsigned int)lines;
	return NULL;
}

const struct cli_option no_options[] = { { 0 } };

const struct cli_option chain_options[] = {
	{ "depth", 0, "N", "the most hops in a chain (default 16)", set_depth,
	  offsetof(struct wf_view_options, depth) },
	{ "max-lines", 0, "N",
	  "end the smallest chains early past this many; 0 for all (default 100000)", set_max_lines,
	  offsetof(struct wf_view_options, max_lines) },
	{ "requests", 0, NULL, "in a chain, follow a request through an event loop to its errand",
	  cli_set_true, offsetof(struct wf_view_options, follows_requests) },
	{ 0 },
};

#define AT(member) offsetof(struct view_settings, member)

static const struct cli_option view_options[] = {
	{ "unit", 0, "UNIT",
	  "ns, us, ms or samples (default: us; for oncpu, samples by their periods)", set_unit,
	  AT(options.unit) },
	{ "by", 0, "GROUP", "name (default), pool, thread, process, cpu or executable",
	  set_grouping, AT(options.grouping) },
	{ "resources", 0, NULL, "add what each wait was for, such as its file, lock, peer or disk",
	  cli_set_true, AT(options.shows_resources) },
	{ "by-file", 0, NULL, "put each file under a root frame of its own", cli_set_true,
	  AT(sources.apart) },
	{ 0 },
};

struct view_run {
	const struct wf_view *view;
	const struct view_settings *settings;
};

static struct wf_error *add_trace(void *context, const struct source *source,
				  struct wf_profile *profile)
{
	const struct view_run *run = context;
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };
	struct wf_job job = { .view = run->view,
			      .options = run->settings->options,
			      .profile = profile,
			      .column = source->column,
			      .label = source->label,
			      .root = run->settings->sources.apart ? source->paths[0] : NULL };

	WF_TRY(trace_file_open(&file, source->paths, &run->settings->input));
	return trace_file_analyse(&file, &run->settings->filter, &job, 1);
}

static struct wf_error *draw(const struct wf_view *view, const struct view_settings *settings)
{
	WF_SCOPED(wf_profile_free)
	struct wf_profile profile = { .title = view->title,
				      .reversed = settings->drawing.reverse,
				      .filter = &settings->filter.frames };
	struct view_run run = { view, settings };

	WF_TRY(wf_filter_check(&settings->filter));
	wf_profile_set_unit(&profile, wf_unit_name(settings->options.unit));
	WF_TRY(sources_sum(&settings->sources, add_trace, &run, &profile));
	return drawing_write(&settings->drawing, &profile, wf_unit_size(settings->options.unit));
}

int run_view(const struct wf_view *view, int argc, char **argv)
{
	char name[64], summary[256];
	const struct cli_command command = { name, "FILE...", summary, "trace.wft -o graph.svg",
					     false };
	struct view_settings settings = { .drawing = default_drawing,
					  .options = DEFAULT_CHAIN_OPTIONS };
	const struct cli_group groups[] = {
		{ "Output", drawing_options, &settings.drawing },
		{ "View", view_options, &settings },
		{ NULL, chain_options, &settings.options },
		{ NULL, comparison_options, &settings.sources },
		{ NULL, input_options, &settings.input },
		{ NULL, view->shows_steal ? host_options : no_options, &settings.input },
		NAME_AND_FILTER_GROUPS(&settings.input, &settings.options, &settings.filter),
		{ 0 },
	};

	snprintf(name, sizeof(name), "wakeflame %s", view->name);
	snprintf(summary, sizeof(summary), "Shows %s.\nSeveral files are summed.", view->summary);
	settings.sources.files = cli_parse(&command, groups, argc, argv);
	settings.options.weighs_samples = !settings.options.unit;
	if (!settings.options.unit)
		settings.options.unit = view->unit;
	if (settings.options.unit == WF_UNIT_SAMPLES && view->unit != WF_UNIT_SAMPLES)
		cli_usage_error(&command, "this view measures time; use --unit ns, us or ms");
	sources_check(&command, &settings.sources, settings.drawing.path, &settings.input);
	host_options_check(&command, &settings.input,
			   settings.sources.files.count + settings.sources.base_count);
	drawing_resolve(&command, &settings.drawing);

	int status = cli_finish(draw(view, &settings));

	wf_filter_free(&settings.filter);
	return status;
}
