/* The recorder alone, for machines that have nothing else. */
#include "tools/cli/commands.h"

int main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "";

	if (strcmp(first, "doctor") == 0)
		return run_doctor("wakeflame-record doctor", argc - 1, argv + 1);
	if (strcmp(first, "mark") == 0)
		return run_mark("wakeflame-record mark", argc - 1, argv + 1);
	if (strcmp(first, "reset") == 0)
		return run_reset("wakeflame-record reset", argc - 1, argv + 1);
	if (strcmp(first, "--version") == 0) {
		puts("wakeflame-record " WF_VERSION);
		return cli_finish(NULL);
	}
	return run_record("wakeflame-record", argc, argv);
}
