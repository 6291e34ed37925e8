/* Connects an input to the timeline, and the timeline to the views. */
#include <wakeflame/kernel.h>

#include "host.h"

#define CHECK_INTERVAL (100 * WF_MS)

struct pass {
	struct wf_trace *trace;
	struct wf_timeline *timeline;
	struct wf_symbolizer *symbolizer;
	bool kallsyms_fit;
	uint64_t next_check; /* of whether to stop reading */
	const struct wf_event_sink *events;
	WF_VEC(struct wf_host) hosts;
};

struct wf_trace *wf_host_trace(struct wf_host *host)
{
	return host->trace;
}

const struct wf_summary *wf_host_summary(const struct wf_host *host)
{
	return host->summary;
}

const struct wf_view_options *wf_host_options(const struct wf_host *host)
{
	return &host->job.options;
}

struct wf_notes *wf_host_warnings(struct wf_host *host)
{
	return &host->warnings;
}

static void on_span(void *context, const struct wf_span *span)
{
	wf_vec_for_each(host, &((struct pass *)context)->hosts) {
		if (!host->job.view->span)
			continue;
		if (span->kind == WF_UNKNOWN)
			wf_host_count_unknown(host, span);
		if (!host->showed_thread)
			wf_host_try_match(host, span);
		host->job.view->span(host, host->state, span);
	}
}

static void on_sample(void *context, const struct wf_sample *sample)
{
	wf_vec_for_each(host, &((struct pass *)context)->hosts)
		if (host->job.view->sample)
			host->job.view->sample(host, host->state, sample);
}

static void on_handler(void *context, const struct wf_handler *handler)
{
	wf_vec_for_each(host, &((struct pass *)context)->hosts)
		if (host->job.view->handler)
			host->job.view->handler(host, host->state, handler);
}

static void on_event(void *context, const struct wf_event *event)
{
	wf_vec_for_each(host, &((struct pass *)context)->hosts)
		if (host->job.view->event)
			host->job.view->event(host, host->state, event);
}

/* The timeline skips the work for what no view wants. */
static struct wf_observer observer_for(const struct wf_analysis *analysis, struct pass *pass)
{
	struct wf_observer observer = { .context = pass };

	for (size_t i = 0; i < analysis->job_count; i++) {
		const struct wf_view *view = analysis->jobs[i].view;

		observer.span = view->span ? on_span : observer.span;
		observer.sample = view->sample ? on_sample : observer.sample;
		observer.handler = view->handler ? on_handler : observer.handler;
		observer.event = view->event ? on_event : observer.event;
	}
	return observer;
}

/* The kernel lies elsewhere at each boot, and another boot's symbols would name every frame
 * wrongly. */
static struct wf_error *check_kallsyms(struct pass *pass, wf_stack switch_stack)
{
	wf_stack code = wf_stack_dissect(pass->trace, switch_stack).code;

	pass->kallsyms_fit = true;
	if (code &&
	    strstr(wf_trace_text(pass->trace, wf_stack_top(pass->trace, code)->key.function),
		   "schedule"))
		return NULL;
	return wf_fail(WF_ERR_UNSUPPORTED,
		       "the symbols of --kallsyms do not fit; they must be from the same boot");
}

static struct wf_error *stop_if_enough(struct pass *pass, uint64_t time)
{
	pass->next_check = time + CHECK_INTERVAL;
	wf_vec_for_each(host, &pass->hosts)
		if (!wf_host_has_enough(host, pass->timeline))
			return NULL;
	wf_vec_for_each(host, &pass->hosts)
		host->stopped_early = true;
	return wf_fail(WF_ERR_ENOUGH, "the rest is past the window");
}

static struct wf_error *feed(void *context, const struct wf_event *event)
{
	struct pass *pass = context;

	if (!pass->kallsyms_fit && event->type == WF_EVENT_SWITCH && event->stack)
		WF_TRY(check_kallsyms(pass, event->stack));

	if (event->time > pass->next_check)
		WF_TRY(stop_if_enough(pass, event->time));
	wf_timeline_event(pass->timeline, event);
	if (event->type == WF_EVENT_MARKER)
		wf_vec_for_each(host, &pass->hosts)
			wf_host_note_marker(host, event);
	return pass->events ? pass->events->event(pass->events->context, event) : NULL;
}

static void free_pass(struct pass *pass)
{
	wf_vec_for_each(host, &pass->hosts) {
		if (host->job.view->destroy)
			host->job.view->destroy(host->state);
		free(host->state);
		wf_table_free(&host->paths);
		wf_table_free(&host->extensions);
		wf_table_free(&host->totals);
		wf_table_free(&host->groups);
		wf_vec_free(&host->group_by_name);
		wf_vec_free(&host->scratch);
		wf_vec_free(&host->name_verdicts);
		wf_vec_free(&host->origins);
		wf_vec_free(&host->markers);
		wf_table_free(&host->inlined_calls);
		wf_vec_free(&host->user_stack_weights);
		wf_notes_free(&host->warnings);
	}
	wf_vec_free(&pass->hosts);
	wf_timeline_free(pass->timeline);
	wf_symbolizer_free(pass->symbolizer);
}

/* Samples that are weighed by their periods add up to cycles, or whatever else was sampled. */
static struct wf_error *settle_unit(struct wf_host *host)
{
	struct wf_profile *profile = host->job.profile;
	const char *weighed = wf_trace_fact(host->trace, "sample_unit");
	char earlier[sizeof(profile->unit)];

	if (host->job.options.unit != WF_UNIT_SAMPLES || !host->job.options.weighs_samples)
		return NULL;
	memcpy(earlier, profile->unit, sizeof(earlier));
	wf_profile_set_unit(profile, weighed ? weighed : wf_unit_name(WF_UNIT_SAMPLES));
	if (profile->branches.count && strcmp(earlier, profile->unit) != 0)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it is in %s, and the files before it are in %s; '--unit samples' "
			       "counts the samples of all",
			       profile->unit, earlier);
	if (weighed)
		wf_notes_add(&profile->remarks,
			     "samples weighed by their periods (--unit samples counts them)");
	return NULL;
}

static struct wf_error *end_view(struct wf_host *host)
{
	const struct wf_view *view = host->job.view;

	WF_TRY(wf_host_check_needs(host));
	WF_TRY(wf_host_check_matches(host));
	WF_TRY(settle_unit(host));
	if (view->end)
		WF_TRY(view->end(host, host->state));
	WF_TRY(wf_memory_check());
	wf_host_fill_profile(host);
	wf_host_add_notes(host);
	if (view->write_text)
		view->write_text(host, host->state, host->job.text);
	wf_notes_add_all(&host->job.profile->warnings, &host->warnings, host->job.label);
	return wf_memory_check();
}

#define AFTER_DAMAGE "what came before is used, though its last part may be wrong"

static struct wf_error *read_events(const struct wf_input *input, struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	if (!input->read_events)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it is a ready profile (%s), with no events; use 'wakeflame render'",
			       input->name);

	struct wf_error *error = input->read_events(source, options, trace, sink);
	struct wf_error *damage = wf_source_damage(source);

	if (damage)
		wf_trace_damaged(trace, damage, AFTER_DAMAGE);
	if (!error || error->code != WF_ERR_ENOUGH)
		return error;
	wf_error_free(error);
	return NULL;
}

struct wf_error *wf_load_profile(const struct wf_input *input, struct wf_source *source,
				 const struct wf_input_options *options, struct wf_profile *profile)
{
	if (!input->read_profile)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it is a trace (%s), not a ready profile; use a view, such as "
			       "'wakeflame oncpu'",
			       input->name);
	WF_TRY(input->read_profile(source, options, profile));

	struct wf_error *damage = wf_source_damage(source);

	if (damage)
		wf_notes_add(&profile->warnings, "%s; " AFTER_DAMAGE, damage->message);
	wf_error_free(damage);
	return NULL;
}

struct wf_error *wf_analyse(const struct wf_input *input, struct wf_source *source,
			    const struct wf_analysis *analysis, struct wf_trace *trace,
			    struct wf_summary *summary)
{
	WF_SCOPED(free_pass)
	struct pass pass = { .trace = trace,
			     .events = analysis->events,
			     .kallsyms_fit = !trace->kallsyms };
	const struct wf_job *jobs = analysis->jobs;
	struct wf_observer observer = observer_for(analysis, &pass);

	if (analysis->events || !analysis->job_count || !analysis->filter->to.given)
		pass.next_check = UINT64_MAX;
	pass.timeline = wf_timeline_new(trace, &observer);
	pass.symbolizer = wf_symbolizer_new(trace, &analysis->symbols);
	if (!pass.timeline || !pass.symbolizer || !wf_vec_reserve(&pass.hosts, analysis->job_count))
		return wf_memory_check();
	for (size_t i = 0; i < analysis->job_count; i++) {
		struct wf_host *host = &pass.hosts.items[i];

		*host = (struct wf_host){ .job = jobs[i],
					  .filter = analysis->filter,
					  .trace = trace,
					  .symbolizer = pass.symbolizer,
					  .summary = wf_timeline_summary(pass.timeline),
					  .state = wf_alloc(1, jobs[i].view->state_size + 1) };
		if (!host->state)
			return wf_memory_check();
		pass.hosts.count++;
		if (host->job.view->begin)
			host->job.view->begin(host, host->state);
	}

	WF_TRY(read_events(input, source, &analysis->input, trace,
			   &(struct wf_event_sink){ feed, &pass }));
	wf_timeline_finish(pass.timeline);
	wf_note_trace_traits(trace);
	WF_TRY(wf_memory_check());
	*summary = *wf_timeline_summary(pass.timeline);
	summary->target = NULL;
	wf_vec_for_each(host, &pass.hosts) {
		struct wf_error *error = end_view(host);

		if (error && !(host->job.optional &&
			       (error->code == WF_ERR_NO_DATA || error->code == WF_ERR_USAGE)))
			return error;
		wf_error_free(error);
	}
	return NULL;
}
