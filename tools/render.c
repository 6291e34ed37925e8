#include "analyzer.h"

struct render_settings {
	struct drawing_settings drawing;
	struct wf_input_options input;
	enum wf_unit unit;
};

/* A profile in a unit of time is converted. Folded stacks have no unit, so they are just labelled.
 */
static struct wf_error *apply_unit(struct wf_profile *profile, enum wf_unit wanted,
				   uint64_t *divisor)
{
	*divisor = 1;
	if (!wanted || !*profile->unit) {
		if (!*profile->unit)
			wf_profile_set_unit(profile,
					    wf_unit_name(wanted ? wanted : WF_UNIT_SAMPLES));
		return NULL;
	}
	for (enum wf_unit own = WF_UNIT_NS; own <= wanted; own++) {
		if (strcmp(profile->unit, wf_unit_name(own)) == 0) {
			*divisor = wf_unit_size(wanted) / wf_unit_size(own);
			wf_profile_set_unit(profile, wf_unit_name(wanted));
			return NULL;
		}
	}
	return wf_fail(WF_ERR_USAGE, "its values are in '%s', which --unit cannot turn into %s",
		       profile->unit, wf_unit_name(wanted));
}

static struct wf_error *render(const struct render_settings *settings, const char *path)
{
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };
	WF_SCOPED(wf_profile_free)
	struct wf_profile profile = { .title = "Flame graph",
				      .reversed = settings->drawing.reverse };
	uint64_t divisor;

	WF_TRY(trace_file_open(&file, path, &settings->input));
	WF_TRY(trace_file_load_profile(&file, &profile));
	WF_TRY(apply_unit(&profile, settings->unit, &divisor));
	return drawing_write(&settings->drawing, &profile, divisor);
}

int run_render(int argc, char **argv)
{
	static const struct cli_command command = {
		"wakeflame render", "FILE", "Draws a ready profile: folded stacks or pprof.",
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
		{ NULL, input_options, &settings.input },
		{ 0 },
	};
	struct cli_operands files = cli_parse(&command, groups, argc, argv);

	cli_expect_operands(&command, files, 1);
	refuse_to_overwrite(&command, settings.drawing.path, files);
	drawing_resolve(&command, &settings.drawing);
	return cli_finish(render(&settings, files.items[0]));
}
