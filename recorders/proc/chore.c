#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "chore.h"
#include "thread.h"

#define CHECK_INTERVAL_MS 10
#define MOST_STUCK 128
#define STATUS_SIZE 4096

/* Pipes instead of a condition variable, since a small kernel may have no futexes. */
struct runner {
	int orders, replies;
	int status; /* the thread's file in /proc */
	struct wf_chore *chore;
};

struct runner_ends {
	int orders, replies;
};

/* Each thread that gives chores has runners of its own, which inherit its priority. */
static _Thread_local struct runner idle = { -1, -1, -1, NULL };
static _Thread_local struct runner stuck[MOST_STUCK];
static _Thread_local size_t stuck_count;

static void *serve(void *argument)
{
	struct runner_ends ends = *(struct runner_ends *)argument;
	int status = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
	void *chore;

	while (write(ends.replies, &status, sizeof(status)) > 0 &&
	       read(ends.orders, &chore, sizeof(chore)) > 0)
		((struct wf_chore *)chore)->run(chore);
	close(ends.orders);
	close(ends.replies);
	return NULL;
}

static bool take_reply(struct runner *runner, int milliseconds)
{
	struct pollfd request = { .fd = runner->replies, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&request, 1, milliseconds)) > 0 &&
	       read(runner->replies, &runner->status, sizeof(runner->status)) > 0;
}

static bool start_runner(struct runner *runner)
{
	int orders[2] = { -1, -1 }, replies[2] = { -1, -1 };
	bool has_pipes = pipe2(orders, O_CLOEXEC) == 0 && pipe2(replies, O_CLOEXEC) == 0;
	struct runner_ends ends = { orders[0], replies[1] };

	if (has_pipes && wf_start_thread(serve, &ends)) {
		*runner = (struct runner){ orders[1], replies[0], -1, NULL };
		return take_reply(runner, -1);
	}
	for (int i = 0; i < 2; i++) {
		wf_drop_fd(&orders[i]);
		wf_drop_fd(&replies[i]);
	}
	return false;
}

/* A runner that lacks a CPU, or has woken meanwhile, is slow but not stuck. */
static bool has_slept_since(const struct runner *runner, uint64_t *switch_count)
{
	char text[STATUS_SIZE] = "";
	ssize_t size = pread(runner->status, text, sizeof(text) - 1, 0);
	const char *switches = size > 0 ? strstr(text, "voluntary_ctxt_switches:") : NULL;
	uint64_t before = *switch_count;

	*switch_count = switches ? strtoull(strchr(switches, ':') + 1, NULL, 10) : 0;
	return !strstr(text, "\nState:\tR") && *switch_count == before;
}

static bool wait_for_chore(struct runner *runner, uint64_t patience)
{
	uint64_t switch_count = 0;

	for (uint64_t slept = 0; !take_reply(runner, CHECK_INTERVAL_MS);) {
		slept = has_slept_since(runner, &switch_count) ? slept + CHECK_INTERVAL_MS * WF_MS
							       : 0;
		if (slept && slept >= patience)
			return false;
	}
	return true;
}

bool wf_chore_is_stuck(uint64_t subject)
{
	for (struct runner *runner = stuck; runner < stuck + stuck_count; runner++) {
		if (runner->chore->subject != subject)
			continue;
		if (!take_reply(runner, 0))
			return true;
		runner->chore->discard(runner->chore);
		wf_drop_fd(&runner->replies);
		wf_drop_fd(&runner->status);
		*runner = stuck[--stuck_count];
		break;
	}
	return false;
}

bool wf_chore_run(struct wf_chore *chore)
{
	void *order = chore;

	for (size_t i = stuck_count; stuck_count == MOST_STUCK && i-- > 0;)
		wf_chore_is_stuck(stuck[i].chore->subject);
	if (wf_chore_is_stuck(chore->subject) || stuck_count == MOST_STUCK) {
		chore->discard(chore);
		return false;
	}
	/* If no thread can be started, run it here and risk getting stuck. */
	if ((idle.orders < 0 && !start_runner(&idle)) ||
	    write(idle.orders, &order, sizeof(order)) < 0) {
		chore->run(chore);
		return true;
	}
	/* On a machine where many are stuck, the next one most likely is too. */
	if (wait_for_chore(&idle, chore->patience / (1 + stuck_count)))
		return true;
	wf_drop_fd(&idle.orders);
	idle.chore = chore;
	stuck[stuck_count++] = idle;
	return false;
}

void wf_chore_dismiss_runner(void)
{
	/* Without that end, these descriptors belong to a stuck runner. */
	if (idle.orders < 0)
		return;
	wf_drop_fd(&idle.orders);
	wf_drop_fd(&idle.replies);
	wf_drop_fd(&idle.status);
}
