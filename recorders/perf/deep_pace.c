/* Decides for how much of each pause between two drains the large copies are on. */
#include "perf.h"

/* Of one CPU: the most that the copies take, and what they may take though no stack needs them. */
#define MOST_SHARE 0.02
#define SPARE_SHARE 0.002
#define MOST_CREDIT ((double)(20 * WF_MS))
#define CREDIT_FOR_CHECKS (MOST_CREDIT / 4)
/* A window that only checks on the estimates takes this many. */
#define COPIES_IN_A_CHECK 16
#define LOWEST_PRICE (5 * WF_US)
#define SYSTEM_CALLS_IN_A_COPY 20
#define PRICE_TRIALS 5
#define MEMORY_OF_NEED WF_SECOND

static void turn(struct perf *perf, bool on)
{
	if (perf->deep.is_on == on)
		return;

	uint64_t before = wf_clock_now(perf->setup.clock);

	/* This takes longer with each thread that has events of its own. */
	wf_perf_turn_deep(perf, on);
	perf->deep.credit -= (double)(wf_clock_now(perf->setup.clock) - before);
}

/* A slow or emulated machine can afford fewer copies, and its system calls show how slow it is. */
static uint64_t price_of_a_copy(void)
{
	uint64_t least = UINT64_MAX;

	for (int trial = 0; trial < PRICE_TRIALS; trial++) {
		uint64_t before = wf_monotonic_time();

		for (int call = 0; call < SYSTEM_CALLS_IN_A_COPY; call++)
			getppid();
		least = WF_MIN(least, wf_monotonic_time() - before);
	}
	return WF_MAX(least, LOWEST_PRICE);
}

void wf_perf_start_deep(struct perf *perf)
{
	perf->deep.price = (double)price_of_a_copy();
	perf->deep.credit = MOST_CREDIT;
	perf->deep.last_pause = wf_clock_now(perf->setup.clock);
	wf_perf_turn_deep(perf, true);
}

/* Returns the share of a CPU that a copy at each event would have taken since the last pause. */
static double settle_credit(struct deep *deep, uint64_t now)
{
	double elapsed = (double)WF_MAX(now - deep->last_pause, 1);
	double share = (double)deep->tally.events * deep->price / elapsed;

	if (deep->tally.short_stacks)
		deep->last_need = now;

	deep->credit += elapsed * MOST_SHARE - (double)deep->tally.copies * deep->price;
	deep->credit = WF_MAX(WF_MIN(deep->credit, MOST_CREDIT), -MOST_CREDIT);
	deep->last_pause = now;
	deep->tally = (struct deep_tally){ 0 };
	return share;
}

void wf_perf_sleep(void *state, uint64_t ns)
{
	struct perf *perf = state;
	struct deep *deep = &perf->deep;

	if (!deep->copy_size) {
		wf_perf_sleeps_through(perf, ns);
		return;
	}

	uint64_t now = wf_clock_now(perf->setup.clock);
	bool lacks_copies = deep->tally.unexplained;
	double share = settle_credit(deep, now);
	bool is_needed = now - deep->last_need < MEMORY_OF_NEED;
	bool is_affordable = is_needed ? share * (double)ns <= deep->credit - CREDIT_FOR_CHECKS
				       : share <= SPARE_SHARE;

	if (is_affordable && deep->credit > 0) {
		turn(perf, true);
		wf_perf_sleeps_through(perf, ns);
		return;
	}
	turn(perf, false);
	if (!is_needed || deep->credit < COPIES_IN_A_CHECK * deep->price) {
		wf_perf_sleeps_through(perf, ns);
		return;
	}

	/* The window comes last, so that the next drain has copies from after its events. */
	double spending = WF_MAX(lacks_copies ? deep->credit - CREDIT_FOR_CHECKS : 0,
				 COPIES_IN_A_CHECK * deep->price);
	uint64_t window = (uint64_t)WF_MIN(spending / share, (double)ns);
	bool is_quiet = wf_perf_sleeps_through(perf, ns - window);

	turn(perf, true);
	if (is_quiet)
		wf_perf_sleeps_through(perf, window);
	else
		usleep(WF_MIN(window, WF_MS) / WF_US);
	turn(perf, false);
}
