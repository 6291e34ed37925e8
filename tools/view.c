#include <wakeflame/text.h>

#include "analyzer.h"

#define DEFAULT_DEPTH 16
#define MAX_DEPTH 1000

struct view_settings {
	struct drawing_settings drawing;
	struct wf_input_options input;
	struct wf_filter filter;
	struct wf_view_options options;
};

static struct wf_error *set_depth(void *target, const char *value)
{
	uint64_t depth;

	WF_TRY(wf_parse_number(value, 1, MAX_DEPTH, &depth));
	*(unsigned int *)target = (unsigned int)depth;
	return NULL;
}

static const struct cli_option view_options[] = {
	{ "unit", 0, "UNIT", "ns, us, ms or samples (default: us; samples for oncpu)", set_unit,
	  offsetof(struct wf_view_options, unit) },
	{ "depth", 0, "N", "the most hops in a chain (default 16)", set_depth,
	  offsetof(struct wf_view_options, depth) },
	{ 0 },
};

static struct wf_error *draw(const struct wf_view *view, const struct view_settings *settings,
			     const char *path)
{
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };
	WF_SCOPED(wf_profile_free)
	struct wf_profile profile = { .title = view->title,

				      .reversed = settings->drawing.reverse };

	wf_profile_set_unit(&profile, wf_unit_name(settings->options.unit));
	WF_TRY(trace_file_open(&file, path, &settings->input));
	WF_TRY(trace_file_analyse(&file, &settings->filter,
				  &(struct wf_job){ view, settings->options, &profile }, 1));
	return drawing_write(&settings->drawing, &profile, wf_unit_size(settings->options.unit));
}

int run_view(const struct wf_view *view, int argc, char **argv)
{
	char name[64], summary[256];
	const struct cli_command command = { name, "FILE", summary, "trace.wft -o graph.svg",
					     false };
	struct view_settings settings = { .drawing = default_drawing,
					  .options = { view->unit, DEFAULT_DEPTH } };
	const struct cli_group groups[] = {
		{ "Output", drawing_options, &settings.drawing },
		{ "View", view_options, &settings.options },
		{ NULL, input_options, &settings.input },
		{ "Filters", filter_options, &settings.filter },
		{ 0 },
	};

	snprintf(name, sizeof(name), "wakeflame %s", view->name);
	snprintf(summary, sizeof(summary), "Shows %s.", view->summary);

	struct cli_operands files = cli_parse(&command, groups, argc, argv);

	cli_expect_operands(&command, files, 1);
	if (settings.options.unit == WF_UNIT_SAMPLES && view->unit != WF_UNIT_SAMPLES)
		cli_usage_error(&command, "this view measures time; use --unit ns, us or ms");
	refuse_to_overwrite(&command, settings.drawing.path, files);
	drawing_resolve(&command, &settings.drawing);
	return cli_finish(draw(view, &settings, files.items[0]));
}
