/* The perf recorder, as the capture core sees it. */
#include <poll.h>

#include "perf.h"

#define CHANGES_RING_DIVISOR 16
#define SAMPLES_RING_DIVISOR 4
#define SMALLEST_RING (128 << 10)

#define DEFAULT_MAX_DEPTH 127
/* A CPU that goes offline takes its events with it. This many switches without a stack show it. */
#define MAX_UNANSWERED 4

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
	if (capture->options.user_stacks == WF_USER_STACKS_AUTO && !capture->options.frequency &&
	    capture->options.only && access("/sys/kernel/realtime", F_OK) == 0)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "with --only on PREEMPT_RT, perf would delay each thread's exit");
	if (rate && capture->options.frequency > rate)
		return wf_fail(WF_ERR_LIMIT,
			       "the sysctl kernel.perf_event_max_sample_rate allows only %u",
			       (unsigned int)rate);
	return wf_perf_try(perf);
}

static struct wf_error *add_ring(struct perf *perf, int number, enum ring_use use, uint64_t size)
{
	struct perf_cpu *cpu = wf_vec_slot(&perf->cpus, (size_t)number);

	if (!cpu || cpu->rings[use].control)
		return wf_memory_check();
	WF_TRY(wf_ring_open(&cpu->rings[use], number, WF_MAX(size, SMALLEST_RING)));
	wf_vec_push(&perf->polled, (struct pollfd){ .fd = cpu->rings[use].fd, .events = POLLIN });
	return NULL;
}

static struct wf_error *add_rings(struct perf *perf)
{
	const struct wf_capture *capture = perf->capture;
	uint64_t size = capture->buffer_size;

	wf_vec_for_each(reader, &capture->readers) {
		int cpu = reader->stream.cpu;

		if (!wf_machine_cpu_is_online(cpu))
			continue;
		WF_TRY(add_ring(perf, cpu, RING_STACKS, size));
		WF_TRY(add_ring(perf, cpu, RING_CHANGES, size / CHANGES_RING_DIVISOR));
		if (capture->options.frequency)
			WF_TRY(add_ring(perf, cpu, RING_SAMPLES, size / SAMPLES_RING_DIVISOR));
	}
	return NULL;
}

static struct wf_error *arm(void *state)
{
	struct perf *perf = state;
	struct wf_capture *capture = perf->capture;

	wf_raise_file_limit();
	WF_TRY(add_rings(perf));
	WF_TRY(wf_perf_add_changes(perf));
	if (!capture->options.frequency)
		return NULL;
	wf_trace_set_fact(&capture->trace, "tick", "perf's cpu-clock");
	wf_trace_set_number(&capture->trace, "tick_ns", WF_SECOND / capture->options.frequency);
	return wf_perf_add_samples(perf);
}

static struct wf_error *follow(void *state, const struct wf_tracepoint *tracepoint)
{
	return wf_error_in(wf_perf_add_tracepoint(state, tracepoint), "try --user-stacks ftrace");
}

static struct wf_error *start(void *state)
{
	struct perf *perf = state;

	wf_perf_enable(perf);
	wf_perf_look_at_all(perf);
	return wf_memory_check();
}

static void take(void *state, uint32_t lane, const struct wf_event *event)
{
	struct perf *perf = state;
	struct perf_cpu *cpu = wf_vec_slot(&perf->cpus, (size_t)event->cpu);
	struct wf_event joined = *event;
	struct perf_sample sample;

	if (cpu && event->type == WF_EVENT_GAP_END)
		cpu->join.not_before = event->time + 1;
	else if (cpu &&
		 (event->type == WF_EVENT_SWITCH || event->type == WF_EVENT_WAKING ||
		  wf_event_is_sample(event)) &&
		 wf_perf_join(perf, cpu, event, &sample) &&
		 wf_resolver_wants(&perf->resolver, event))
		joined.user_stack = wf_perf_user_stack(perf, &sample.user);
	wf_capture_store(perf->capture, lane, &joined);
}

static void pass_over(void *state, const struct wf_run *run)
{
	struct perf_cpu *cpu = wf_vec_slot(&((struct perf *)state)->cpus, (size_t)run->kinds->cpu);

	if (cpu)
		cpu->join.not_before = WF_MAX(cpu->join.not_before, wf_run_end(run));
}

static void store_sample(struct perf *perf, int cpu, const struct perf_sample *sample)
{
	struct wf_capture *capture = perf->capture;
	struct wf_trace *trace = &capture->trace;
	struct wf_event event = { .type = WF_EVENT_SAMPLE,
				  .context = WF_CONTEXT_HARDIRQ,
				  .time = sample->user.time,
				  .cpu = cpu,
				  .tid = sample->tid };

	if (event.tid <= 0 || event.time < capture->start_time ||
	    (capture->stopped && event.time > capture->stop_time))
		return;
	for (size_t i = WF_MIN(sample->kernel_depth, WF_MAX_STACK_DEPTH); i-- > 0;)
		event.stack = wf_trace_call(
			trace, event.stack,
			wf_kallsyms_locate(&capture->kallsyms, trace, sample->kernel_chain[i]));
	if (capture->options.user_stacks != WF_USER_STACKS_NONE &&
	    wf_resolver_wants(&perf->resolver, &event))
		event.user_stack = wf_perf_user_stack(perf, &sample->user);
	if (!event.stack && !event.user_stack) {
		struct wf_location somewhere = { .function = wf_trace_name(trace, "[user]") };

		event.user_stack = wf_trace_call(trace, 0, wf_trace_location(trace, &somewhere));
	}
	wf_capture_store(capture, wf_capture_spare_lane(capture, cpu), &event);
}

static void drain_samples(struct perf *perf, int cpu)
{
	struct ring *ring = &perf->cpus.items[cpu].rings[RING_SAMPLES];
	struct wf_notes *warnings = &perf->capture->trace.warnings;
	struct perf_sample sample;

	wf_ring_sync(ring);
	for (const struct perf_event_header *record; (record = wf_ring_at(ring, ring->tail));
	     ring->tail += record->size) {
		if (wf_perf_parse_sample(record, false, perf->max_depth, &sample))
			store_sample(perf, cpu, &sample);
		else if (record->type == PERF_RECORD_THROTTLE)
			wf_notes_add(warnings,
				     "the kernel throttled the samples; choose a lower -F");
		else if (wf_perf_lost(record))
			wf_capture_annotate(perf->capture,
					    (struct wf_event){ .type = WF_EVENT_LOSS,
							       .value = wf_perf_lost(record) });
	}
	wf_ring_sync(ring);
}

static void revive(struct perf *perf)
{
	struct wf_error *error = add_rings(perf);

	if (!error)
		error = wf_perf_reopen(perf);
	if (error)
		wf_notes_add(&perf->capture->trace.warnings, "user stacks stopped: %s",
			     error->message);
	wf_error_free(error);
	wf_spaces_forget(&perf->resolver.spaces);
	wf_perf_look_at_all(perf);
}

static uint64_t drained(void *state, uint64_t horizon, bool caught_up)
{
	struct perf *perf = state;
	struct wf_capture *capture = perf->capture;
	bool all_are_heard =
		!capture->options.only && capture->options.user_stacks != WF_USER_STACKS_NONE;
	bool has_deaf_cpu = false;

	wf_perf_read_changes(perf);
	wf_vec_for_each(cpu, &perf->cpus) {
		const struct ring *ring = &cpu->rings[RING_STACKS];

		drain_samples(perf, (int)(cpu - perf->cpus.items));
		wf_perf_skip(perf, cpu, horizon);
		/* The kernel tells of a loss only with the next record that fits, and none may
		 * come. */
		if (cpu->join.overflowed && capture->stopped)
			perf->lost = WF_MAX(perf->lost, 1);
		if (all_are_heard && !cpu->join.overflowed && ring->head == ring->tail &&
		    cpu->join.unanswered > MAX_UNANSWERED) {
			has_deaf_cpu = true;
			perf->lost += cpu->join.unanswered;
			cpu->join.unanswered = 0;
		}
	}
	if (has_deaf_cpu && !capture->stopped)
		revive(perf);
	if (perf->lost)
		wf_trace_set_number(&capture->trace, "lost_user_stacks", perf->lost);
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
	wf_vec_for_each(cpu, &perf->cpus)
		for (int use = 0; use < RINGS; use++)
			wf_ring_close(&cpu->rings[use]);
	wf_vec_free(&perf->cpus);
	wf_vec_free(&perf->polled);
	wf_resolver_free(&perf->resolver);
}

const struct wf_user_source wf_user_stacks_by_perf = {
	.name = "perf",
	.summary = "by perf",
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
