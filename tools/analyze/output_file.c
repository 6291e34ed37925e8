/* Writes results so that no trace is replaced, and no signal leaves an unfinished file behind. */
#include <signal.h>
#include <sys/stat.h>

#include "analyzer.h"

/* Only one is open at a time. */
static struct wf_outfile *volatile open_output;

static void remove_unfinished_output(int signal_number)
{
	if (open_output && open_output->temporary)
		unlink(open_output->temporary);
	raise(signal_number);
}

void output_guard_against_signals(void)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGXFSZ };
	const struct sigaction once = { .sa_handler = remove_unfinished_output,
					.sa_flags = SA_RESETHAND };
	struct sigaction old;

	for (size_t i = 0; i < WF_COUNT(fatal); i++)
		if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(fatal[i], &once, NULL);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* "-" stands for the descriptor `standard`. */
static bool find_regular_file(const char *path, int standard, struct stat *status)
{
	return (strcmp(path, "-") == 0 ? fstat(standard, status) : stat(path, status)) == 0 &&
	       S_ISREG(status->st_mode);
}

/* A ready profile does not count: it is a result, and can be made again. */
static bool holds_a_trace(const char *path)
{
	struct wf_source *source = NULL;
	const struct wf_input *input = NULL;
	struct stat status;

	if (strcmp(path, "-") == 0 || !find_regular_file(path, STDOUT_FILENO, &status))
		return false;

	struct wf_error *error = wf_source_open(path, &source);
	bool is_trace = !error && wf_is_unread_trace(wf_source_head(source));

	if (!error && !is_trace && !(error = wf_find_input(&all_plugins, source, &input)))
		is_trace = input->read_events;
	wf_error_free(error);
	wf_source_close(source);
	return is_trace;
}

static struct wf_error *check_holds_no_trace(const char *path)
{
	if (!holds_a_trace(path))
		return NULL;
	return wf_fail(WF_ERR_USAGE, "%s holds a trace; give -o another name, or remove it first",
		       path);
}

void refuse_to_overwrite_input(const struct cli_command *command, const char *output,
			       const char *input)
{
	struct stat written, read;

	if (!input || !find_regular_file(output, STDOUT_FILENO, &written) ||
	    !find_regular_file(input, STDIN_FILENO, &read) || !is_same_file(&read, &written))
		return;
	if (strcmp(output, "-") == 0)
		cli_usage_error(command, "standard output is the input; redirect it elsewhere");
	cli_usage_error(command, "%s is the input; give -o another name", output);
}

void refuse_to_overwrite(const struct cli_command *command, const char *output,
			 struct cli_operands inputs, const struct reading_settings *reading)
{
	for (int i = 0; i < inputs.count; i++)
		refuse_to_overwrite_input(command, output, inputs.items[i]);
	refuse_to_overwrite_input(command, output, reading->host.recording);
	refuse_to_overwrite_input(command, output, reading->host.xentrace);
	refuse_to_overwrite_input(command, output, reading->kallsyms);
	refuse_to_overwrite_input(command, output, reading->symbols.vmlinux);

	struct wf_error *error = check_holds_no_trace(output);

	if (error)
		exit(cli_finish(error));
}

static bool find_folder(const char *path, struct stat *status)
{
	WF_SCOPED(wf_drop_memory)
	char *folder = wf_format("%.*s.", (int)(basename(path) - path), path);

	return folder && stat(folder, status) == 0;
}

bool is_same_path(const char *a, const char *b)
{
	struct stat of_a, of_b;

	return strcmp(basename(a), basename(b)) == 0 && find_folder(a, &of_a) &&
	       find_folder(b, &of_b) && is_same_file(&of_a, &of_b);
}

bool output_is_seen_with_messages(const char *path)
{
	struct stat out, messages;

	return strcmp(path, "-") == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
	       fstat(STDERR_FILENO, &messages) == 0 && is_same_file(&out, &messages);
}

struct wf_error *output_open(struct wf_outfile *file, const char *path, enum wf_outfile_kind kind)
{
	/* It may have become one since the command began, as by a link to what --save wrote. */
	if (kind == WF_OUTFILE_PUBLIC)
		WF_TRY(check_holds_no_trace(path));
	open_output = file;
	return wf_outfile_open(file, path, kind);
}

void output_show_progress(const struct wf_outfile *file)
{
	/* A pipe or a device may lead to the terminal too. */
	if (file->temporary && cli_new_step_is_due())
		cli_progress("writing %.60s", file->name);
	else
		cli_progress_clear();
}

void output_drop(struct wf_outfile *file)
{
	wf_outfile_drop(file);
	open_output = NULL;
}
