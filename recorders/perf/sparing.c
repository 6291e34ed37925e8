/*
 * Spares the threads of a storm perf's cost, for a budget. Each tracepoint has a spare stream.
 *
 * System-wide, the usual stream gets the budget's filter, and the spare one takes the other events
 * during windows.
 *
 * With --only that would cost more than it saves. A filter can be set only on a new event, and once
 * a thread has one of its own, the kernel unloads and loads all of its events at each switch. So
 * the storm's threads are left as they are: their inherited stream is on only during windows, and
 * the other threads get the spare one.
 */
#include "perf.h"

/* A thread that is spared a moment later should not have been given events. */
#define TIME_TO_SETTLE (150 * WF_MS)
#define MOST_SPARE_EVENTS 4096

static struct wf_error *set_filters(struct perf *perf, enum wf_sparing which, const char *filter)
{
	wf_vec_for_each(stream, &perf->streams) {
		if (stream->sparing != which)
			continue;
		free(stream->filter);
		stream->filter =
			filter ? wf_format("%s(%s)", stream->is_spare ? "!" : "", filter) : NULL;
		stream->in_windows = stream->is_spare;
		stream->is_unused = stream->is_spare && !filter;
		WF_TRY(wf_perf_reopen_stream(perf, stream));
	}
	return NULL;
}

static void limit_to_windows(struct perf *perf, bool is_limited)
{
	wf_vec_for_each(stream, &perf->streams) {
		if (!stream->sparing || stream->is_spare || stream->in_windows == is_limited)
			continue;
		stream->in_windows = is_limited;
		wf_perf_turn(stream, !is_limited);
	}
}

static struct wf_error *use_spare_streams(struct perf *perf, bool are_used)
{
	wf_vec_for_each(stream, &perf->streams) {
		if (!stream->is_spare || stream->is_unused == !are_used)
			continue;
		stream->is_unused = !are_used;
		WF_TRY(wf_perf_reopen_stream(perf, stream));
	}
	return NULL;
}

void wf_perf_unsettle(struct perf *perf)
{
	limit_to_windows(perf, false);
	perf->unsettled_at = wf_clock_now(perf->setup.clock);
	perf->off_until = WF_MIN(perf->off_until, perf->unsettled_at);
	wf_error_free(use_spare_streams(perf, false));
}

static bool has_few_threads(const struct perf *perf)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };
	size_t unspared = 0;

	wf_target_threads(perf->setup.target, &tids);
	wf_vec_for_each(tid, &tids)
		unspared += !wf_is_spared(&perf->spared, *tid);
	return unspared * perf->cpus.count <= MOST_SPARE_EVENTS;
}

/* Where this cannot be done, the recording only costs more. */
void wf_perf_settle(struct perf *perf, uint64_t now)
{
	if (!perf->unsettled_at || now - perf->unsettled_at < TIME_TO_SETTLE)
		return;
	perf->unsettled_at = 0;
	if (!perf->spared.count || !perf->setup.target->kernel_ids || !has_few_threads(perf))
		return;

	struct wf_error *error = use_spare_streams(perf, true);

	if (error) {
		wf_error_free(wf_error_first(error, use_spare_streams(perf, false)));
		return;
	}
	perf->off_from = wf_clock_now(perf->setup.clock);
	perf->off_until = UINT64_MAX;
	limit_to_windows(perf, true);
}

struct wf_error *wf_perf_spare(void *state, enum wf_sparing which, const char *filter,
			       const struct wf_spared *spared)
{
	struct perf *perf = state;

	if (!perf->setup.options->only)
		return set_filters(perf, which, filter);
	perf->spared = *spared;
	wf_perf_unsettle(perf);
	return NULL;
}

void wf_perf_window(void *state, enum wf_sparing which, bool open)
{
	wf_vec_for_each(stream, &((struct perf *)state)->streams)
		if (stream->in_windows && stream->sparing == which)
			wf_perf_turn(stream, open);
}
