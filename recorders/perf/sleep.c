/*
 * The pause between two drains. perf's records are several times the size of ftrace's, so a burst
 * ends it. Three things are done without ending it: a change of mappings is read at once, since a
 * program may be deleted within milliseconds; a perf map that grows is read often; and waits are
 * looked at while they last.
 */
#include <poll.h>

#include "perf.h"

/* However many changes come, they wake the recorder only this often. */
#define CHANGES_INTERVAL (4 * WF_MS)
/* On a slow machine both are read less often, so that they take only these parts of the time. */
#define CHANGES_SHARE_DIVISOR 20
#define GROWING_SHARE_DIVISOR 200
#define START_OF_A_PROGRAM (150 * WF_MS)

static void poll_too(struct perf *perf, bool of_changes)
{
	wf_vec_for_each(cpu, &perf->cpus)
		for (enum ring_use use = 0; use < RINGS; use++)
			if (cpu->rings[use].control && (use == RING_CHANGES) == of_changes)
				wf_vec_push(&perf->polled,
					    (struct pollfd){ .fd = cpu->rings[use].fd,
							     .events = POLLIN });
}

static int poll_first(struct perf *perf, size_t count, uint64_t ns)
{
	return ppoll(perf->polled.items, count,
		     &(struct timespec){ (time_t)(ns / WF_SECOND), (long)(ns % WF_SECOND) }, NULL);
}

static bool are_only_changes(const struct perf *perf, size_t others)
{
	for (size_t i = 0; i < perf->polled.count; i++)
		if (perf->polled.items[i].revents & (i < others ? ~0 : ~POLLIN))
			return false;
	return true;
}

static uint64_t time_until(uint64_t end)
{
	uint64_t now = wf_monotonic_time();

	return end - WF_MIN(end, now);
}

/* Returns how long it is until either needs more. */
static uint64_t serve_looks_and_maps(struct perf *perf)
{
	uint64_t until_look = wf_perf_serve_watcher(perf), start = wf_monotonic_time();

	if (!wf_jits_update_growing(&perf->resolver.spaces.jits))
		return until_look;

	uint64_t share = (wf_monotonic_time() - start) * GROWING_SHARE_DIVISOR;

	return WF_MIN(until_look, WF_MAX(WF_GROWING_MAP_INTERVAL, share));
}

/* Returns when they may be read again. */
static uint64_t read_changes(struct perf *perf)
{
	uint64_t start = wf_monotonic_time();

	wf_perf_read_changes(perf);

	uint64_t now = wf_monotonic_time();

	return now + WF_MAX(CHANGES_INTERVAL, (now - start) * CHANGES_SHARE_DIVISOR);
}

bool wf_perf_sleeps_through(struct perf *perf, uint64_t ns)
{
	uint64_t end = wf_monotonic_time() + ns, rest_ends = 0;

	perf->polled.count = 0;
	poll_too(perf, false);

	size_t others = perf->polled.count;

	poll_too(perf, true);
	while (time_until(end)) {
		/* A storm of changes costs enough, but a new program's first waits must be met. */
		bool is_resting =
			rest_ends && time_until(perf->exec_read_at + START_OF_A_PROGRAM) == 0;
		uint64_t until_due = is_resting ? UINT64_MAX : serve_looks_and_maps(perf);
		uint64_t left = time_until(rest_ends ? WF_MIN(rest_ends, end) : end);
		int ready = poll_first(perf, rest_ends ? others : perf->polled.count,
				       WF_MIN(left, until_due));

		if (ready < 0 || (ready && (rest_ends || !are_only_changes(perf, others))))
			return false;
		if (ready) {
			rest_ends = read_changes(perf);
		} else if (rest_ends && !time_until(WF_MIN(rest_ends, end))) {
			rest_ends = 0;
			/* By now most processes that really exited are gone, which is cheap to find
			 * out. */
			wf_perf_regain_dropped(perf);
		}
	}
	return true;
}
