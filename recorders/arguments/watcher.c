#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>

#include "feed.h"
#include "inspect.h"
#include "recorders/common/lineage.h"
#include "recorders/proc/thread.h"
#include "watcher.h"

#define LONGEST_ARGUMENTS 2048
#define CUT_MARK "..."
#define HIGHEST_NICENESS (-20)

enum {
	READ_END,
	WRITE_END
};

/* While the thread runs, the main one changes only `stop[WRITE_END]` and `sightings[READ_END]`. */
struct wf_watcher {
	struct wf_exec_feed feed;
	struct wf_lineage lineage;
	bool follows_target;
	struct wf_clock clock;
	WF_VEC(struct pollfd) polled; /* `stop`, then the rings */
	int stop[2], sightings[2];    /* pipes, since a small kernel may have no futexes */
	bool has_thread;
};

/* Those after the program's name, and as many of them as fit whole. */
static char *joined(const struct wf_argv *argv)
{
	const char *start = argv->text + strlen(argv->text) + 1, *end = start;
	const char *last = argv->text + argv->size;

	while (end < last && end + strlen(end) - start <= LONGEST_ARGUMENTS)
		end += strlen(end) + 1;

	size_t size = end - start;
	char *text = wf_alloc(1, size + sizeof(CUT_MARK));

	for (size_t i = 0; text && i < size; i++)
		text[i] = (char)(start[i] ? start[i] : ' ');
	if (text && (argv->is_cut || end < last))
		memcpy(text + size, CUT_MARK, sizeof(CUT_MARK));
	else if (text && size)
		text[size - 1] = '\0';
	return text;
}

/* What /proc said counts only if perf's later records show that it was about this very exec. */
static void find_arguments(struct wf_watcher *watcher, const struct perf_event_header *record,
			   const struct wf_perf_exec *exec, struct wf_sighting *sighting)
{
	if (!watcher->follows_target && !wf_lineage_includes(watcher->lineage, exec->pid))
		return;

	WF_SCOPED(wf_drop_memory)
	struct wf_inspection *found = wf_inspect_exec(record, exec->pid, watcher->clock.offset);
	unsigned int fate = wf_exec_feed_fate(&watcher->feed, exec,
					      found ? found->time : wf_clock_now(&watcher->clock));
	struct wf_argv argv;

	if (!watcher->follows_target && (fate & WF_FATE_REUSE))
		return;
	if (found && found->has_argv && !(fate & WF_FATE_EXIT) &&
	    !(found->used_cmdline && (fate & WF_FATE_EXEC))) {
		sighting->arguments = joined(&found->argv);
		sighting->subject = found->subject ? wf_strdup(found->subject) : NULL;
	} else if (wf_argv_from_stack(exec, &argv)) {
		sighting->arguments = joined(&argv);
	}
}

static void take_record(struct wf_watcher *watcher, const struct perf_event_header *record,
			int32_t cpu)
{
	struct wf_perf_exec exec;

	if (!wf_perf_parse_exec(record, &exec))
		return;

	struct wf_sighting sighting = { .time = exec.time, .cpu = cpu, .tid = exec.kernel_tid };

	find_arguments(watcher, record, &exec, &sighting);
	if (write(watcher->sightings[WRITE_END], &sighting, sizeof(sighting)) < 0)
		wf_sighting_free(&sighting);
}

/* False once it is time to stop. */
static bool wait_for_execs(struct wf_watcher *watcher)
{
	if (TEMP_FAILURE_RETRY(poll(watcher->polled.items, watcher->polled.count, -1)) < 0)
		return false;
	/* A ring that has hung up would end every wait at once. */
	wf_vec_for_each(polled, &watcher->polled)
		if (polled->revents & ~POLLIN)
			polled->fd = -1;
	return watcher->polled.items->fd >= 0;
}

static void *watch(void *argument)
{
	struct wf_watcher *watcher = argument;
	const struct perf_event_header *record;
	int32_t cpu;

	/* Even the highest niceness can wait for milliseconds on a busy machine. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }) < 0)
		setpriority(PRIO_PROCESS, 0, HIGHEST_NICENESS);
	wf_inspect_rehearse();
	for (bool goes_on = true; goes_on;) {
		goes_on = wait_for_execs(watcher);
		while ((record = wf_exec_feed_peek(&watcher->feed, &cpu))) {
			take_record(watcher, record, cpu);
			wf_exec_feed_consume(&watcher->feed, cpu, record);
		}
	}
	wf_chore_dismiss_runner();
	/* From here on, the main thread may free the watcher. */
	close(watcher->sightings[WRITE_END]);
	return NULL;
}

static struct wf_error *start_thread(struct wf_watcher *watcher)
{
	if (pipe2(watcher->stop, O_CLOEXEC) < 0 ||
	    pipe2(watcher->sightings, O_CLOEXEC | O_NONBLOCK) < 0)
		return wf_fail(WF_ERR_OS, "cannot make a pipe: %m");
	wf_vec_push(&watcher->polled, (struct pollfd){ .fd = watcher->stop[READ_END] });
	wf_vec_for_each(ring, &watcher->feed.rings)
		if (ring->control)
			wf_vec_push(&watcher->polled,
				    (struct pollfd){ .fd = ring->fd, .events = POLLIN });
	WF_TRY(wf_memory_check());
	watcher->has_thread = wf_start_thread(watch, watcher);
	return watcher->has_thread ? NULL : wf_fail(WF_ERR_OS, "cannot start a thread");
}

struct wf_error *wf_watcher_open(const struct wf_watcher_setup *setup, struct wf_watcher **result)
{
	struct wf_watcher *watcher = *result = wf_alloc(1, sizeof(*watcher));

	if (!watcher)
		return wf_memory_check();
	*watcher = (struct wf_watcher){ .lineage = wf_lineage_of(setup->target),
					.follows_target = setup->follows_target,
					.clock = *setup->clock,
					.stop = { -1, -1 },
					.sightings = { -1, -1 } };
	if (!wf_proc_is_ours())
		return wf_fail(WF_ERR_UNSUPPORTED, "they need the /proc of this pid namespace");
	WF_TRY(wf_exec_feed_open(&watcher->feed, setup->tracer,
				 setup->follows_target ? setup->target : NULL));
	return start_thread(watcher);
}

void wf_watcher_stop(struct wf_watcher *watcher)
{
	if (watcher->stop[WRITE_END] < 0)
		return;
	wf_exec_feed_stop(&watcher->feed);
	wf_drop_fd(&watcher->stop[WRITE_END]);
	fcntl(watcher->sightings[READ_END], F_SETFL, 0);
}

bool wf_watcher_next(struct wf_watcher *watcher, struct wf_sighting *sighting)
{
	return TEMP_FAILURE_RETRY(read(watcher->sightings[READ_END], sighting, sizeof(*sighting))) >
	       0;
}

void wf_sighting_free(struct wf_sighting *sighting)
{
	free(sighting->arguments);
	free(sighting->subject);
}

void wf_watcher_close(struct wf_watcher *watcher)
{
	struct wf_sighting sighting;

	if (!watcher)
		return;
	wf_watcher_stop(watcher);
	if (!watcher->has_thread)
		wf_drop_fd(&watcher->sightings[WRITE_END]);
	while (wf_watcher_next(watcher, &sighting))
		wf_sighting_free(&sighting);
	wf_drop_fd(&watcher->stop[READ_END]);
	wf_drop_fd(&watcher->sightings[READ_END]);
	wf_exec_feed_close(&watcher->feed);
	wf_vec_free(&watcher->polled);
	free(watcher);
}
