/* The call graph as SVG, laid out by Graphviz. */
#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>

#include "graph.h"

#define NOT_EXECUTED 127

static struct wf_error *run_graphviz(FILE *source, FILE *out)
{
	char *const argv[] = { "dot", "-Tsvg", NULL };
	posix_spawn_file_actions_t actions;
	int status = 0;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(source), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);

	int cause = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (!cause && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		cause = errno;
	/* POSIX lets the child report a failed exec in this way instead. */
	if (!cause && WIFEXITED(status) && WEXITSTATUS(status) == NOT_EXECUTED)
		cause = ENOENT;
	if (cause)
		return wf_fail(WF_ERR_OS,
			       "cannot run Graphviz's dot: %s; install graphviz, or use '-f dot' "
			       "and draw that elsewhere",
			       strerror(cause));
	if (status != 0)
		return wf_fail(WF_ERR_OS,
			       "Graphviz's dot failed; '-f dot' shows what it was given");
	return NULL;
}

static struct wf_error *write_callgraph(const struct wf_profile *profile,
					const struct wf_output_options *options, FILE *out)
{
	WF_SCOPED(wf_drop_stream) FILE *source = tmpfile();

	if (source)
		WF_TRY(dot_write(profile, options, source));
	if (!source || ferror(source) || fseek(source, 0, SEEK_SET) < 0 ||
	    lseek(fileno(source), 0, SEEK_SET) < 0)
		return wf_fail(WF_ERR_OS, "cannot write a temporary file: %m");
	return run_graphviz(source, out);
}

const struct wf_output wf_output_callgraph = {
	.name = "callgraph",
	.summary = "the call graph as SVG; needs Graphviz",
	.extensions = "",
	.write = write_callgraph,
};
