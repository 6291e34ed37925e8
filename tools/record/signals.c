#include <signal.h>
#include <time.h>

#include "recording.h"

static volatile sig_atomic_t stop_requests, signal_to_forward, dump_requested;

static void on_stop(int number, siginfo_t *info, void *unused)
{
	stop_requests++;
	if (info->si_code != SI_KERNEL || number != SIGINT)
		signal_to_forward = number;
}

static void on_dump(int number)
{
	dump_requested = 1;
}

bool signals_take_dump_request(void)
{
	return __atomic_exchange_n(&dump_requested, 0, __ATOMIC_RELAXED);
}

static void just_wake(int number)
{
}

void signals_catch(void)
{
	/* Unlike SIG_IGN, a handler is not inherited by the command. */
	static const int harmless[] = { SIGCHLD, SIGPIPE, SIGXFSZ };
	struct sigaction stop = { .sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction wake = { .sa_handler = just_wake, .sa_flags = SA_RESTART }, hangup;

	sigfillset(&stop.sa_mask);
	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_dump, .sa_flags = SA_RESTART },
		  NULL);
	/* nohup means what it says. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &stop, NULL);
	for (size_t i = 0; i < WF_COUNT(harmless); i++)
		sigaction(harmless[i], &wake, NULL);
}

int signals_stop_requests(void)
{
	return stop_requests;
}

void signals_forward(const struct wf_command *command)
{
	int number = signal_to_forward;

	signal_to_forward = 0;
	if (number && command->pid)
		kill(command->pid, number);
}

void signals_sleep(uint64_t ns)
{
	nanosleep(&(struct timespec){ (time_t)(ns / WF_SECOND), (long)(ns % WF_SECOND) }, NULL);
}
