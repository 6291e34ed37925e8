#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <wakeflame/memory.h>

#include "command.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
#define STATUS_CANNOT_RUN 127
#define STATUS_SIGNAL_BASE 128

static bool is_program(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return false;
	errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

struct wf_error *wf_command_find(struct wf_command *command, char *const *argv)
{
	const char *name = argv[0], *list = getenv("PATH") ? getenv("PATH") : DEFAULT_PATH;

	command->argv = argv;
	if (strchr(name, '/')) {
		if (!is_program(name))
			return wf_fail(WF_ERR_OS, "cannot run %s: %m", name);
		command->path = wf_strdup(name);
		return wf_memory_check();
	}
	for (const char *at = list; at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
		int length = (int)strcspn(at, ":");

		free(command->path);
		command->path = wf_format("%.*s/%s", length ? length : 1, length ? at : ".", name);
		if (!command->path || is_program(command->path))
			return wf_memory_check();
	}
	return wf_fail(WF_ERR_OS, "cannot run %s: command not found%s", name,
		       is_program(name) ? "; to run the one here, put ./ before it" : "");
}

static ssize_t read_through_signals(int fd, void *data, size_t size)
{
	return TEMP_FAILURE_RETRY(read(fd, data, size));
}

/* Says that it is ready, waits for a byte, and reports errno if the exec fails. */
static _Noreturn void hold_then_exec(const struct wf_command *command, int orders, int reports)
{
	int report = 0;
	char go;

	if (write(reports, &report, sizeof(report)) < 0 ||
	    read_through_signals(orders, &go, 1) != 1)
		_exit(STATUS_CANNOT_RUN);
	if (command->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(command->path, command->argv);
	report = errno;
	_exit(write(reports, &report, sizeof(report)) < 0 ? EXIT_FAILURE : STATUS_CANNOT_RUN);
}

struct wf_error *wf_command_fork(struct wf_command *command, int marker_fd, const char *marker)
{
	/* Two pipes, since a small kernel may have no sockets. */
	int orders[2] = { -1, -1 }, reports[2] = { -1, -1 }, ready;
	pid_t pid = pipe2(orders, O_CLOEXEC) < 0 || pipe2(reports, O_CLOEXEC) < 0 ? -1 : fork();

	if (pid == 0) {
		close(orders[1]);
		close(reports[0]);
		if (write(marker_fd, marker, strlen(marker)) < 0)
			_exit(STATUS_CANNOT_RUN);
		hold_then_exec(command, orders[0], reports[1]);
	}

	struct wf_error *error = pid < 0 ? wf_fail(WF_ERR_OS, "cannot start a process: %m") : NULL;

	wf_drop_fd(&orders[0]);
	wf_drop_fd(&reports[1]);
	command->pid = WF_MAX(pid, 0);
	command->orders = orders[1];
	command->reports = reports[0];
	command->held = true;
	if (!error && read_through_signals(command->reports, &ready, sizeof(ready)) <= 0)
		return wf_fail(WF_ERR_OS, "the command's process ended before it could start");
	return error;
}

static void let_go(struct wf_command *command)
{
	wf_drop_fd(&command->orders);
	wf_drop_fd(&command->reports);
	command->held = false;
}

static void reap(struct wf_command *command)
{
	if (command->pid)
		TEMP_FAILURE_RETRY(waitpid(command->pid, &command->wait_status, 0));
	command->pid = 0;
}

struct wf_error *wf_command_release(struct wf_command *command)
{
	int cause = 0;

	/* A good exec closes the pipe without a report. */
	if (write(command->orders, "", 1) < 0 ||
	    read_through_signals(command->reports, &cause, sizeof(cause)) < 0)
		cause = errno;
	let_go(command);
	if (!cause)
		return NULL;
	reap(command);
	errno = cause;
	return wf_fail(WF_ERR_OS, "cannot run %s: %m%s", command->argv[0],
		       cause == ENOENT ? "; its interpreter or loader is missing" : "");
}

bool wf_command_has_ended(struct wf_command *command)
{
	if (command->pid && waitpid(command->pid, &command->wait_status, WNOHANG) != 0)
		command->pid = 0;
	return !command->pid;
}

int wf_command_exit_status(const struct wf_command *command)
{
	int status = command->wait_status;

	return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

bool wf_command_was_killed_by(const struct wf_command *command, int signal_number)
{
	return wf_command_exit_status(command) == STATUS_SIGNAL_BASE + signal_number;
}

void wf_command_cancel(struct wf_command *command)
{
	if (command->held) {
		let_go(command);
		reap(command);
	}
}

void wf_command_free(struct wf_command *command)
{
	wf_command_cancel(command);
	free(command->path);
	command->path = NULL;
}
