#include "host.h"
#include "lines.h"
#include "notes.h"

/* A report reads the clock, which costs as much as a short wait does. */
#define PROGRESS_STRIDE 64

struct wf_host {
	struct wf_job job;
	struct wf_paths *paths;
	struct wf_store *store;
	struct wf_thread_pools *pools;
	struct wf_pair *pair;
	struct wf_scope scope;
	struct wf_coverage coverage;
	struct wf_results results;
	struct wf_notes warnings;
	struct wf_progress_sink progress;
	bool follows_chains;
	void *state; /* the view's own */
};

struct wf_host *wf_host_new(const struct wf_job *job, const struct wf_common *common)
{
	struct wf_host *host = wf_alloc(1, sizeof(*host));

	if (!host || !(host->state = wf_alloc(1, job->view->state_size + 1))) {
		free(host);
		return NULL;
	}
	host->job = *job;
	host->paths = common->paths;
	host->store = common->store;
	host->pools = common->pools;
	host->pair = common->pair;
	host->pools->is_wanted |= job->options.grouping == WF_BY_POOL;
	host->paths->has_labels |= job->options.shows_resources ||
				   common->filter->frames.focus.text ||
				   common->filter->frames.ignore.text;
	host->progress = common->progress;
	host->scope = (struct wf_scope){ common->filter, common->paths->trace, common->summary,
					 .view = job->view, &host->job.options };
	host->results =
		(struct wf_results){ &host->job, &host->scope, .paths = host->paths, host->pools };
	if (job->view->begin)
		job->view->begin(host, host->state);
	return host;
}

void wf_host_free(struct wf_host *host)
{
	if (host->job.view->destroy)
		host->job.view->destroy(host->state);
	free(host->state);
	wf_scope_free(&host->scope);
	wf_vec_free(&host->coverage.user_stacks);
	wf_results_free(&host->results);
	wf_notes_free(&host->warnings);
	free(host);
}

void wf_host_take_span(struct wf_host *host, const struct wf_span *span)
{
	struct wf_slice slice;

	if (!host->job.view->span)
		return;
	if (span->kind == WF_UNKNOWN && wf_host_shows_span(host, span, &slice))
		host->coverage.unknown_ns += slice.weight;
	/* A thread that exists is a match, even if the view has no use for its spans. */
	if (!host->scope.showed_thread)
		wf_scope_shows_thread(&host->scope, span->thread, span->name, span->target);
	host->job.view->span(host, host->state, span);
}

void wf_host_take_sample(struct wf_host *host, const struct wf_sample *sample)
{
	if (host->job.view->sample)
		host->job.view->sample(host, host->state, sample);
}

void wf_host_take_handler(struct wf_host *host, const struct wf_handler *handler)
{
	if (host->job.view->handler)
		host->job.view->handler(host, host->state, handler);
}

void wf_host_take_event(struct wf_host *host, const struct wf_event *event)
{
	if (host->job.view->event)
		host->job.view->event(host, host->state, event);
}

void wf_host_take_marker(struct wf_host *host, const struct wf_event *marker)
{
	wf_scope_note_marker(&host->scope, marker);
}

bool wf_host_has_enough(struct wf_host *host, const struct wf_timeline *timeline)
{
	return wf_scope_has_enough(&host->scope, timeline);
}

/* Samples that are weighed by their periods add up to cycles, or whatever else was sampled. */
static struct wf_error *settle_unit(struct wf_host *host)
{
	struct wf_profile *profile = host->job.profile;
	const char *weighed = wf_trace_fact(host->paths->trace, "sample_unit");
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

static void report_progress(const struct wf_host *host, const char *view, uint64_t done,
			    uint64_t total)
{
	if (host->progress.report)
		host->progress.report(host->progress.context, view, done, total);
}

void wf_host_progress(struct wf_host *host, uint64_t done, uint64_t total)
{
	if (total && done % PROGRESS_STRIDE == 0)
		report_progress(host, host->job.view->name, done, total);
}

struct wf_error *wf_host_finish(struct wf_host *host, bool stopped_early)
{
	const struct wf_view *view = host->job.view;

	WF_TRY(wf_check_needs(&host->scope));
	WF_TRY(wf_scope_check_matches(&host->scope));
	WF_TRY(settle_unit(host));
	report_progress(host, view->name, 0, 0);
	if (view->end)
		WF_TRY(view->end(host, host->state));
	WF_TRY(wf_memory_check());
	wf_lines_fill_profile(&host->results);
	wf_results_finish_series(&host->results);
	wf_describe_scope(&host->scope, &host->job, stopped_early);
	wf_notes_add_all(&host->warnings, &host->paths->trace->warnings, NULL);
	host->coverage.may_show_estimated_steal =
		host->follows_chains && host->store->has_estimated_steal;
	wf_warn_of_missing_data(&host->scope, &host->coverage, &host->warnings);
	if (!view->write_text) {
		wf_coverage_warn_of_short_stacks(&host->coverage, host->paths->trace,
						 &host->warnings);
	} else if (host->job.text) {
		report_progress(host, NULL, 0, 0);
		view->write_text(host, host->state, host->job.text);
	}
	wf_notes_add_all(&host->job.profile->warnings, &host->warnings, host->job.label);
	return wf_memory_check();
}

struct wf_store *wf_host_store(struct wf_host *host, unsigned int parts)
{
	wf_store_keep(host->store, parts);
	host->follows_chains |= parts & WF_STORE_HISTORIES;
	return host->store;
}

const struct wf_thread_pools *wf_host_thread_pools(struct wf_host *host)
{
	host->pools->is_wanted = true;
	return host->pools;
}

wf_name wf_host_pool(const struct wf_host *host, wf_name name)
{
	return wf_results_pool(&host->results, name);
}

struct wf_pair *wf_host_pair(const struct wf_host *host)
{
	return host->pair;
}

const struct wf_job *wf_host_job(const struct wf_host *host)
{
	return &host->job;
}

struct wf_trace *wf_host_trace(struct wf_host *host)
{
	return host->paths->trace;
}

const struct wf_summary *wf_host_summary(const struct wf_host *host)
{
	return host->scope.summary;
}

const struct wf_view_options *wf_host_options(const struct wf_host *host)
{
	return &host->job.options;
}

struct wf_notes *wf_host_warnings(struct wf_host *host)
{
	return &host->warnings;
}

void wf_host_write_notes(struct wf_host *host, FILE *out)
{
	wf_notes_write(&host->job.profile->remarks, "", out);
	wf_notes_write(&host->warnings, "Warning: ", out);
}

char *wf_host_filters(const struct wf_host *host)
{
	return wf_filter_text(host->scope.filter);
}

bool wf_host_picks_threads(const struct wf_host *host)
{
	return wf_scope_picks_threads(&host->scope);
}

enum wf_showing wf_host_judge_span(struct wf_host *host, const struct wf_span *span,
				   struct wf_slice *slice)
{
	enum wf_showing showing = wf_scope_judge_span(&host->scope, span, slice);

	if (showing == WF_SHOWN && span->wait)
		wf_coverage_add_wait(&host->coverage, span->wait, slice->weight);
	if (showing == WF_SHOWN && span->steal == WF_STEAL_ESTIMATED)
		host->coverage.estimated_steal_ns += slice->weight;
	return showing;
}

bool wf_host_shows_span(struct wf_host *host, const struct wf_span *span, struct wf_slice *slice)
{
	return wf_host_judge_span(host, span, slice) == WF_SHOWN;
}

bool wf_host_shows_sample(struct wf_host *host, const struct wf_sample *sample,
			  struct wf_slice *slice)
{
	if (!wf_scope_shows_sample(&host->scope, sample, slice))
		return false;
	wf_coverage_add_stack(&host->coverage, sample->user_stack, true, slice->weight);
	return true;
}

bool wf_host_shows_handler(struct wf_host *host, const struct wf_handler *handler,
			   struct wf_slice *slice)
{
	return wf_scope_shows_handler(&host->scope, handler, slice);
}

bool wf_host_shows_time(struct wf_host *host, int32_t cpu, uint64_t start, uint64_t end,
			uint64_t weight, struct wf_slice *slice)
{
	return wf_scope_shows_time(&host->scope, cpu, start, end, weight, slice);
}

bool wf_host_has_patterns(const struct wf_host *host)
{
	return wf_lines_have_patterns(&host->results);
}

unsigned int wf_host_slice_matches(struct wf_host *host, const struct wf_slice *slice)
{
	return wf_lines_slice_matches(&host->results, slice);
}

unsigned int wf_host_path_matches(struct wf_host *host, wf_path path)
{
	return wf_lines_path_matches(&host->results, path);
}

bool wf_host_keeps_matches(struct wf_host *host, unsigned int matches)
{
	return wf_profile_keeps_matches(host->job.profile, matches);
}

bool wf_host_keeps_line(struct wf_host *host, const struct wf_slice *slice)
{
	return wf_host_keeps_matches(host, wf_host_slice_matches(host, slice));
}

uint32_t wf_host_group(struct wf_host *host, const struct wf_slice *slice)
{
	return wf_results_group(&host->results, slice);
}

int32_t wf_host_cpu_group(const struct wf_host *host, int32_t cpu)
{
	return wf_results_cpu_group(&host->results, cpu);
}

uint64_t wf_host_cut(struct wf_host *host, struct wf_slice *rest, struct wf_slice *part)
{
	return wf_results_cut(&host->results, rest, part);
}

void wf_host_emit(struct wf_host *host, const struct wf_slice *slice)
{
	wf_results_add(&host->results, slice, 0);
}

void wf_host_emit_share(struct wf_host *host, const struct wf_slice *slice, uint32_t share)
{
	wf_results_add(&host->results, slice, share);
}

uint32_t wf_host_joint(struct wf_host *host, uint32_t before, wf_path frames)
{
	return wf_results_joint(&host->results, before, frames);
}

void wf_host_emit_joint(struct wf_host *host, struct wf_slice slice, uint32_t joint)
{
	slice.path = WF_JOINTED | joint;
	if (joint)
		wf_results_add(&host->results, &slice, 0);
}

size_t wf_host_count_lines(const struct wf_host *host)
{
	return host->results.totals.count;
}

uint64_t wf_host_weigh_lines(struct wf_host *host)
{
	return wf_lines_weight(&host->results);
}

wf_path wf_path_frame(struct wf_host *host, wf_path path, wf_name name, enum wf_frame_kind kind,
		      enum wf_activity activity)
{
	return wf_paths_frame(host->paths, path, name, kind, activity);
}

wf_path wf_path_note(struct wf_host *host, wf_path path, const char *text,
		     enum wf_activity activity)
{
	return wf_paths_note(host->paths, path, text, activity);
}

wf_path wf_path_join(struct wf_host *host, wf_path path, wf_path tail)
{
	return wf_paths_join(host->paths, path, tail);
}

wf_path wf_path_stacks(struct wf_host *host, wf_path path, wf_stack user_stack, wf_stack stack,
		       wf_stack beyond, enum wf_activity activity)
{
	return wf_paths_stacks(host->paths, path, user_stack, stack, beyond, activity);
}

wf_path wf_path_wait(struct wf_host *host, wf_path path, const struct wf_wait *wait)
{
	return wf_paths_wait(host->paths, path, wait);
}

wf_path wf_path_resources(struct wf_host *host, wf_path path, const struct wf_wait *wait)
{
	return wf_paths_resources(host->paths, path, wait);
}

wf_path wf_path_span(struct wf_host *host, wf_path path, const struct wf_span *span)
{
	if (span->wait)
		path = wf_paths_wait(host->paths, path, span->wait);
	if (span->steal)
		return wf_path_steal(host, path, span);
	return span->throttle ? wf_paths_throttle(host->paths, path, span->throttle) : path;
}

wf_path wf_path_steal(struct wf_host *host, wf_path path, const struct wf_span *span)
{
	return wf_paths_steal(host->paths, path, span->in_host);
}

wf_path wf_path_hop(struct wf_host *host, wf_path path, const struct wf_waker *waker)
{
	return wf_paths_hop(host->paths, path, waker);
}

wf_path wf_path_sample(struct wf_host *host, wf_path path, const struct wf_sample *sample)
{
	return wf_paths_sample(host->paths, path, sample);
}
