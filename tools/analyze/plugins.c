#include "analyzer.h"

int run_plugins(int argc, char **argv)
{
	static const struct cli_command command = {
		"wakeflame plugins", "", "Lists the inputs, views and outputs of this build.",
		"| grep ^view", false
	};
	const char *row = "%-7s %-9s %s\n";

	cli_expect_operands(&command, cli_parse(&command, NULL, argc, argv), 0);
	for (const struct wf_input *const *input = all_plugins.inputs; *input; input++)
		printf(row, "input", (*input)->name, (*input)->summary);
	for (const struct wf_view *const *view = all_plugins.views; *view; view++)
		printf(row, "view", (*view)->name, (*view)->summary);
	for (const struct wf_output *const *output = all_plugins.outputs; *output; output++)
		printf(row, "output", (*output)->name, (*output)->summary);
	return cli_finish(NULL);
}
