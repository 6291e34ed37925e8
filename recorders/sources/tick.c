/* On-CPU samples: a stack at each timer tick. */
#include <inttypes.h>
#include <time.h>

#include <wakeflame/kernel.h>

#include "recorder.h"
#include "recorders/proc/interrupt_table.h"
#include "recorders/proc/procfs.h"

#define NO_SOURCE                                                                            \
	"no timer interrupt is known here; needs CONFIG_HIGH_RES_TIMERS and visible kernel " \
	"symbols"
#define NOHZ_FULL                                                                              \
	"CPUs %s stop their tick while one thread runs, so they give almost no samples; that " \
	"needs perf's clock, outside any pid namespace and without --user-stacks ftrace"
/* A timer that starts while the tick is stopped does not start the tick. */
#define NO_TIMER_FOR_PERF \
	"CPUs %s stop their tick and have no high-resolution timers, so they may give no samples"

struct tick {
	enum wf_tick_source source;
	const char *description;
	struct wf_tracepoint tracepoint;
};

struct timers {
	bool vector, line;
};

static uint64_t resolution(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_getres(clock, &time);
	return time.tv_sec * WF_SECOND + time.tv_nsec;
}

/* Under Xen the local timer's tracepoint exists but never fires, so go by what has fired. */
static void note_timer(void *context, const struct wf_interrupt_row *row)
{
	struct timers *timers = context;

	timers->vector |= row->count && strcmp(row->label, "LOC") == 0;
	timers->line |= row->count && wf_kernel_is_timer(row->handler);
}

static void choose(const struct wf_recorder_setup *setup, struct tick *tick)
{
	enum wf_tick_method method = setup->options->tick;
	uint64_t callback = wf_kallsyms_tick(setup->kallsyms);
	struct timers timers = { 0 };

	*tick = (struct tick){ .source = WF_TICK_NONE };
	/* At low resolution the tick is no hrtimer. */
	if (method != WF_TICK_METHOD_INTERRUPT && callback && resolution(CLOCK_MONOTONIC) == 1 &&
	    wf_tracer_has_event(setup->tracer, "timer", "hrtimer_expire_entry")) {
		*tick = (struct tick){ WF_TICK_HRTIMER,
				       "high-resolution tick",
				       { "timer", "hrtimer_expire_entry", .stack = true,
					 .user_stack = true } };
		snprintf(tick->tracepoint.filter, sizeof(tick->tracepoint.filter),
			 "function == 0x%" PRIx64, callback);
		return;
	}
	if (method == WF_TICK_METHOD_HRTIMER)
		return;
	wf_interrupt_table_walk(note_timer, &timers);
	if (timers.vector && wf_tracer_has_event(setup->tracer, "irq_vectors", "local_timer_entry"))
		*tick = (struct tick){ WF_TICK_INTERRUPT,
				       "local timer vector",
				       { "irq_vectors", "local_timer_entry", .stack = true,
					 .user_stack = true } };
	else if (timers.line && wf_tracer_has_event(setup->tracer, "irq", "irq_handler_entry"))
		*tick = (struct tick){ WF_TICK_INTERRUPT,
				       "timer interrupt line",
				       { "irq", "irq_handler_entry", .stack = true,
					 .user_stack = true } };
}

static struct wf_error *arm(const struct wf_recorder_setup *setup, void *state,
			    struct wf_tracepoints *wanted)
{
	struct wf_trace *trace = setup->trace;
	uint64_t period = wf_machine_tick_period();
	bool other_timers_fire = resolution(CLOCK_MONOTONIC) == 1;
	struct tick tick;
	char cpus[128];

	/* Then perf takes the samples. */
	if (setup->options->frequency)
		return NULL;
	choose(setup, &tick);
	if (tick.source == WF_TICK_NONE && setup->options->tick != WF_TICK_METHOD_AUTO)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "this kernel cannot sample that way; use --tick auto");
	if (tick.source == WF_TICK_NONE) {
		wf_notes_add(&trace->warnings, "there are no on-CPU samples: " NO_SOURCE);
		return NULL;
	}
	if (wf_machine_tickless_cpus(cpus, sizeof(cpus)) && !setup->perf_samples_tickless_cpus)
		wf_notes_add(&trace->warnings, NOHZ_FULL, cpus);
	else if (setup->perf_samples_tickless_cpus && !other_timers_fire)
		wf_notes_add(&trace->warnings, NO_TIMER_FOR_PERF, cpus);
	wf_trace_set_fact(trace, "tick", tick.description);
	wf_trace_set_number(trace, "tick_ns", period);
	wf_ftrace_set_tick(setup->tracer->decoder, tick.source, other_timers_fire ? period : 0);
	wf_vec_push(wanted, tick.tracepoint);
	return NULL;
}

static void diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup)
{
	struct tick tick;
	char cpus[128];

	choose(setup, &tick);
	if (tick.source == WF_TICK_NONE)
		wf_report(checkup, "tick", false, NO_SOURCE);
	else
		wf_report(checkup, "tick", true, "%s, %.0f Hz", tick.description,
			  (double)WF_SECOND / (double)wf_machine_tick_period());
	if (!wf_machine_tickless_cpus(cpus, sizeof(cpus)))
		return;
	if (setup->perf_samples_tickless_cpus)
		wf_report(checkup, "nohz_full", true, "CPUs %s are sampled with perf's clock",
			  cpus);
	else
		wf_report(checkup, "nohz_full", false, NOHZ_FULL, cpus);
}

const struct wf_recorder wf_recorder_tick = {
	.name = "tick",
	.arm = arm,
	.diagnose = diagnose,
};
