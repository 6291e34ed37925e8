#include <wakeflame/text.h>

#include "recording.h"

static void print_line(void *context, const char *topic, bool works, const char *text)
{
	printf("%-8s %-11s ", works ? "ok" : "MISSING", topic);
	wf_write_text(stdout, text);
	putchar('\n');
}

int run_doctor(const char *name, int argc, char **argv)
{
	const struct cli_command command = {
		name, "",
		"Says what this kernel can record, and what would give it anything missing.", "",
		false
	};

	cli_expect_operands(&command, cli_parse(&command, NULL, argc, argv), 0);

	struct wf_error *error = prepare_tracefs();

	if (!error)
		error = wf_capture_diagnose(&(struct wf_checkup){ print_line, NULL });
	if (!error)
		return cli_finish(NULL);
	print_line(NULL, "tracefs", false, error->message);
	wf_error_free(error);
	return cli_finish(wf_fail(WF_ERR_UNSUPPORTED, "nothing can be recorded here"));
}
