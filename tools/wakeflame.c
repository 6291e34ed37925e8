#include "analyzer.h"

#ifdef CONFIG_RECORD
static int record(int argc, char **argv)
{
	return run_record("wakeflame record", argc, argv);
}

static int mark(int argc, char **argv)
{
	return run_mark("wakeflame mark", argc, argv);
}

static int doctor(int argc, char **argv)
{
	return run_doctor("wakeflame doctor", argc, argv);
}

static int reset(int argc, char **argv)
{
	return run_reset("wakeflame reset", argc, argv);
}
#endif

static const struct subcommand {
	const char *name, *summary;
	int (*run)(int argc, char **argv);
} subcommands[] = {
#ifdef CONFIG_RECORD
	{ "record", "record the kernel into a .wft file", record },
	{ "mark", "add a marker to the running recordings", mark },
	{ "doctor", "say what this kernel can record", doctor },
	{ "reset", "remove what a killed recorder left in tracefs", reset },
#endif
#ifdef CONFIG_OUTPUT_HTML
	{ "report", "write the diagnosis and every view as one page", run_report },
#endif
	{ "render", "draw a ready profile: folded stacks or pprof", run_render },
	{ "info", "say what a trace holds", run_info },
	{ "dump", "print every event", run_dump },
	{ "convert", "store any trace as a .wft file", run_convert },
	{ "plugins", "list the inputs, views and outputs", run_plugins },
};

static void print_usage(FILE *out)
{
	fputs("Usage: wakeflame COMMAND [options] [FILE]\n\nCommands:\n", out);
	for (size_t i = 0; i < WF_COUNT(subcommands); i++)
		fprintf(out, "  %-9s %s\n", subcommands[i].name, subcommands[i].summary);
	fputs("\nViews, which are commands too:\n", out);
	for (const struct wf_view *const *view = builtin_plugins.views; *view; view++)
		fprintf(out, "  %-9s %s\n", (*view)->name, (*view)->summary);
	fputs("\nExample:\n  sudo wakeflame record -- make\n  wakeflame chain trace.wft -o "
	      "chain.svg\n"
	      "\n'wakeflame COMMAND --help' lists a command's options.\n",
	      out);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_USAGE;
	}

	const char *name = argv[1];
	const struct wf_view *view = wf_find_view(&builtin_plugins, name);

	if (view)
		return (view->write_text ? run_text_view : run_view)(view, argc - 1, argv + 1);
	for (size_t i = 0; i < WF_COUNT(subcommands); i++)
		if (strcmp(name, subcommands[i].name) == 0)
			return subcommands[i].run(argc - 1, argv + 1);
	if (strcmp(name, "--version") == 0) {
		puts("wakeflame " WF_VERSION);
	} else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 ||
		   strcmp(name, "help") == 0) {
		print_usage(stdout);
	} else {
		cli_say("wakeflame: there is no command '%s'; 'wakeflame --help' lists them", name);
		return STATUS_USAGE;
	}
	return cli_finish(NULL);
}
