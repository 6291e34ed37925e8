#include <stdarg.h>

#include <wakeflame/text.h>

#include "cli.h"

#define PROGRESS_INTERVAL (250 * WF_MS)

static bool progress_shown, progress_ever_shown;

/* A job in the background would scribble over the prompt. */
static bool has_the_terminal(void)
{
	return isatty(STDERR_FILENO) &&
	       (tcgetpgrp(STDERR_FILENO) < 0 || tcgetpgrp(STDERR_FILENO) == getpgrp());
}

bool cli_progress_is_due(void)
{
	static uint64_t due;
	uint64_t now = wf_monotonic_time();
	bool first = !due;

	if (now < due)
		return false;
	due = now + PROGRESS_INTERVAL;
	return !first && has_the_terminal();
}

bool cli_new_step_is_due(void)
{
	return cli_progress_is_due() || (progress_ever_shown && has_the_terminal());
}

void cli_progress(const char *format, ...)
{
	char text[80];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	/*
	 * The cursor returns to the start, so that a recorded command's output overwrites the line.
	 */
	wf_write_text(stderr, text);
	fputs("\033[K\r", stderr);
	progress_shown = progress_ever_shown = true;
}

void cli_progress_clear(void)
{
	if (progress_shown)
		fputs("\033[K", stderr);
	progress_shown = false;
}

void cli_say(const char *format, ...)
{
	char text[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	cli_progress_clear();

	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(text);

	fprintf(stderr, "%s\n", clean ? clean : "wakeflame: out of memory");
}

void cli_warn_all(const struct wf_notes *warnings)
{
	wf_vec_for_each(warning, warnings)
		cli_say("wakeflame: warning: %s", *warning);
}

struct wf_error *cli_flush_output(void)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		return wf_fail(WF_ERR_OS, "cannot write standard output: %m");
	return NULL;
}

int cli_finish(struct wf_error *error)
{
	cli_progress_clear();
	if (!error)
		error = cli_flush_output();
	if (!error)
		return STATUS_DONE;

	int status = error->code == WF_ERR_USAGE ? STATUS_USAGE : STATUS_FAILED;

	cli_say("wakeflame: %s", error->message);
	wf_error_free(error);
	return status;
}
