#include "pace.h"

#define SHORTEST_WAIT (8 * WF_MS)
/* This part of a thread's waiting may go unseen. */
#define UNSEEN_DIVISOR 32
#define SHORTEST_NEED (500 * WF_MS)
#define LONGEST_NEED (10 * WF_SECOND)

void wf_pace_start(struct wf_pace *pace, uint64_t now, bool expects_waits)
{
	for (int class = 0; class < WF_WAIT_CLASSES; class ++)
		pace->last_need[class] = now;
	pace->needed_until[0] = expects_waits ? now + SHORTEST_NEED : 0;
}

bool wf_pace_note_wait(struct wf_pace *pace, struct wf_wait_history *history, uint32_t kind,
		       uint64_t start, uint64_t end)
{
	uint64_t length = end - start, as_short = 0;

	if (length < SHORTEST_WAIT)
		return false;

	int class = 63 - __builtin_clzll(length / SHORTEST_WAIT);

	if (history->kind != kind)
		*history = (struct wf_wait_history){ .kind = kind };
	history->total += length;
	if (class >= WF_WAIT_CLASSES)
		return false;
	history->of_class[class] += length;
	for (int shorter = 0; shorter <= class; shorter++)
		as_short += history->of_class[shorter];
	if (as_short < history->total / UNSEEN_DIVISOR)
		return false;

	/* The rarer such waits are, the longer it takes to know that they have stopped. */
	uint64_t pause = end - WF_MIN(end, pace->last_need[class]);

	pace->last_need[class] += pause;
	pace->needed_until[class] =
		WF_MAX(pace->needed_until[class],
		       end + WF_MIN(WF_MAX(2 * pause, SHORTEST_NEED), LONGEST_NEED));
	return true;
}

uint64_t wf_pace_interval(const struct wf_pace *pace, uint64_t now)
{
	for (int class = 0; class < WF_WAIT_CLASSES; class ++)
		if (now < pace->needed_until[class])
			return SHORTEST_WAIT / 2 << class;
	return UINT64_MAX;
}

void wf_wait_history_fade(struct wf_wait_history *history)
{
	history->total /= 2;
	for (int class = 0; class < WF_WAIT_CLASSES; class ++)
		history->of_class[class] /= 2;
}
