/* The stage that gives ftrace's events perf's user stacks, and adds perf's own samples. */
#include <sys/resource.h>

#include <wakeflame/text.h>

#include "libtrace/events/named_frame.h"
#include "perf.h"

#define DEFAULT_MAX_DEPTH 127

static uint64_t setting(const char *name)
{
	char text[24];

	wf_read_text(text, sizeof(text), "/proc/sys/kernel/%s", name);
	return strtoull(text, NULL, 10);
}

static void choose_samples(struct perf *perf)
{
	char cpus[8];

	perf->user.samples_tickless_cpus = perf->setup.target->kernel_ids && perf->setup.has_tick &&
					   wf_machine_tickless_cpus(cpus, sizeof(cpus));
	if (perf->setup.options->frequency)
		perf->sample_period = WF_SECOND / perf->setup.options->frequency;
	else if (perf->user.samples_tickless_cpus)
		perf->sample_period = wf_machine_tick_period();
}

static struct wf_error *arm(void *state)
{
	struct perf *perf = state;

	wf_raise_limit(RLIMIT_NOFILE);
	choose_samples(perf);
	WF_TRY(wf_perf_check_descriptors(perf));
	WF_TRY(wf_perf_open_rings(perf));
	WF_TRY(wf_perf_add_changes(perf));
	if (perf->setup.options->frequency) {
		wf_trace_set_fact(perf->setup.trace, "tick", "perf's cpu-clock");
		wf_trace_set_number(perf->setup.trace, "tick_ns", perf->sample_period);
	}
	return perf->sample_period ? wf_perf_add_samples(perf) : NULL;
}

static bool has_small_rings(const struct perf *perf)
{
	return perf->ring_size < perf->setup.tracer->buffer_size;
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
	wf_perf_start_deep(perf);
	return wf_memory_check();
}

/* Whether the kernel copies a user stack at this switch or waking. */
static bool has_copy(const struct wf_event *event)
{
	return event->tid && wf_event_is_scheduling(event) && event->context != WF_CONTEXT_HARDIRQ;
}

/* A word in a global variable goes by that name, which takes an event of its own. */
static void add_futex(struct perf *perf, struct wf_event *event,
		      const struct wf_perf_sample *sample, struct wf_variable *variable)
{
	if (!perf->user.names_futexes || !sample->argument || event->detail == 'R' ||
	    !wf_traits_are_of_futex(
		    wf_stack_traits(&perf->traits, perf->setup.trace, event->stack)))
		return;
	*variable = wf_resolver_variable(&perf->resolver, sample->user.pid, event->time,
					 sample->argument);
	event->value = variable->name ? 0 : sample->argument;
}

/* A spared thread that wakes another gets no user stack. Nor, at first, does its new child. */
static bool lacks_events(const struct perf *perf, const struct wf_event *event)
{
	if (event->time < perf->off_from || event->time >= perf->off_until || !event->stack ||
	    !has_copy(event))
		return false;
	return event->type == WF_EVENT_SWITCH || wf_is_spared(&perf->spared, event->tid);
}

static void add_user_stack(struct perf *perf, struct perf_cpu *cpu, struct wf_event *event,
			   struct wf_variable *futex)
{
	struct wf_sleepers *sleepers = &perf->user.sleepers;
	uint64_t not_before = cpu->join.not_before;
	struct wf_perf_sample sample;
	bool found = wf_perf_join(perf, cpu, event, &sample);
	bool is_switch = event->type == WF_EVENT_SWITCH;

	cpu->had_events |= !(event->flags & WF_FLAG_STACK_SKIPPED);
	perf->deep.allowance.tally.events += has_copy(event);
	if (is_switch)
		wf_sleepers_note_run(sleepers, event->other, event->time);
	if (perf->switches_since && is_switch && event->time >= perf->switches_since)
		found = wf_perf_join_switch(perf, cpu, event, &sample) &&
			!(event->flags & WF_FLAG_STACK_SKIPPED);
	event->user_stack = 0;
	if (!found && lacks_events(perf, event)) {
		event->user_stack = wf_call_by_name(perf->setup.trace, 0, WF_FRAMES_MISSING);
		if (is_switch && event->detail != 'R' && perf->user.reads_sleepers)
			wf_sleepers_note_bare_wait(sleepers, event);
	}
	if (!found || !wf_resolver_wants(&perf->resolver, event))
		return;

	struct wf_resolved resolved = wf_perf_user_stack(perf, &sample.user);

	event->user_stack = resolved.stack;
	if (is_switch)
		add_futex(perf, event, &sample, futex);
	if (!resolved.ran_out || !perf->small_copy)
		return;

	const struct short_stack known = { &sample, resolved, not_before };

	if (!wf_event_is_scheduling(event))
		event->user_stack =
			wf_perf_deep_tick(perf, cpu, event, &known).stack ?: resolved.stack;
	else if (!wf_perf_complete(perf, cpu, event, &known) && is_switch)
		wf_sleepers_note_wait(sleepers, event, sample.tid, &sample.user);
}

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	struct perf *perf = (struct perf *)stage;
	struct perf_cpu *cpu =
		(size_t)event->cpu < perf->cpus.count ? &perf->cpus.items[event->cpu] : NULL;

	/* The child has inherited no spare stream. */
	if (event->type == WF_EVENT_FORK && wf_is_spared(&perf->spared, event->tid) &&
	    event->time > perf->unsettled_at)
		wf_perf_unsettle(perf);
	if (cpu && event->type == WF_EVENT_GAP_END)
		cpu->join.not_before = event->time + 1;
	if (!cpu || !(wf_event_is_scheduling(event) || wf_event_is_sample(event))) {
		wf_stage_pass(stage, lane, event);
		return;
	}

	struct wf_event joined = *event;
	struct wf_variable futex = { 0 };

	add_user_stack(perf, cpu, &joined, &futex);
	/* A nohz_full CPU does tick at times, and those would count on top of perf's samples. */
	if (cpu->rings[RING_SAMPLES].control && wf_event_is_sample(event)) {
		if (event->type == WF_EVENT_SAMPLE)
			return;
		joined.flags &= ~WF_FLAG_TICK;
		joined.user_stack = 0;
	}
	wf_stage_pass(&perf->user.stage, lane, &joined);
	if (futex.name)
		wf_stage_pass(stage, lane,
			      &(struct wf_event){ .type = WF_EVENT_RESOURCE,
						  .time = event->time,
						  .cpu = event->cpu,
						  .tid = event->tid,
						  .detail = WF_RESOURCE_FUTEX,
						  .other_name = futex.name,
						  .value = futex.offset });
}

/* Under a budget, a run arrives whole only if all of its stacks were skipped. */
static void take_skipped_run(struct wf_stage *stage, uint32_t lane, struct wf_run *run)
{
	struct perf *perf = (struct perf *)stage;
	struct perf_cpu *cpu = wf_vec_slot(&perf->cpus, (size_t)run->kinds->cpu);
	bool ends_long_wait = false;

	for (const struct wf_event *kind = run->kinds; kind < run->kinds + run->kind_count;
	     kind++) {
		perf->deep.allowance.tally.events +=
			has_copy(kind) ? run->counts[kind - run->kinds] : 0;
		ends_long_wait |= wf_table_get(&perf->user.sleepers.waiting, &kind->other) != NULL;
	}
	for (size_t i = 0; ends_long_wait && i < run->count; i++)
		if (run->kinds[run->kind_of[i]].type == WF_EVENT_SWITCH)
			wf_sleepers_note_run(&perf->user.sleepers,
					     run->kinds[run->kind_of[i]].other, run->times[i]);
	if (cpu)
		cpu->join.not_before = WF_MAX(cpu->join.not_before, wf_run_end(run));
	stage->next->take_run(stage->next, lane, run);
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct perf *perf = (struct perf *)stage;

	wf_perf_read_changes(perf);
	wf_vec_for_each(cpu, &perf->cpus) {
		wf_perf_store_samples(perf, (int)(cpu - perf->cpus.items));
		wf_perf_skip(perf, cpu, progress->horizon);
		/* The kernel tells of a loss only with the next record that fits, and none may
		 * come. */
		if (cpu->join.overflowed && perf->setup.clock->stop)
			perf->lost = WF_MAX(perf->lost, 1);
	}
	wf_perf_skip_deep(perf, progress->horizon);
	if (progress->caught_up)
		wf_sleepers_read(&perf->user.sleepers, stage->next);
	if (progress->caught_up && !perf->setup.clock->stop)
		wf_perf_keep_up(perf);
	if (progress->caught_up && perf->setup.clock->stop)
		wf_jits_finish(&perf->resolver.spaces.jits, &perf->setup.trace->warnings);
	if (perf->lost)
		wf_trace_set_number(perf->setup.trace, "lost_user_stacks", perf->lost);
	if (perf->lost && has_small_rings(perf))
		wf_notes_add(&perf->setup.trace->warnings, "user stacks were taken %s",
			     summary(perf));
	wf_resolver_next_round(&perf->resolver, progress->horizon);
	return NULL;
}

static void attend(struct wf_stage *stage)
{
	wf_perf_serve_watcher((struct perf *)stage);
}

static void renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	struct perf *perf = (struct perf *)stage;

	wf_resolver_forget_ids(&perf->resolver);
	wf_completions_forget_ids(&perf->deep.completions);
	wf_trait_cache_free(&perf->traits);
}

static size_t memory(const struct wf_stage *stage)
{
	return wf_resolver_memory(&((const struct perf *)stage)->resolver);
}

static struct wf_error *open_source(void *state, const struct wf_user_setup *setup)
{
	struct perf *perf = state;
	uint64_t depth = setting("perf_event_max_stack"),
		 rate = setting("perf_event_max_sample_rate");

	perf->user.stage =
		(struct wf_stage){ .take = take,
				   .take_run = setup->options->budget.all ? take_skipped_run : NULL,
				   .advance = advance,
				   .attend = attend,
				   .renumber = renumber,
				   .memory = memory };
	perf->setup = *setup;
	perf->anchor = -1;
	perf->max_depth = depth ? (unsigned int)depth : DEFAULT_MAX_DEPTH;
	perf->resolver.trace = setup->trace;
	perf->resolver.recorder = getpid();
#ifdef __arm__
	/* The kernel expects the frames of APCS, which compilers no longer make. */
	perf->resolver.distrusts_chains = true;
#endif
	wf_live_code_attach(&perf->code, &perf->resolver.spaces, setup->clock);
	perf->code.target = setup->target;
	wf_sleepers_init(&perf->user.sleepers, &perf->code, &perf->resolver);
	if (!wf_proc_is_ours())
		return wf_fail(WF_ERR_UNSUPPORTED, "perf needs the /proc of this pid namespace");
	if (perf->setup.options->frequency && !perf->setup.target->kernel_ids)
		return wf_fail(WF_ERR_UNSUPPORTED, "it does not work inside a pid namespace");
	/* On PREEMPT_RT, an exiting thread waits for RCU once for each inherited event. */
	if (perf->setup.options->user_stacks != WF_USER_STACKS_PERF &&
	    !perf->setup.options->frequency && perf->setup.options->only &&
	    wf_machine_is_realtime())
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "with --only on PREEMPT_RT, perf would delay each thread's exit");
	if (rate && perf->setup.options->frequency > rate)
		return wf_fail(WF_ERR_LIMIT,
			       "the sysctl kernel.perf_event_max_sample_rate allows only %u",
			       (unsigned int)rate);
	return wf_perf_try(perf);
}

static void destroy(void *state)
{
	struct perf *perf = state;

	wf_perf_close_events(perf);
	wf_perf_close_rings(perf);
	wf_vec_for_each(cpu, &perf->cpus)
		wf_vec_free(&cpu->deep_copies);
	wf_vec_free(&perf->cpus);
	wf_vec_free(&perf->exits);
	wf_trait_cache_free(&perf->traits);
	wf_completions_free(&perf->deep.completions);
	wf_sleepers_free(&perf->user.sleepers);
	wf_resolver_free(&perf->resolver);
	wf_live_code_free(&perf->code);
}

const struct wf_user_method_ops wf_user_stacks_by_perf = {
	.name = "perf",
	.summary = summary,
	.state_size = sizeof(struct perf),
	.open = open_source,
	.arm = arm,
	.follow = follow,
	.start = start,
	.spare = wf_perf_spare,
	.window = wf_perf_window,
	.sleep = wf_perf_sleep,
	.adopt = wf_perf_adopt,
	.destroy = destroy,
};
