/* Connects an input to the timeline, and the timeline to the views. */
#include <wakeflame/kernel.h>

#include "analysis.h"
#include "chosen_event.h"
#include "host.h"
#include "libtrace/debuginfo/debuginfo.h"
#include "libtrace/machines/lookahead.h"
#include "libtrace/symbols/kallsyms.h"
#include "notes.h"

#define CHECK_INTERVAL (100 * WF_MS)

struct pass {
	struct wf_trace *trace;
	struct wf_timeline *timeline;
	struct wf_paths paths;
	struct wf_store store;
	struct wf_thread_pools pools;
	struct wf_steal steal;
	struct wf_lookahead lookahead;
	struct wf_pair *pair;
	bool kallsyms_fit, stopped_early, cuts_steal;
	uint64_t next_check; /* of whether to stop reading */
	const struct wf_event_sink *events;
	WF_VEC(struct wf_host *) hosts;
};

/* With --only, a thread outside the target has no spans, and shows only as a waker. */
static void note_names(struct wf_thread_pools *pools, const struct wf_span *span)
{
	wf_thread_pools_note(pools, span->thread, span->name);
	if (span->kind == WF_BLOCKED && span->wait->waker.thread)
		wf_thread_pools_note(pools, span->wait->waker.thread, span->wait->waker.name);
}

static void give_span(struct pass *pass, const struct wf_span *span, bool to_views_of_steal)
{
	wf_vec_for_each(host, &pass->hosts)
		if (wf_host_job(*host)->view->shows_steal == to_views_of_steal)
			wf_host_take_span(*host, span);
}

/* Every view that uses the store shows steal. */
static void on_part(void *context, const struct wf_span *part)
{
	struct pass *pass = context;

	if (pass->store.parts)
		wf_store_add_span(&pass->store, part);
	give_span(pass, part, true);
}

static void on_span(void *context, const struct wf_span *span)
{
	struct pass *pass = context;

	if (pass->pools.is_wanted)
		note_names(&pass->pools, span);
	if (pass->steal.has_started)
		wf_steal_cut(&pass->steal, span, on_part, pass);
	else if (pass->cuts_steal)
		on_part(pass, span);
	give_span(pass, span, false);
}

static void on_summed_wait(void *context, const struct wf_span *span)
{
	struct pass *pass = context;

	if (pass->pools.is_wanted)
		note_names(&pass->pools, span);
	wf_vec_for_each(host, &pass->hosts)
		if (wf_host_job(*host)->view->takes_summed_waits && !wf_host_job(*host)->series)
			wf_host_take_span(*host, span);
}

static void on_sample(void *context, const struct wf_sample *sample)
{
	struct pass *pass = context;

	wf_store_add_sample(&pass->store, sample);
	if (pass->pools.is_wanted)
		wf_thread_pools_note(&pass->pools, sample->thread, sample->name);
	wf_vec_for_each(host, &pass->hosts)
		wf_host_take_sample(*host, sample);
}

static void on_service_part(void *context, const struct wf_service *service)
{
	wf_store_add_service(&((struct pass *)context)->store, service);
}

static void on_service(void *context, const struct wf_service *service)
{
	struct pass *pass = context;

	if (pass->pair)
		wf_pair_cut_service(pass->pair, service, on_service_part, pass);
	else
		on_service_part(pass, service);
}

static void on_handler(void *context, const struct wf_handler *handler)
{
	wf_vec_for_each(host, &((struct pass *)context)->hosts)
		wf_host_take_handler(*host, handler);
}

static void on_event(void *context, const struct wf_event *event)
{
	wf_vec_for_each(host, &((struct pass *)context)->hosts)
		wf_host_take_event(*host, event);
}

/* The timeline skips the work for what no view wants. */
static struct wf_observer observer_for(const struct wf_analysis *analysis, struct pass *pass)
{
	struct wf_observer observer = { .context = pass,
					.demangle = wf_demangle,
					.summed_wait = on_summed_wait };

	for (size_t i = 0; i < analysis->job_count; i++) {
		const struct wf_view *view = analysis->jobs[i].view;

		observer.span = view->span ? on_span : observer.span;
		observer.service = view->span ? on_service : observer.service;
		/* A view of spans may ask the store for samples. */
		observer.sample = view->sample || view->span ? on_sample : observer.sample;
		observer.handler = view->handler ? on_handler : observer.handler;
		observer.event = view->event ? on_event : observer.event;
		pass->cuts_steal |= view->shows_steal;
	}
	return observer;
}

/* The kernel moves at each boot, so another boot's symbols would name every frame wrongly. */
static struct wf_error *check_kallsyms(struct pass *pass, wf_stack switch_stack)
{
	wf_stack code = wf_stack_dissect(pass->trace, switch_stack).code;

	pass->kallsyms_fit = true;
	if (code &&
	    strstr(wf_trace_text(pass->trace, wf_stack_top(pass->trace, code)->key.function),
		   "schedule"))
		return NULL;
	return wf_fail(WF_ERR_UNSUPPORTED, WF_OTHER_BOOT_ERROR);
}

static struct wf_error *stop_if_enough(struct pass *pass, uint64_t time)
{
	pass->next_check = time + CHECK_INTERVAL;
	wf_vec_for_each(host, &pass->hosts)
		if (!wf_host_has_enough(*host, pass->timeline))
			return NULL;
	pass->stopped_early = true;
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
			wf_host_take_marker(*host, event);
	return pass->events ? pass->events->event(pass->events->context, event) : NULL;
}

static void free_pass(struct pass *pass)
{
	wf_vec_for_each(host, &pass->hosts)
		wf_host_free(*host);
	wf_vec_free(&pass->hosts);
	wf_lookahead_free(&pass->lookahead);
	wf_steal_free(&pass->steal);
	wf_store_free(&pass->store);
	wf_thread_pools_free(&pass->pools);
	wf_timeline_free(pass->timeline);
	wf_symbolizer_free(pass->paths.symbolizer);
	wf_paths_free(&pass->paths);
}

#define AFTER_DAMAGE "what came before is used, though its last part may be wrong"

struct wf_error *wf_read_events(const struct wf_input *input, struct wf_source *source,
				const struct wf_input_options *options, struct wf_trace *trace,
				const struct wf_event_sink *sink)
{
	if (!input->read_events)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it is a ready profile (%s), with no events; use 'wakeflame render'",
			       input->name);

	struct wf_chosen_event chosen = { .name = options->event, .trace = trace, .sink = *sink };
	struct wf_event_sink choosing = { wf_chosen_event_take, &chosen };
	struct wf_error *error =
		input->read_events(source, options, trace, chosen.name ? &choosing : sink);
	struct wf_error *damage = wf_source_damage(source);

	if (damage)
		wf_trace_damaged(trace, damage, AFTER_DAMAGE);
	if (!error && chosen.name)
		return wf_chosen_event_check(&chosen);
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

static void use_pair(struct pass *pass)
{
	pass->pair->trace = pass->trace;
	pass->steal.thieves = (struct wf_thief_finder){ wf_pair_divide_stolen, pass->pair };
	wf_pair_describe(pass->pair, pass->trace);
}

static struct wf_error *read_all(struct pass *pass, const struct wf_input *input,
				 struct wf_source *source, struct wf_input_options options)
{
	struct wf_event_sink sink = { feed, pass };

	options.symbolizer = pass->paths.symbolizer;
	pass->lookahead = (struct wf_lookahead){ &pass->steal, .sink = sink };
	if (pass->cuts_steal)
		sink = (struct wf_event_sink){ wf_lookahead_take, &pass->lookahead };
	WF_TRY(wf_read_events(input, source, &options, pass->trace, &sink));
	pass->next_check = UINT64_MAX;
	return pass->stopped_early ? NULL : wf_lookahead_finish(&pass->lookahead);
}

/* A thread may match in one view and not in another, which has only those that it met. */
static struct wf_error *finish_views(struct pass *pass)
{
	struct wf_error *mismatch = NULL;
	bool any_matched = false;

	wf_vec_for_each(host, &pass->hosts) {
		struct wf_error *error = wf_host_finish(*host, pass->stopped_early);
		bool is_optional = wf_host_job(*host)->optional;

		if (!error)
			any_matched = true;
		else if (is_optional && error->code == WF_ERR_NO_MATCH)
			mismatch = wf_error_first(mismatch, error);
		else if (is_optional &&
			 (error->code == WF_ERR_NO_DATA || error->code == WF_ERR_USAGE))
			wf_error_free(error);
		else
			return wf_error_first(error, mismatch);
	}
	if (!any_matched)
		return mismatch;
	wf_error_free(mismatch);
	return NULL;
}

struct wf_error *wf_analyse(const struct wf_input *input, struct wf_source *source,
			    const struct wf_analysis *analysis, struct wf_trace *trace,
			    struct wf_summary *summary)
{
	WF_SCOPED(free_pass)
	struct pass pass = { .trace = trace,
			     .paths.trace = trace,
			     .store.paths = &pass.paths,
			     .pools.trace = trace,
			     .steal.trace = trace,
			     .pair = analysis->pair,
			     .events = analysis->events,
			     .kallsyms_fit = !trace->kallsyms };
	const struct wf_job *jobs = analysis->jobs;
	struct wf_observer observer = observer_for(analysis, &pass);

	if (analysis->events || !analysis->job_count || !analysis->filter->to.given)
		pass.next_check = UINT64_MAX;
	pass.timeline = wf_timeline_new(trace, &observer);
	pass.paths.symbolizer = wf_symbolizer_new(trace, &analysis->symbols);
	if (!pass.timeline || !pass.paths.symbolizer ||
	    !wf_vec_reserve(&pass.hosts, analysis->job_count))
		return wf_memory_check();

	struct wf_common common = { analysis->filter, wf_timeline_summary(pass.timeline),
				    &pass.paths,      &pass.store,
				    &pass.pools,      analysis->progress,
				    pass.pair };

	for (; pass.hosts.count < analysis->job_count; pass.hosts.count++)
		if (!(pass.hosts.items[pass.hosts.count] =
			      wf_host_new(&jobs[pass.hosts.count], &common)))
			return wf_memory_check();

	if (pass.pair)
		use_pair(&pass);
	WF_TRY(read_all(&pass, input, source, analysis->input));
	wf_timeline_finish(pass.timeline);
	if (pass.pools.is_wanted)
		wf_thread_pools_finish(&pass.pools, &analysis->filter->frames);
	wf_note_trace_traits(trace);
	WF_TRY(wf_memory_check());
	*summary = *wf_timeline_summary(pass.timeline);
	summary->target = NULL;
	return finish_views(&pass);
}
