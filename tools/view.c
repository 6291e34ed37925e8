#include <wakeflame/text.h>

#include "analyzer.h"

#define DEFAULT_DEPTH 16
#define MAX_DEPTH 1000

struct view_settings {
	struct drawing_settings drawing;
	struct wf_filter filter;
	struct wf_view_options options;
};

static struct wf_error *set_unit(void *target, const char *value)
{
	int chosen;

	WF_TRY(cli_choose(value, "samples|ns|us|ms", &chosen));
	*(enum wf_unit *)target = WF_UNIT_SAMPLES + chosen;
	return NULL;
}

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

static void explain_if_empty(struct wf_profile *profile, bool had_values)
{
	if (profile->nodes.count > 1)
		return;
	wf_notes_add(&profile->warnings, "there is nothing to show: %s",
		     had_values ? "it rounds to zero; choose a smaller --unit"
				: "no thread that is shown has such time");
}

static struct wf_error *draw(const struct wf_view *view, const struct view_settings *settings,
			     const char *path)
{
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };
	WF_SCOPED(wf_outfile_drop) struct wf_outfile out = { 0 };
	WF_SCOPED(wf_profile_free)
	struct wf_profile profile = { .title = view->title,
				      .unit = settings->options.unit,
				      .reversed = settings->drawing.reverse };

	WF_TRY(trace_file_open(&file, path));
	WF_TRY(trace_file_analyse(&file, &settings->filter,
				  &(struct wf_job){ view, settings->options, &profile }, 1));

	bool had_values = profile.branches.count;

	WF_TRY(wf_profile_finish(&profile, wf_unit_size(profile.unit)));
	explain_if_empty(&profile, had_values);
	WF_TRY(wf_outfile_open(&out, settings->drawing.path, WF_OUTFILE_PUBLIC));
	return drawing_write(&settings->drawing, &profile, &out);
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
