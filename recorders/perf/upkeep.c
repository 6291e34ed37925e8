/* Keeps perf's events working while CPUs come online and other tracers attach BPF programs. */
#include "perf.h"

#define CHECK_INTERVAL (50 * WF_MS)

/* Whether the CPU's rings have had no record since the last check, though they should have. */
static bool is_silent(const struct perf *perf, struct perf_cpu *cpu)
{
	uint64_t written = 0, before = cpu->written;
	bool expects_records = cpu->had_events || perf->setup.options->frequency;

	for (int use = 0; use < RINGS; use++)
		written += cpu->rings[use].head;
	cpu->written = written;
	cpu->had_events = false;
	return expects_records && written == before;
}

static bool needs_new_events(const struct perf *perf, int cpu)
{
	bool has_rings = perf->cpus.items[cpu].rings[RING_CHANGES].control;

	/* A thread's own events outlast a CPU's absence. */
	if ((has_rings && perf->setup.options->only) || !wf_machine_cpu_is_online(cpu))
		return false;
	return !has_rings || !wf_perf_cpu_has_events(perf, cpu);
}

static void cover_cpu(struct perf *perf, int cpu)
{
	struct wf_notes *warnings = &perf->setup.trace->warnings;
	struct wf_error *error = wf_perf_add_rings_of(perf, cpu);

	if (!error)
		error = wf_perf_reopen_cpu(perf, cpu);
	perf->cpus.items[cpu].is_given_up = error;
	perf->cpus.items[cpu].join.switches_from = wf_clock_now(perf->setup.clock);
	if (error)
		wf_notes_add(warnings, "CPU %d came online, and perf gives nothing there: %s", cpu,
			     error->message);
	else
		wf_notes_add(warnings,
			     "CPU %d came online, and its first moments lack what perf gives: user "
			     "stacks, and any samples of -F",
			     cpu);
	wf_error_free(error);
}

static void cover_new_cpus(struct perf *perf)
{
	bool any_is_new = false;

	for (int number = 0; number < (int)perf->cpus.count; number++) {
		struct perf_cpu *cpu = &perf->cpus.items[number];

		if (!is_silent(perf, cpu) || cpu->is_given_up || !needs_new_events(perf, number))
			continue;
		cover_cpu(perf, number);
		any_is_new = true;
	}
	if (!any_is_new)
		return;
	/* An exec or a mapping there has gone unseen. */
	wf_spaces_forget(&perf->resolver.spaces);
	perf->forgot_for_new_cpu = true;
	wf_perf_look_at_all(perf);
}

/* perf's own count of switches passes no tracepoint, so it gives the same stacks. */
static struct wf_error *replace_switches(struct perf *perf)
{
	if (!perf->setup.target->kernel_ids)
		return wf_fail(WF_ERR_UNSUPPORTED, "nothing can stand in within a pid namespace");
	perf->switches_since = UINT64_MAX;
	for (int cpu = 0; cpu < (int)perf->cpus.count; cpu++)
		if (perf->cpus.items[cpu].rings[RING_STACKS].control)
			WF_TRY(wf_perf_add_rings_of(perf, cpu));
	WF_TRY(wf_perf_add_switches(perf));
	perf->switches_since = wf_clock_now(perf->setup.clock);
	return NULL;
}

/* If a tracepoint's BPF program returns 0, as most do, the kernel hides the event from perf. */
static void work_around_bpf(struct perf *perf, size_t index)
{
	struct wf_notes *warnings = &perf->setup.trace->warnings;
	bool is_switch = perf->streams.items[index].sparing == WF_SPARE_SWITCH;
	struct wf_error *error = is_switch ? replace_switches(perf) : NULL;

	/* Adding a stream may have moved the others. */
	const char *event = perf->streams.items[index].tracepoint;

	perf->streams.items[index].has_bpf = true;
	if (!is_switch || error)
		wf_notes_add(warnings,
			     "a BPF program is attached to %s, and can keep its user stacks from "
			     "perf%s%s; --user-stacks ftrace gets them",
			     event, error ? "; " : "", error ? error->message : "");
	else if (perf->setup.clock->start)
		wf_notes_add(warnings,
			     "a BPF program was attached to %s, so switches may lack their user "
			     "stacks for a moment",
			     event);
	wf_error_free(error);
}

void wf_perf_keep_up(struct perf *perf)
{
	uint64_t now = wf_clock_now(perf->setup.clock);

	wf_perf_regain_dropped(perf);
	if (now - perf->last_check < CHECK_INTERVAL)
		return;
	perf->last_check = now;
	wf_perf_settle(perf, now);
	for (size_t i = 0;
	     (perf->has_missed_records || !perf->setup.clock->start) && i < perf->streams.count;
	     i++) {
		const struct perf_stream *stream = &perf->streams.items[i];

		if (*stream->tracepoint && !stream->is_spare && !stream->has_bpf &&
		    wf_perf_has_bpf_program(stream))
			work_around_bpf(perf, i);
	}
	perf->has_missed_records = false;
	if (perf->setup.clock->start) {
		cover_new_cpus(perf);
		wf_live_code_look_again(&perf->code);
	}
}
