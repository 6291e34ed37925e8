#include "tools/analyze/analyzer.h"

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
	bool uses_tracefs; /* and so no plugin is loaded for it */
} subcommands[] = {
#ifdef CONFIG_RECORD
	{ "record", "record the kernel into a .wft file", record, true },
	{ "mark", "add a marker to the running recordings", mark, true },
	{ "doctor", "say what this kernel can record", doctor, true },
	{ "reset", "remove what a killed recorder left in tracefs", reset, true },
#endif
#ifdef CONFIG_OUTPUT_HTML
	{ "report", "write the diagnosis and every view as one page", run_report, false },
#endif
	{ "render", "draw a ready profile: folded stacks or pprof", run_render, false },
	{ "info", "say what a trace holds", run_info, false },
	{ "dump", "print every event", run_dump, false },
	{ "convert", "store any trace as a .wft file", run_convert, false },
	{ "plugins", "list the inputs, views and outputs", run_plugins, false },
};

static void print_usage(FILE *out)
{
	fputs("Usage: wakeflame COMMAND [options] [FILE]\n\n"
	      "Records the kernel with ftrace, and draws where threads ran and what they waited "
	      "for.\n"
	      "\nCommands:\n",
	      out);
	for (size_t i = 0; i < WF_COUNT(subcommands); i++)
		fprintf(out, "  %-9s  %s\n", subcommands[i].name, subcommands[i].summary);
	fputs("\nViews, which are commands too:\n", out);
	for (const struct wf_view *const *view = all_plugins.views; *view; view++)
		fprintf(out, "  %-9s  %s\n", (*view)->name, (*view)->summary);
	fputs("\nExample:\n  sudo wakeflame record -- make\n  wakeflame why trace.wft\n"
	      "  wakeflame report trace.wft -o report.html\n"
	      "\n'wakeflame COMMAND --help' lists a command's options.\n",
	      out);
}

static const struct subcommand *find_subcommand(const char *name)
{
	for (size_t i = 0; name && i < WF_COUNT(subcommands); i++)
		if (strcmp(name, subcommands[i].name) == 0)
			return &subcommands[i];
	return NULL;
}

static bool is_command(const char *name)
{
	return find_subcommand(name) || strcmp(name, "help") == 0;
}

static int refuse_command(const char *name)
{
	struct cli_suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < WF_COUNT(subcommands); i++)
		cli_consider(&suggestion, subcommands[i].name);
	for (const struct wf_view *const *view = all_plugins.views; *view; view++)
		cli_consider(&suggestion, (*view)->name);
	if (suggestion.best)
		cli_say("wakeflame: there is no command '%s'; did you mean '%s'?", name,
			suggestion.best);
	else
		cli_say("wakeflame: there is no command '%s'; 'wakeflame --help' lists them", name);
	return STATUS_USAGE;
}

static int run_command(int argc, char **argv)
{
	const char *name = argv[0];
	const struct subcommand *subcommand = find_subcommand(name);
	const struct wf_view *view = wf_find_view(&all_plugins, name);

	if (!subcommand || !subcommand->uses_tracefs)
		cli_add_common_options("Plugins", plugin_options);
	if (view)
		return (view->write_text ? run_text_view : run_view)(view, argc, argv);
	if (subcommand)
		return subcommand->run(argc, argv);
	if (strcmp(name, "--version") == 0)
		puts("wakeflame " WF_VERSION);
	else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 ||
		 strcmp(name, "help") == 0)
		print_usage(stdout);
	else
		return refuse_command(name);
	return cli_finish(NULL);
}

int main(int argc, char **argv)
{
	int first = 1;

	while (plugin_option_length(argv + first))
		first += plugin_option_length(argv + first);

	const struct subcommand *subcommand = find_subcommand(argv[first]);

	if (subcommand && subcommand->uses_tracefs) {
		if (first == 1)
			return subcommand->run(argc - 1, argv + 1);
		cli_say("wakeflame: %s takes no plugins", subcommand->name);
		return STATUS_USAGE;
	}

	output_guard_against_signals();

	struct wf_error *error = load_plugins(&argc, argv, is_command);

	if (error)
		return cli_finish(error);
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_USAGE;
	}
	if (argc == 3 && strcmp(argv[1], "help") == 0)
		return run_command(2, (char *[]){ argv[2], "--help", NULL });
	return run_command(argc - 1, argv + 1);
}
