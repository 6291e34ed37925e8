/* Sums several files into one profile, and compares it with a base. */
#include "analyzer.h"

static struct wf_error *add_base(void *target, const char *value)
{
	struct sources *sources = target;

	if (sources->base_count == WF_COUNT(sources->bases))
		return wf_fail(WF_ERR_USAGE, "there can be at most %zu", WF_COUNT(sources->bases));
	sources->bases[sources->base_count++] = (char *)value;
	return NULL;
}

const struct cli_option comparison_options[] = {
	{ "base", 0, "FILE", "show the difference from this; may be repeated", add_base, 0 },
	{ "normalize", 0, NULL, "scale the base to the same total first", cli_set_true,
	  offsetof(struct sources, normalize) },
	{ 0 },
};

void sources_check(const struct cli_command *command, struct sources *sources, const char *output,
		   const struct reading_settings *reading)
{
	if (!sources->files.count)
		cli_expect_operands(command, sources->files, 1);
	if (sources->apart && sources->base_count)
		cli_usage_error(
			command,
			"under --by-file no line would meet its base; leave one of them out");
	for (int i = 0; i < sources->base_count; i++)
		refuse_to_overwrite_input(command, output, sources->bases[i]);
	refuse_to_overwrite(command, output, sources->files, reading);
}

struct wf_error *sources_sum(const struct sources *sources, source_reader read, void *context,
			     struct wf_profile *profile)
{
	WF_SCOPED(traces_free) struct traces traces = { 0 };

	WF_TRY(traces_find(&traces, sources->files.items, sources->files.count, !sources->apart));

	int values = traces.count, unmatched = 0;

	WF_TRY(traces_find(&traces, sources->bases, sources->base_count, true));

	trace_paths paths = traces.paths.items;

	for (int i = 0; i < traces.count; i++, paths = traces_next(paths)) {
		struct source source = { paths, traces.count > 1 ? *paths : NULL,
					 i < values ? WF_VALUE : WF_BASE };
		struct wf_error *error = read(context, &source, profile);

		/* A thread may well be in only some of the files. */
		if (error && (error->code != WF_ERR_NO_MATCH || ++unmatched == traces.count))
			return error;
		if (error)
			wf_notes_add(&profile->warnings, "%s", error->message);
		wf_error_free(error);
	}
	if (sources->files.count > 1)
		wf_notes_add(&profile->remarks, "the sum of %d files", sources->files.count);
	if (sources->base_count) {
		profile->compared = true;
		wf_notes_add(&profile->remarks, "compared with %s%s", sources->bases[0],
			     sources->base_count > 1 ? " and others" : "");
	}
	if (sources->normalize && !profile->compared)
		return wf_fail(WF_ERR_USAGE, "--normalize needs --base, or a file with two counts");
	return sources->normalize ? wf_profile_normalize(profile) : NULL;
}
