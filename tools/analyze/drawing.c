/* The options and steps that turn a finished profile into a file. */
#include <sys/ioctl.h>

#include <wakeflame/text.h>

#include "analyzer.h"

#define NARROWEST_GRAPH 200
#define WIDEST_GRAPH 100000
#define USUAL_ROWS 40
#define ROWS_NOT_GIVEN UINT32_MAX

const struct drawing_settings default_drawing = {
	.path = "-",
	.options = { .width = 1200,
		     .min_width = 0.1,
		     .rows = ROWS_NOT_GIVEN,
		     .nodes = 80,
		     .node_percent = 0.5,
		     .edge_percent = 0.1 },
};

struct wf_error *set_unit(void *target, const char *value)
{
	int chosen;

	WF_TRY(cli_choose(value, "samples|ns|us|ms", &chosen));
	*(enum wf_unit *)target = WF_UNIT_SAMPLES + chosen;
	return NULL;
}

static struct wf_error *set_width(void *target, const char *value)
{
	uint64_t number;

	WF_TRY(wf_parse_number(value, NARROWEST_GRAPH, WIDEST_GRAPH, &number));
	*(unsigned int *)target = (unsigned int)number;
	return NULL;
}

static struct wf_error *set_count(void *target, const char *value)
{
	uint64_t number;

	WF_TRY(wf_parse_number(value, 0, UINT32_MAX - 1, &number));
	*(unsigned int *)target = (unsigned int)number;
	return NULL;
}

static struct wf_error *set_fraction(void *target, const char *value)
{
	const uint64_t precision = 1000000;
	const char *rest = value;
	uint64_t number;

	if (!wf_scan_decimal(&rest, precision, &number) || (*rest && strcmp(rest, "%") != 0))
		return wf_fail(WF_ERR_USAGE, "'%s' is not a number like 0.5 or 2%%", value);
	*(double *)target = (double)number / (double)precision;
	return NULL;
}

static struct wf_error *set_min_width(void *target, const char *value)
{
	struct wf_output_options *options = target;

	options->min_width_is_percent = wf_ends_with(value, "%");
	return set_fraction(&options->min_width, value);
}

#define AT(member) offsetof(struct drawing_settings, member)

const struct cli_option drawing_options[] = {
	{ "output", 'o', "FILE", "where to write (default: standard output)", cli_set_text,
	  AT(path) },
	{ "format", 'f', "FORMAT",
	  "see 'wakeflame plugins' (default: by extension, else top; on a terminal, tree)",
	  cli_set_text, AT(format) },
	{ "title", 0, "TEXT", "replace the title", cli_set_text, AT(options.title) },
	{ "subtitle", 0, "TEXT", "add a line under the title", cli_set_text, AT(options.subtitle) },
	{ "width", 0, "PIXELS", "of the graph (default 1200)", set_width, AT(options.width) },
	{ "min-width", 0, "PIXELS|N%", "hide narrower frames until zoomed in (default 0.1)",
	  set_min_width, AT(options) },
	{ "inverted", 0, NULL, "draw the root at the top", cli_set_true, AT(options.inverted) },
	{ "reverse", 0, NULL, "merge stacks from their innermost frame", cli_set_true,
	  AT(reverse) },
	{ "rows", 0, "N", "of a table or tree; 0 for all (default 40, or a tree's screen)",
	  set_count, AT(options.rows) },
	{ "nodes", 0, "N", "of a call graph; 0 for all (default 80)", set_count,
	  AT(options.nodes) },
	{ "node-percent", 0, "N", "leave out smaller boxes (default 0.5)", set_fraction,
	  AT(options.node_percent) },
	{ "edge-percent", 0, "N", "leave out smaller edges (default 0.1)", set_fraction,
	  AT(options.edge_percent) },
	{ 0 },
};

static void fit_to_terminal(struct drawing_settings *settings)
{
	struct winsize size = { 0 };
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");

	settings->options.has_colour =
		!(no_colour && *no_colour) && strcmp(terminal ?: "", "dumb") != 0;
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	settings->options.columns = size.ws_col;
	/* The next prompt takes one. */
	if (settings->options.rows == ROWS_NOT_GIVEN && size.ws_row > 1 &&
	    strcmp(settings->output->name, "tree") == 0)
		settings->options.rows = size.ws_row - 1U;
}

void drawing_resolve(const struct cli_command *command, struct drawing_settings *settings)
{
	bool is_terminal = strcmp(settings->path, "-") == 0 && isatty(STDOUT_FILENO);
	const char *format = settings->format
				     ?: is_terminal && wf_find_output(&all_plugins, "tree") ? "tree"
											    : "top";

	if (!settings->format)
		settings->output = wf_find_output_for(&all_plugins, settings->path);
	if (!settings->output)
		settings->output = wf_find_output(&all_plugins, format);
	if (!settings->output)
		cli_usage_error(command, "there is no format '%s'; 'wakeflame plugins' lists them",
				format);
	if (!settings->format && strchr(basename(settings->path), '.') &&
	    !wf_find_output_for(&all_plugins, settings->path))
		cli_say("wakeflame: warning: no format has the extension of %s, so it gets the top "
			"table; choose another with -f",
			settings->path);
	if (is_terminal)
		fit_to_terminal(settings);
	if (settings->options.rows == ROWS_NOT_GIVEN)
		settings->options.rows = USUAL_ROWS;
}

struct wf_error *drawing_write(const struct drawing_settings *settings, struct wf_profile *profile,
			       uint64_t divisor)
{
	WF_SCOPED(output_drop) struct wf_outfile out = { 0 };
	bool had_lines = profile->branches.count;

	if (profile->filter->focus.text && !profile->focus_found) {
		cli_warn_all(&profile->warnings);
		return wf_fail(WF_ERR_NO_MATCH, "no frame matches --focus '%s'",
			       profile->filter->focus.text);
	}
	if (cli_new_step_is_due())
		cli_progress("sorting the lines");
	WF_TRY(wf_profile_finish(profile, divisor));
	if (profile->nodes.count == 1)
		wf_notes_add(&profile->warnings, "there is nothing to show: %s",
			     had_lines && divisor > 1
				     ? "it rounds to zero; choose a smaller --unit"
				     : "no such time is in the trace, or the filters leave none");
	/* The table and the tree have them under their titles. */
	if ((strcmp(settings->output->name, "top") != 0 &&
	     strcmp(settings->output->name, "tree") != 0) ||
	    !output_is_seen_with_messages(settings->path))
		cli_warn_all(&profile->warnings);
	WF_TRY(output_open(&out, settings->path, WF_OUTFILE_PUBLIC));
	output_show_progress(&out);
	WF_TRY(settings->output->write(profile, &settings->options, out.stream));
	return wf_outfile_commit(&out);
}
