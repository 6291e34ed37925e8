#include "recorders/tracefs/instance.h"
#include "recording.h"

/* Old kernels cut a marker at about this. */
#define LONGEST_MARKER 1000

static struct wf_error *mark(const char *text)
{
	WF_TRY(prepare_tracefs());
	return wf_instances_mark(text);
}

int run_mark(const char *name, int argc, char **argv)
{
	const struct cli_command command = {
		name, "TEXT...",
		"Adds a marker to every recording that is running. --from and --to accept it, the\n"
		"report shows it, and a flight recorder writes a dump.",
		"deploy started", true
	};
	struct cli_operands words = cli_parse(&command, NULL, argc, argv);
	char text[LONGEST_MARKER + 1] = "";
	size_t length = 0;

	for (int i = 0; i < words.count && length < sizeof(text); i++)
		length += snprintf(text + length, sizeof(text) - length, "%s%s", i ? " " : "",
				   words.items[i]);
	if (!length || length > LONGEST_MARKER)
		cli_usage_error(&command, "give the marker's text, of at most %d bytes",
				LONGEST_MARKER);
	return cli_finish(mark(text));
}
