#include "pace.h"

#define SHORTEST_WAIT (8 * WF_MS)
/* This part of a thread's waiting may go unseen. */
#define UNSEEN_DIVISOR 32
#define SHORTEST_NEED (500 * WF_MS)
#define LONGEST_NEED (10 * WF_SECOND)
#define NEED_PER_WAITING 4
/* By then a drain has shown what its waits are like. */
#define NEED_OF_A_NEW_THREAD (150 * WF_MS)
/* Where threads come all the time, they get looks for this part of it, and this much in a row. */
#define NEW_THREADS_DIVISOR 20
#define MOST_FOR_NEW_THREADS (2 * WF_SECOND)

void wf_pace_start(struct wf_pace *pace, uint64_t now, bool expects_waits)
{
	for (int rank = 0; rank < WF_WAIT_CLASSES; rank++)
		pace->last_need[rank] = now;
	pace->needed_until[0] = expects_waits ? now + SHORTEST_NEED : 0;
}

void wf_pace_note_new_thread(struct wf_pace *pace, uint64_t time)
{
	/* One that comes alone, as the command does, may take a while to begin its work. */
	uint64_t until = time + (pace->repaid_at <= time ? SHORTEST_NEED : NEED_OF_A_NEW_THREAD);
	uint64_t from = WF_MAX(pace->needed_until[0], time);

	pace->repaid_at = WF_MAX(pace->repaid_at, time);
	if (from >= until || pace->repaid_at - time > MOST_FOR_NEW_THREADS * NEW_THREADS_DIVISOR)
		return;
	pace->repaid_at += (until - from) * NEW_THREADS_DIVISOR;
	pace->needed_until[0] = until;
}

bool wf_pace_note_wait(struct wf_pace *pace, struct wf_wait_history *history, uint32_t kind,
		       uint64_t start, uint64_t end)
{
	uint64_t length = end - start, as_short = 0;

	if (length < SHORTEST_WAIT)
		return false;

	int rank = 63 - __builtin_clzll(length / SHORTEST_WAIT);

	if (history->kind != kind)
		*history = (struct wf_wait_history){ .kind = kind };
	history->total += length;
	if (rank >= WF_WAIT_CLASSES)
		return false;
	history->of_class[rank] += length;
	for (int shorter = 0; shorter <= rank; shorter++)
		as_short += history->of_class[shorter];
	if (as_short < history->total / UNSEEN_DIVISOR)
		return false;

	/*
	 * The rarer such waits are, and the more there have been, the likelier that more will come.
	 */
	uint64_t pause = end - WF_MIN(end, pace->last_need[rank]);
	uint64_t left = pace->needed_until[rank] - WF_MIN(pace->needed_until[rank], end);
	uint64_t need = WF_MAX(WF_MAX(2 * pause, SHORTEST_NEED), left + NEED_PER_WAITING * length);

	pace->last_need[rank] += pause;
	pace->needed_until[rank] =
		WF_MAX(pace->needed_until[rank], end + WF_MIN(need, LONGEST_NEED));
	return true;
}

uint64_t wf_pace_interval(const struct wf_pace *pace, uint64_t now)
{
	for (int rank = 0; rank < WF_WAIT_CLASSES; rank++)
		if (now < pace->needed_until[rank])
			return SHORTEST_WAIT / 2 << rank;
	return UINT64_MAX;
}

void wf_wait_history_fade(struct wf_wait_history *history)
{
	history->total /= 2;
	for (int rank = 0; rank < WF_WAIT_CLASSES; rank++)
		history->of_class[rank] /= 2;
}
