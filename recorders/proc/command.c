#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <wakeflame/memory.h>

#include "command.h"
#include "libtrace/symbols/runtimes.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
#define STATUS_CANNOT_RUN 127
#define STATUS_SIGNAL_BASE 128
#define SURVIVORS_NAMED 5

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

static bool ask_for_maps(void)
{
	for (const struct wf_runtime *each = wf_runtimes; each < wf_runtimes + WF_RUNTIMES;
	     each++) {
		WF_SCOPED(wf_drop_memory)
		char *value = wf_runtime_setting(each, getenv(each->variable));

		if (!value || setenv(each->variable, value, 1) < 0)
			return false;
	}
	return true;
}

/* Says that it is ready, waits for a byte, and reports errno if the exec fails. */
static _Noreturn void hold_then_exec(const struct wf_command *command, int orders, int reports)
{
	int report = 0;
	char go;

	if ((command->asks_for_maps && !ask_for_maps()) ||
	    write(reports, &report, sizeof(report)) < 0 ||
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

	/* Its orphans become our children, so that they can still be found. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	wf_proc_family(getpid(), &command->bystanders);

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
	int status;

	/* This also reaps its orphans. */
	for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) != 0;) {
		if (ended == command->pid)
			command->wait_status = status;
		if (ended == command->pid || ended < 0)
			command->pid = 0;
		if (ended < 0)
			break;
	}
	return !command->pid;
}

static bool is_bystander(const struct wf_command *command, int32_t pid)
{
	wf_vec_for_each(bystander, &command->bystanders)
		if (*bystander == pid)
			return true;
	return false;
}

void wf_command_family(const struct wf_command *command, struct wf_pids *pids)
{
	WF_SCOPED(wf_pids_free) struct wf_pids ours = { 0 };

	if (wf_proc_is_ours())
		wf_proc_family(getpid(), &ours);
	wf_vec_for_each(pid, &ours)
		if (!is_bystander(command, *pid))
			wf_vec_push(pids, *pid);
}

struct wf_survivors wf_command_survivors(const struct wf_command *command)
{
	WF_SCOPED(wf_pids_free) struct wf_pids family = { 0 };
	struct wf_survivors survivors = { 0 };
	struct wf_proc_thread process;

	wf_command_family(command, &family);
	wf_vec_for_each(pid, &family) {
		size_t length = strlen(survivors.list), room = sizeof(survivors.list) - length;

		if (!wf_proc_is_alive(*pid) || !wf_proc_thread(*pid, *pid, &process))
			continue;
		if (survivors.count < SURVIVORS_NAMED)
			snprintf(survivors.list + length, room, "%s%.15s (%d)", length ? ", " : "",
				 process.name, *pid);
		else if (survivors.count == SURVIVORS_NAMED)
			snprintf(survivors.list + length, room, " and others");
		survivors.count++;
	}
	return survivors;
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
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	wf_pids_free(&command->bystanders);
	free(command->path);
	command->path = NULL;
}
