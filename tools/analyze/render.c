#include "analyzer.h"

struct render_settings {
	struct drawing_settings drawing;
	struct reading_settings input;
	struct wf_filter filter;
	struct sources sources;
	enum wf_unit unit;
};

/*
 * A profile in a unit of time is converted. Folded stacks have no unit, so they are just labelled.
 */
static struct wf_error *apply_unit(struct wf_profile *profile, enum wf_unit wanted,
				   uint64_t *divisor)
{
	*divisor = 1;
	if (!*profile->unit)
		wf_profile_set_unit(profile, wf_unit_name(wanted ? wanted : WF_UNIT_SAMPLES));
	if (!wanted || strcmp(profile->unit, wf_unit_name(wanted)) == 0)
		return NULL;
	for (enum wf_unit own = WF_UNIT_NS; own < wanted; own++) {
		if (strcmp(profile->unit, wf_unit_name(own)) == 0) {
			*divisor = wf_unit_size(wanted) / wf_unit_size(own);
			wf_profile_set_unit(profile, wf_unit_name(wanted));
			return NULL;
		}
	}
	return wf_fail(WF_ERR_USAGE, "its values are in '%s', which --unit cannot turn into %s",
		       profile->unit, wf_unit_name(wanted));
}

static struct wf_error *add_profile(void *context, const struct source *source,
				    struct wf_profile *sum)
{
	const struct render_settings *settings = context;
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };
	WF_SCOPED(wf_profile_free) struct wf_profile profile = { 0 };

	WF_TRY(trace_file_open(&file, source->paths, &settings->input));
	WF_TRY(trace_file_load_profile(&file, &profile));
	if (profile.compared && settings->sources.base_count)
		return wf_fail(WF_ERR_USAGE, "%s has two counts, so it is a difference already",
			       file.name);
	return wf_error_in(wf_profile_merge(sum, &profile, source->column, source->label),
			   file.name);
}

static struct wf_error *render(struct render_settings *settings)
{
	WF_SCOPED(wf_profile_free)
	struct wf_profile profile = { .title = "Profile",
				      .reversed = settings->drawing.reverse,
				      .filter = &settings->filter.frames };
	uint64_t divisor;

	WF_TRY(sources_sum(&settings->sources, add_profile, settings, &profile));
	wf_notes_add_filters(&profile.remarks, &settings->filter);
	WF_TRY(apply_unit(&profile, settings->unit, &divisor));
	return drawing_write(&settings->drawing, &profile, divisor);
}

int run_render(int argc, char **argv)
{
	static const struct cli_command command = {
		"wakeflame render", "FILE...",
		"Draws ready profiles: folded stacks, pprof, or the stacks that bcc, bpftrace,\nGo "
		"or perf report print. Several are summed.",
		"out.folded -o graph.svg", false
	};
	static const struct cli_option options[] = {
		{ "unit", 0, "UNIT", "what folded values are, or what to turn pprof's times into",
		  set_unit, 0 },
		{ 0 },
	};
	struct render_settings settings = { .drawing = default_drawing };
	const struct cli_group groups[] = {
		{ "Output", drawing_options, &settings.drawing },
		{ "Input", options, &settings.unit },
		{ NULL, comparison_options, &settings.sources },
		{ NULL, input_options, &settings.input },
		{ "Filters", frame_filter_options, &settings.filter },
		{ 0 },
	};

	settings.sources.files = cli_parse(&command, groups, argc, argv);
	sources_check(&command, &settings.sources, settings.drawing.path, &settings.input);
	drawing_resolve(&command, &settings.drawing);

	int status = cli_finish(render(&settings));

	wf_filter_free(&settings.filter);
	return status;
}
