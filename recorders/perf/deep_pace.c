/* Turns the large copies on and off within a pause, as their allowance says. */
#include "perf.h"

#define LOWEST_PRICE (5 * WF_US)
#define SYSTEM_CALLS_IN_A_COPY 20

static void turn(struct perf *perf, bool on)
{
	if (perf->deep.is_on == on)
		return;

	uint64_t before = wf_clock_now(perf->setup.clock);

	/* This takes longer with each thread that has events of its own. */
	wf_perf_turn_deep(perf, on);
	perf->deep.allowance.credit -= (double)(wf_clock_now(perf->setup.clock) - before);
}

void wf_perf_start_deep(struct perf *perf)
{
	uint64_t price =
		WF_MAX(SYSTEM_CALLS_IN_A_COPY * wf_machine_system_call_time(), LOWEST_PRICE);

	perf->deep.allowance = wf_allowance_at_start(wf_clock_now(perf->setup.clock), price);
	wf_perf_turn_deep(perf, true);
}

void wf_perf_sleep(void *state, uint64_t ns)
{
	struct perf *perf = state;
	struct deep *deep = &perf->deep;

	if (!deep->copy_size) {
		wf_perf_sleeps_through(perf, ns);
		return;
	}

	struct wf_copy_plan plan =
		wf_allowance_plan(&deep->allowance, wf_clock_now(perf->setup.clock), ns);

	turn(perf, plan.stays_on);
	if (!plan.window) {
		wf_perf_sleeps_through(perf, ns);
		return;
	}

	/* The window comes last, so that the next drain has copies from after its events. */
	bool is_quiet = wf_perf_sleeps_through(perf, ns - plan.window);

	turn(perf, true);
	if (is_quiet)
		wf_perf_sleeps_through(perf, plan.window);
	else
		usleep(WF_MIN(plan.window, WF_MS) / WF_US);
	turn(perf, false);
}
