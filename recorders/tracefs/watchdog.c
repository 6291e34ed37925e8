#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <wakeflame/trace.h>

#include "kprobe.h"
#include "watchdog.h"

/* The recorder's files close in no particular order as it dies. */
#define ATTEMPTS 100
#define PAUSE_US 50000

/* Whoever reads the recorder's output must see it end when the recorder does. */
static void close_all_but(int kept)
{
	DIR *directory = opendir("/proc/self/fd");

	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] != '.' && fd != kept && fd != dirfd(directory))
			close(fd);
	}
	if (directory)
		closedir(directory);
}

static _Noreturn void watch(int lifeline, struct wf_instance_name name)
{
	struct wf_instance_name companion = wf_instance_companion_name(name);
	sigset_t all;
	char byte;

	/* Out of reach of signals to the recorder's group, and of "killall wakeflame". */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, WF_WATCHDOG_NAME);
	close_all_but(lifeline);
	while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
		continue;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		int failures = (wf_instance_remove(name.text) < 0) +
			       (wf_instance_remove(companion.text) < 0);

		if (!failures)
			break;
		usleep(PAUSE_US);
	}
	wf_steal_probe_remove(wf_instance_number(name.text));
	_exit(0);
}

struct wf_error *wf_watchdog_start(struct wf_watchdog *watchdog, struct wf_instance_name name)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return wf_fail(WF_ERR_OS, "cannot start the watchdog: %m");

	pid_t pid = fork();

	if (pid == 0) {
		close(ends[1]);
		watch(ends[0], name);
	}

	struct wf_error *error =
		pid < 0 ? wf_fail(WF_ERR_OS, "cannot start the watchdog: %m") : NULL;

	close(ends[0]);
	if (error)
		close(ends[1]);
	else
		*watchdog = (struct wf_watchdog){ pid, ends[1] };
	return error;
}

void wf_watchdog_stop(struct wf_watchdog *watchdog)
{
	if (!watchdog->pid)
		return;
	/* If it has been reaped already, its pid may be another's. */
	if (waitpid(watchdog->pid, NULL, WNOHANG) == 0)
		kill(watchdog->pid, SIGKILL);
	close(watchdog->lifeline);
	while (waitpid(watchdog->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	watchdog->pid = 0;
}
