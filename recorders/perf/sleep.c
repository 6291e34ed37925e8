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

bool wf_perf_sleeps_through(struct perf *perf, uint64_t ns)
{
	uint64_t end = wf_monotonic_time() + ns;

	perf->polled.count = 0;
	poll_too(perf, false);

	size_t others = perf->polled.count;

	poll_too(perf, true);
	for (uint64_t left; time_until(end);) {
		uint64_t until_look = wf_perf_serve_watcher(perf);

		left = time_until(end);

		bool maps_grow = wf_jits_update_growing(&perf->resolver.spaces.jits);
		uint64_t spent = maps_grow ? left - time_until(end) : 0;
		uint64_t interval = WF_MAX(WF_GROWING_MAP_INTERVAL, spent * GROWING_SHARE_DIVISOR);
		int ready = poll_first(
			perf, perf->polled.count,
			WF_MIN(maps_grow ? WF_MIN(left - spent, interval) : left, until_look));

		if (ready < 0 || !are_only_changes(perf, others))
			return false;
		if (!ready)
			continue;
		left = time_until(end);
		wf_perf_read_changes(perf);
		interval =
			WF_MAX(CHANGES_INTERVAL, (left - time_until(end)) * CHANGES_SHARE_DIVISOR);
		if (poll_first(perf, others, WF_MIN(time_until(end), interval)))
			return false;
		/* By now most processes that really exited are gone, which is cheap to find out. */
		wf_perf_regain_dropped(perf);
	}
	return true;
}
