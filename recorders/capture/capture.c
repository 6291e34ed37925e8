/* Puts a recording's parts together, in the order that the kernel needs, and takes them down. */
#include "capture.h"
#include "arguments.h"
#include "describe.h"
#include "diagnose.h"
#include "recorders/budget/budget.h"
#include "recorders/pipeline/store.h"
#include "recorders/sources/recorders.h"
#include "recorders/tracefs/probe.h"
#include "resources.h"
#include "restrict.h"
#include "snapshot.h"

#define FLUSH_INTERVAL (500 * WF_MS)
/* No event takes more than this, unless it brings new definitions. */
#define PENDING_EVENT_SIZE 8

/* It only owns the parts. Each is told of just the others that it needs. */
struct wf_capture {
	struct wf_capture_options options;
	struct wf_clock clock;
	struct wf_target target;
	struct wf_trace trace;
	struct wf_kernel_symbols symbols;
	struct wf_tracer tracer;
	struct wf_recorders recorders;
	struct wf_user_choice user;
	struct wf_arguments arguments;
	struct wf_resource_stages resources;
	struct wf_restriction restriction;
	struct wf_budget *budget; /* or NULL */

	/* From the start on. */
	struct wf_final_stage *final;
	struct wf_flight *flight; /* if the final stage is that */
	struct wf_pipeline *pipeline;
	uint64_t last_flush, pause;
};

static bool uses(const struct wf_capture *capture, const char *recorder)
{
	return wf_recorders_include(capture->options.without, recorder);
}

static struct wf_error *choose_stack_method(struct wf_capture *capture, int32_t own_tid)
{
	const struct wf_capture_options *options = &capture->options;
	bool by_trigger = options->stacks != WF_STACKS_OPTION && !options->budget.all;

	if (by_trigger && options->stacks == WF_STACKS_AUTO)
		WF_TRY(wf_probe_triggers(&capture->tracer, &capture->trace, own_tid,
					 uses(capture, "sched"), &by_trigger));
	return by_trigger ? NULL
			  : wf_tracer_add_plain_instance(&capture->tracer, options->budget.all);
}

/* Creates the instances, forks the command, and finds out how this kernel behaves. */
static struct wf_error *prepare(struct wf_capture *capture)
{
	const struct wf_user_setup user = { .options = &capture->options,
					    .clock = &capture->clock,
					    .target = &capture->target,
					    .kallsyms = &capture->symbols.table,
					    .tracer = &capture->tracer,
					    .trace = &capture->trace,
					    .has_sched = uses(capture, "sched"),
					    .has_tick = uses(capture, "tick") };
	struct wf_kernel_view view;

	WF_TRY(wf_tracer_open(&capture->tracer, &capture->trace, &capture->symbols.table));
	WF_TRY(wf_probe_ids(&capture->tracer, &capture->trace, capture->target.command, &view));
	capture->clock.offset = view.clock_offset;
	capture->target.command_tid = view.command_tid;
	capture->target.kernel_ids = wf_proc_has_kernel_ids() && view.own_tid == getpid();
	wf_trace_set_number(&capture->trace, "recorder_pid", (uint64_t)view.own_tid);
	WF_TRY(wf_user_choice_open(&capture->user, &user));
	WF_TRY(choose_stack_method(capture, view.own_tid));
	wf_kernel_symbols_load(&capture->symbols, &capture->trace.warnings);
	wf_ftrace_forget_ids(capture->tracer.decoder);
	wf_tracer_choose_buffer_size(&capture->tracer, capture->options.buffer_size);
	return NULL;
}

static struct wf_error *open_budget(struct wf_capture *capture)
{
	const struct wf_budget_setup setup = { .limits = capture->options.budget,
					       .tracer = &capture->tracer,
					       .trace = &capture->trace,
					       .clock = &capture->clock,
					       .user = capture->user.stage,
					       .target = &capture->target,
					       .senders_doubted_at =
						       &capture->resources.senders_doubted_at };

	capture->budget = wf_budget_new(&setup);
	return wf_memory_check();
}

/* The kernel calls a tracepoint's users in the order they came, and perf must be before ftrace. */
static struct wf_error *enable(struct wf_capture *capture, const struct wf_tracepoint *tracepoint)
{
	struct wf_user_stage *user = capture->user.stage;

	if (wf_tracer_is_enabled(&capture->tracer, tracepoint->event))
		return NULL;
	if (tracepoint->user_stack && user && user->method->follow &&
	    capture->options.user_stacks != WF_USER_STACKS_NONE)
		WF_TRY(user->method->follow(user, tracepoint));
	if (capture->budget && tracepoint->sparing)
		WF_TRY(wf_budget_follow(capture->budget, tracepoint));

	struct wf_error *error = wf_tracer_enable(&capture->tracer, tracepoint);

	if (!error || !tracepoint->is_optional)
		return error;
	wf_notes_add(&capture->trace.warnings, "some waits will lack their resource: %s",
		     error->message);
	wf_error_free(error);
	return NULL;
}

static struct wf_recorder_setup recorder_setup(struct wf_capture *capture)
{
	const struct wf_user_stage *user = capture->user.stage;

	return (struct wf_recorder_setup){
		.options = &capture->options,
		.clock = &capture->clock,
		.tracer = &capture->tracer,
		.kallsyms = &capture->symbols.table,
		.trace = &capture->trace,
		.perf_samples_tickless_cpus = user && user->samples_tickless_cpus,
		.has_sched = uses(capture, "sched"),
	};
}

static struct wf_error *arm_recorders(struct wf_capture *capture)
{
	const struct wf_recorder_setup setup = recorder_setup(capture);
	struct wf_tracepoints wanted = { 0 };
	struct wf_error *error = wf_recorders_arm(&capture->recorders, &setup, &wanted);

	for (size_t i = 0; !error && i < wanted.count; i++)
		error = enable(capture, &wanted.items[i]);
	wf_vec_free(&wanted);
	return error;
}

struct wf_error *wf_capture_open(const struct wf_capture_options *options,
				 struct wf_capture **result)
{
	struct wf_capture *capture = *result = wf_alloc(1, sizeof(*capture));

	if (!capture)
		return wf_memory_check();
	capture->options = *options;
	options = &capture->options;
	/* A budget needs switches, and takes stacks by option. The default one gives way. */
	if (options->budget.is_default &&
	    (!uses(capture, "sched") || options->stacks == WF_STACKS_TRIGGER))
		capture->options.budget = (struct wf_budget_limits){ 0 };
	capture->target = (struct wf_target){ .command = options->command, .only = options->only };
	if (options->pid && !(capture->target.pid = wf_proc_process_of(options->pid)))
		return wf_fail(WF_ERR_OS, "process %d has ended", options->pid);
	WF_TRY(wf_resource_stages_find_cgroups(&capture->resources, &capture->options,
					       &capture->target));
	WF_TRY(prepare(capture));
	WF_TRY(wf_tracer_allocate_buffers(&capture->tracer));
	if (options->budget.all)
		wf_trace_set_number(&capture->trace, "budget", options->budget.all);
	if (options->budget.is_default)
		wf_trace_set_number(&capture->trace, "budget_is_default", 1);
	if (options->min_wait)
		wf_trace_set_number(&capture->trace, "min_wait_ns", options->min_wait);
	WF_TRY(wf_user_choice_arm(&capture->user));
	if (options->budget.all)
		WF_TRY(open_budget(capture));
	wf_describe_recording(&capture->trace, &capture->tracer, &capture->symbols.table,
			      options->command);
	if (options->only) {
		capture->restriction = (struct wf_restriction){ .tracer = &capture->tracer,
								.target = &capture->target,
								.trace = &capture->trace,
								.clock = &capture->clock,
								.user = capture->user.stage };
		WF_TRY(wf_restrict_to_target(&capture->restriction));
		capture->target.filter = &capture->restriction.filter;
		wf_trace_set_number(&capture->trace, "target_only", 1);
	}
	wf_arguments_open(&capture->arguments, &capture->user);
	WF_TRY(arm_recorders(capture));
	return wf_resource_stages_open(&capture->resources, &capture->user);
}

static struct wf_error *open_final_stage(struct wf_capture *capture, struct wf_files out)
{
	const struct wf_capture_options *options = &capture->options;

	if (options->rotation)
		return wf_rotation_open(&capture->trace, &capture->clock, options->rotation, out,
					&capture->final);
	if (!options->flight.span)
		return wf_store_open(&capture->trace, &capture->clock, out.bytes, options->max_size,
				     &capture->final);

	struct wf_error *error = wf_flight_open(&capture->trace, &capture->clock, &options->flight,
						&capture->flight);

	capture->final = capture->flight ? wf_flight_stage(capture->flight) : NULL;
	return error;
}

static struct wf_error *open_pipeline(struct wf_capture *capture)
{
	struct wf_user_stage *user = capture->user.stage;
	struct wf_pipeline_setup setup = { .tracer = &capture->tracer,
					   .trace = &capture->trace,
					   .symbols = &capture->symbols,
					   .clock = &capture->clock,
					   .target = &capture->target,
					   .user_stacks = user ? &user->stage : NULL,
					   .arguments = capture->arguments.stage,
					   .scout = capture->resources.scout,
					   .own_segments = capture->resources.own_segments,
					   .thinning = capture->resources.thinning,
					   .descriptors = capture->resources.descriptors,
					   .cgroups = capture->resources.cgroups,
					   .min_wait = capture->options.min_wait,
					   .final = capture->final };

	if (capture->options.only)
		setup.restriction = &capture->restriction.stage;
	if (capture->budget)
		setup.budget = wf_budget_observer(capture->budget);
	if (user)
		WF_TRY(user->method->start(user));
	capture->pipeline = wf_pipeline_new(&setup);
	return capture->pipeline ? NULL : wf_out_of_memory();
}

static void poll_recorders(struct wf_capture *capture)
{
	struct wf_annotations found = { 0 };

	wf_recorders_poll(&capture->recorders, capture->clock.stop, &found);
	wf_vec_for_each(event, &found)
		wf_pipeline_annotate(capture->pipeline, *event);
	wf_vec_free(&found);
}

static struct wf_error *flush(struct wf_capture *capture)
{
	capture->last_flush = wf_clock_now(&capture->clock);
	poll_recorders(capture);
	return wf_pipeline_flush(capture->pipeline);
}

static struct wf_error *take_snapshot(struct wf_capture *capture)
{
	struct wf_snapshot snapshot = { capture->pipeline, &capture->trace, &capture->target,
					.has_sched = uses(capture, "sched") };

	if (capture->user.stage && capture->user.stage->reads_sleepers)
		snapshot.sleepers = &capture->user.stage->sleepers.unseen;
	return wf_snapshot_take(&snapshot);
}

struct wf_error *wf_capture_start(struct wf_capture *capture, struct wf_files out)
{
	/* The header may have to wait for a reader, and the recording must not start meanwhile. */
	WF_TRY(open_final_stage(capture, out));
	WF_TRY(open_pipeline(capture));
	wf_resource_stages_start(&capture->resources);
	wf_recorders_start(&capture->recorders);
	capture->clock.start = wf_clock_now(&capture->clock);
	wf_machine_set_date(&capture->trace, capture->clock.start, capture->clock.start);
	if (capture->flight)
		wf_flight_begin(capture->flight);
	wf_pipeline_begin(capture->pipeline);
	WF_TRY(wf_tracer_write(&capture->tracer, "tracing_on", "1"));

	struct wf_error *error = take_snapshot(capture);

	wf_pipeline_end_snapshot(capture->pipeline);
	if (capture->target.kernel_ids || capture->target.only)
		wf_trace_set_number(&capture->trace, "threads_seen_by",
				    wf_clock_now(&capture->clock));
	if (!error)
		error = flush(capture);
	return error && error->code == WF_ERR_LIMIT ? wf_error_in(error, "--max-size is too small")
						    : error;
}

struct wf_error *wf_capture_release_command(struct wf_capture *capture)
{
	WF_TRY(wf_command_release(capture->target.command));
	if (!uses(capture, "sched"))
		wf_snapshot_command(capture->pipeline, &capture->trace, &capture->target);
	return NULL;
}

void wf_capture_note_survivors(struct wf_capture *capture)
{
	struct wf_survivors survivors = wf_command_survivors(capture->options.command);

	if (survivors.count)
		wf_notes_add(&capture->trace.warnings,
			     "the recording ended with the command, though %zu of its processes "
			     "still ran: %s",
			     survivors.count, survivors.list);
}

struct wf_error *wf_capture_drain(struct wf_capture *capture)
{
	uint64_t now = wf_clock_now(&capture->clock), max_size = capture->options.max_size;

	WF_TRY(wf_pipeline_drain(capture->pipeline));
	capture->pause = wf_resource_stages_pause(&capture->resources,
						  wf_pipeline_next_pause(capture->pipeline),
						  wf_clock_now(&capture->clock) - now);
	if (capture->budget && !capture->clock.stop) {
		WF_TRY(wf_budget_review(capture->budget, capture->pipeline, now));
		capture->pause = wf_budget_pause(capture->budget, capture->pause);
	}

	struct wf_writer_stats stats = wf_writer_stats(capture->final->writer);
	/* A chunk that does not fit is dropped whole, so chunks shrink near the limit. */
	bool nearly_full =
		max_size && stats.bytes + stats.pending_events * PENDING_EVENT_SIZE > max_size;

	if (nearly_full || wf_clock_now(&capture->clock) - capture->last_flush >= FLUSH_INTERVAL)
		return flush(capture);
	return NULL;
}

void wf_capture_sleep(struct wf_capture *capture, uint64_t ns)
{
	wf_user_stage_sleep(capture->user.stage, ns);
}

void wf_capture_stop(struct wf_capture *capture)
{
	if (capture->clock.stop)
		return;
	capture->clock.stop = wf_clock_now(&capture->clock);
	if (capture->pipeline)
		wf_pipeline_stop(capture->pipeline);
	/* If this fails, removing the instance stops it all the same. */
	wf_error_free(wf_tracer_stop(&capture->tracer));
}

struct wf_error *wf_capture_finish(struct wf_capture *capture)
{
	wf_capture_stop(capture);
	poll_recorders(capture);
	return wf_pipeline_finish(capture->pipeline);
}

struct wf_error *wf_capture_close(struct wf_capture *capture)
{
	if (!capture)
		return NULL;
	/* A held command has copies of the instance's files. */
	if (capture->options.command)
		wf_command_cancel(capture->options.command);
	wf_arguments_close(&capture->arguments);
	wf_resource_stages_close(&capture->resources);
	wf_user_choice_close(&capture->user);
	wf_pipeline_free(capture->pipeline);

	struct wf_error *error = wf_tracer_close(&capture->tracer);

	wf_restriction_free(&capture->restriction);
	wf_recorders_free(&capture->recorders);
	wf_budget_free(capture->budget);
	if (capture->final)
		capture->final->destroy(capture->final);
	wf_kernel_symbols_free(&capture->symbols);
	wf_trace_free(&capture->trace);
	free(capture->target.cgroup);
	free(capture);
	return error;
}

struct wf_capture_status wf_capture_status(const struct wf_capture *capture)
{
	struct wf_writer_stats written = wf_writer_stats(capture->final->writer);
	struct wf_pipeline_status pipeline = wf_pipeline_status(capture->pipeline);

	return (struct wf_capture_status){
		.elapsed = wf_clock_end(&capture->clock) - capture->clock.start,
		.events = written.records,
		.bytes = written.bytes,
		.full = written.full,
		.lost = pipeline.lost,
		.untraced = pipeline.untraced,
		.lost_user_stacks = wf_trace_number(&capture->trace, "lost_user_stacks"),
		.buffer_size = capture->tracer.buffer_size,
		.stopped = capture->clock.stop,
		.has_spared = capture->budget && wf_budget_has_spared(capture->budget),
		.pause = capture->pause,
		.warnings = &capture->trace.warnings,
	};
}

struct wf_flight *wf_capture_flight(struct wf_capture *capture)
{
	return capture->flight;
}

struct wf_user_stacks_report wf_capture_user_stacks(const struct wf_capture *capture)
{
	struct wf_user_stacks_report report;

	wf_user_choice_describe(&capture->user, report.text, sizeof(report.text));
	return report;
}

struct wf_error *wf_capture_diagnose(const struct wf_checkup *checkup)
{
	struct wf_capture *capture = wf_alloc(1, sizeof(*capture));

	if (!capture)
		return wf_memory_check();
	capture->options.stack_copy = WF_DEFAULT_STACK_COPY;

	struct wf_error *error = prepare(capture);

	if (!error)
		error = wf_user_choice_arm(&capture->user);
	if (!error) {
		const struct wf_recorder_setup setup = recorder_setup(capture);

		wf_diagnose_kernel(&capture->tracer, &capture->symbols.table, &capture->user,
				   capture->target.kernel_ids, checkup);
		wf_recorders_diagnose(&setup, checkup);
		wf_arguments_diagnose(&capture->user, checkup);
		wf_resource_stages_diagnose(&capture->user, checkup);
	}
	return wf_error_first(error, wf_capture_close(capture));
}
