/* The perf recorder, as the capture core sees it. */
#include <poll.h>
#include <sys/resource.h>

#include <wakeflame/text.h>

#include "perf.h"

#define DEFAULT_MAX_DEPTH 127

static uint64_t setting(const char *name)
{
	char text[24];

	wf_read_text(text, sizeof(text), "/proc/sys/kernel/%s", name);
	return strtoull(text, NULL, 10);
}

static struct wf_error *open_source(struct wf_capture *capture, void *state)
{
	struct perf *perf = state;
	uint64_t depth = setting("perf_event_max_stack"),
		 rate = setting("perf_event_max_sample_rate");

	*perf = (struct perf){ .capture = capture,
			       .anchor = -1,
			       .max_depth = depth ? (unsigned int)depth : DEFAULT_MAX_DEPTH,
			       .resolver = { .trace = &capture->trace,
					     .spaces.clock_offset = capture->clock_offset } };
	if (!wf_proc_is_ours())
		return wf_fail(WF_ERR_UNSUPPORTED, "perf needs the /proc of this pid namespace");
	if (capture->options.frequency && !capture->kernel_ids)
		return wf_fail(WF_ERR_UNSUPPORTED, "it does not work inside a pid namespace");
	/* There, a thread waits for RCU as it frees each of the events that it inherited. */
	if (capture->options.user_stacks != WF_USER_STACKS_PERF && !capture->options.frequency &&
	    capture->options.only && wf_machine_is_realtime())
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "with --only on PREEMPT_RT, perf would delay each thread's exit");
	if (rate && capture->options.frequency > rate)
		return wf_fail(WF_ERR_LIMIT,
			       "the sysctl kernel.perf_event_max_sample_rate allows only %u",
			       (unsigned int)rate);
	return wf_perf_try(perf);
}

static void choose_samples(struct perf *perf)
{
	struct wf_capture *capture = perf->capture;
	char cpus[8];

	capture->perf_samples_tickless_cpus = capture->kernel_ids &&
					      wf_capture_uses(capture, "tick") &&
					      wf_machine_tickless_cpus(cpus, sizeof(cpus));
	if (capture->options.frequency)
		perf->sample_period = WF_SECOND / capture->options.frequency;
	else if (capture->perf_samples_tickless_cpus)
		perf->sample_period = wf_machine_tick_period();
}

static struct wf_error *arm(void *state)
{
	struct perf *perf = state;
	struct wf_capture *capture = perf->capture;

	wf_raise_limit(RLIMIT_NOFILE);
	choose_samples(perf);
	WF_TRY(wf_perf_check_descriptors(perf));
	WF_TRY(wf_perf_open_rings(perf));
	WF_TRY(wf_perf_add_changes(perf));
	if (capture->options.frequency) {
		wf_trace_set_fact(&capture->trace, "tick", "perf's cpu-clock");
		wf_trace_set_number(&capture->trace, "tick_ns", perf->sample_period);
	}
	return perf->sample_period ? wf_perf_add_samples(perf) : NULL;
}

static bool has_small_rings(const struct perf *perf)
{
	return perf->ring_size < perf->capture->buffer_size;
}

static const char *summary(void *state)
{
	struct perf *perf = state;

	if (!has_small_rings(perf))
		return "by perf";
	snprintf(perf->summary, sizeof(perf->summary),
		 "by perf, with buffers of only %s; CAP_IPC_LOCK or a higher 'ulimit -l' allows "
		 "more",
		 wf_size_text(perf->cpus.items->rings[RING_STACKS].size ?: perf->ring_size).text);
	return perf->summary;
}

static struct wf_error *follow(void *state, const struct wf_tracepoint *tracepoint)
{
	return wf_error_in(wf_perf_add_tracepoint(state, tracepoint), "try --user-stacks ftrace");
}

static struct wf_error *start(void *state)
{
	struct perf *perf = state;

	wf_perf_keep_up(perf);
	wf_perf_enable(perf);
	wf_perf_look_at_all(perf);
	return wf_memory_check();
}

static wf_stack user_stack_of(struct perf *perf, struct perf_cpu *cpu, const struct wf_event *event)
{
	struct perf_sample sample;
	bool found = wf_perf_join(perf, cpu, event, &sample);

	cpu->had_events |= !(event->flags & WF_FLAG_STACK_SKIPPED);
	if (perf->switches_since && event->type == WF_EVENT_SWITCH &&
	    event->time >= perf->switches_since)
		found = wf_perf_join_switch(perf, cpu, event, &sample);
	return found && wf_resolver_wants(&perf->resolver, event)
		       ? wf_perf_user_stack(perf, &sample.user)
		       : 0;
}

static void take(void *state, uint32_t lane, const struct wf_event *event)
{
	struct perf *perf = state;
	struct perf_cpu *cpu =
		(size_t)event->cpu < perf->cpus.count ? &perf->cpus.items[event->cpu] : NULL;
	struct wf_event joined = *event;

	if (cpu && event->type == WF_EVENT_GAP_END)
		cpu->join.not_before = event->time + 1;
	else if (cpu && (wf_event_is_scheduling(event) || wf_event_is_sample(event)))
		joined.user_stack = user_stack_of(perf, cpu, event);

	/* A nohz_full CPU does tick at times, and those would count on top of perf's samples. */
	if (cpu && cpu->rings[RING_SAMPLES].control && wf_event_is_sample(event)) {
		if (event->type == WF_EVENT_SAMPLE)
			return;
		joined.flags &= ~WF_FLAG_TICK;
		joined.user_stack = 0;
	}
	wf_capture_store(perf->capture, lane, &joined);
}

static void pass_over(void *state, const struct wf_run *run)
{
	struct perf_cpu *cpu = wf_vec_slot(&((struct perf *)state)->cpus, (size_t)run->kinds->cpu);

	if (cpu)
		cpu->join.not_before = WF_MAX(cpu->join.not_before, wf_run_end(run));
}

static uint64_t drained(void *state, uint64_t horizon, bool caught_up)
{
	struct perf *perf = state;
	struct wf_capture *capture = perf->capture;

	wf_perf_read_changes(perf);
	wf_vec_for_each(cpu, &perf->cpus) {
		wf_perf_store_samples(perf, (int)(cpu - perf->cpus.items));
		wf_perf_skip(perf, cpu, horizon);
		/* The kernel tells of a loss only with the next record that fits, and none may
		 * come. */
		if (cpu->join.overflowed && capture->stopped)
			perf->lost = WF_MAX(perf->lost, 1);
	}
	if (caught_up && !capture->stopped)
		wf_perf_keep_up(perf);
	if (perf->lost)
		wf_trace_set_number(&capture->trace, "lost_user_stacks", perf->lost);
	if (perf->lost && has_small_rings(perf))
		wf_notes_add(&capture->trace.warnings, "user stacks were taken %s", summary(perf));
	wf_resolver_next_round(&perf->resolver, horizon);
	return horizon;
}

/* Its records are several times the size of ftrace's, so a burst must end the pause. */
static void sleep_until_filled(void *state, uint64_t ns)
{
	struct perf *perf = state;

	ppoll(perf->polled.items, perf->polled.count,
	      &(struct timespec){ (time_t)(ns / WF_SECOND), (long)(ns % WF_SECOND) }, NULL);
}

static void renumber(void *state, const struct wf_trace *old)
{
	wf_resolver_forget_ids(&((struct perf *)state)->resolver);
}

static size_t memory(const void *state)
{
	return wf_resolver_memory(&((const struct perf *)state)->resolver);
}

static void destroy(void *state)
{
	struct perf *perf = state;

	wf_perf_close_events(perf);
	wf_perf_close_rings(perf);
	wf_vec_free(&perf->cpus);
	wf_resolver_free(&perf->resolver);
}

const struct wf_user_source wf_user_stacks_by_perf = {
	.name = "perf",
	.summary = summary,
	.state_size = sizeof(struct perf),
	.open = open_source,
	.arm = arm,
	.follow = follow,
	.start = start,
	.take = take,
	.pass_over = pass_over,
	.drained = drained,
	.spare = wf_perf_spare,
	.window = wf_perf_window,
	.sleep = sleep_until_filled,
	.renumber = renumber,
	.memory = memory,
	.destroy = destroy,
};
