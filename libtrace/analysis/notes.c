#include <wakeflame/kernel.h>
#include <wakeflame/text.h>

#include "notes.h"

#define COPY_MORE "; recording with --stack-copy 32K takes each whole, at more cost"
#define LEAST_PERCENT 0.01
#define RECORD_IT "record with 'wakeflame record', or with trace-cmd and "

static struct wf_error *check_summed_waits(const struct wf_filter *filter)
{
	if (!filter->from.given && !filter->to.given && !filter->min_wait.given &&
	    !filter->max_wait.given && !filter->cpus.count && !(filter->states && *filter->states))
		return NULL;
	return wf_fail(WF_ERR_UNSUPPORTED,
		       "it has only the sums of 'perf record --off-cpu', so its waits cannot be "
		       "chosen by time, length, state or CPU");
}

struct wf_error *wf_check_needs(const struct wf_scope *scope)
{
	const struct wf_summary *summary = scope->summary;
	const struct wf_view *view = scope->view;
	bool shares_time = view->unit == WF_UNIT_SAMPLES && scope->options->unit != view->unit;

	if (view->takes_summed_waits && summary->has_summed_waits)
		return check_summed_waits(scope->filter);
	if (((view->needs & WF_NEEDS_SWITCHES) || shares_time) && !summary->has_scheduler)
		return wf_fail(WF_ERR_NO_DATA,
			       "it has no scheduler events, which %s needs%s; " RECORD_IT
			       "'-e sched_switch -R stacktrace -e sched_waking -R stacktrace'",
			       view->name, shares_time ? " for a unit of time" : "");
	/* Where ticks were asked for, a target that never ran long enough simply has none. */
	if ((view->needs & WF_NEEDS_SAMPLES) && !shares_time && !summary->samples &&
	    !wf_trace_fact(scope->trace, "tick"))
		return wf_fail(WF_ERR_NO_DATA,
			       "it has no samples, which %s needs; " RECORD_IT
			       "'-e hrtimer_expire_entry -R stacktrace'. --event NAME draws the "
			       "stacks of a tracepoint%s",
			       view->name,
			       summary->switches ? ". '--unit us' shows each thread's running time"
						 : "");
	if ((view->needs & WF_NEEDS_HANDLERS) && !summary->handlers && !summary->steal_ns)
		return wf_fail(WF_ERR_NO_DATA,
			       "it has no interrupt handlers, which %s needs; " RECORD_IT
			       "'-e irq'",
			       view->name);
	return NULL;
}

void wf_describe_scope(const struct wf_scope *scope, const struct wf_job *job, bool stopped_early)
{
	const struct wf_summary *summary = scope->summary;
	const char *kernel = wf_trace_fact(scope->trace, "kernel");
	WF_SCOPED(wf_drop_memory)
	char *command = wf_trace_command(scope->trace, scope->options->shows_arguments);
	struct wf_notes *remarks = &job->profile->remarks;
	bool has_threads = scope->view->span || scope->view->sample;

	wf_notes_add_filters(remarks, scope->filter);
	if (scope->left_out_idle_waits)
		wf_notes_add(remarks, "idle kernel threads left out (--state all shows them)");
	if (scope->view->sample && wf_trace_fact(scope->trace, "sampled_event"))
		wf_notes_add(remarks, "samples of %s",
			     wf_trace_fact(scope->trace, "sampled_event"));

	struct wf_window window = wf_scope_window(scope);
	uint64_t from = WF_MAX(window.from, summary->start), to = WF_MIN(window.to, summary->end);
	uint64_t epoch = wf_trace_number(scope->trace, "epoch_ns");

	if (job->column == WF_VALUE)
		wf_provenance_add(&job->profile->provenance, epoch ? epoch + from : 0,
				  to - WF_MIN(from, to), wf_trace_fact(scope->trace, "host"));
	if (job->label)
		return;

	bool has_window = scope->filter->from.given || scope->filter->to.given;

	wf_notes_add(remarks, "%s%s%s%s%s%s",
		     has_window ? wf_duration_text(to - WF_MIN(from, to)).text : "",
		     has_window ? " of " : "", wf_duration_text(summary->end - summary->start).text,
		     stopped_early ? " read" : "", kernel ? " on Linux " : "",
		     kernel ? kernel : "");
	if (wf_trace_fact(scope->trace, "joined"))
		wf_notes_add(remarks, "joined to its host %s",
			     wf_trace_fact(scope->trace, "joined"));
	if (has_threads && summary->target &&
	    (!scope->filter->all_threads || summary->target_only)) {
		if (command)
			wf_notes_add(remarks, "target: %.60s%s", command,
				     strlen(command) > 60 ? "..." : "");
		else
			wf_notes_add(remarks, "target: process %d", summary->target->pid);
	}
	if (has_window)
		wf_notes_add(remarks, "from %s to %s", wf_duration_text(from - summary->start).text,
			     wf_duration_text(to - summary->start).text);
}

void wf_warn_of_missing_data(const struct wf_scope *scope, const struct wf_coverage *coverage,
			     struct wf_notes *warnings)
{
	const struct wf_summary *summary = scope->summary;
	unsigned int needs = scope->view->needs;
	double inferred = wf_percent(coverage->inferred_ns, coverage->waited_ns);
	bool by_default = wf_trace_number(scope->trace, "budget_is_default");
	const char *budget = by_default ? "the recorder's budget" : "--budget";

	if (coverage->unknown_ns && (summary->gaps || summary->missing_switches))
		wf_notes_add(warnings, "%s of the threads' time is unknown and given to no stack",
			     wf_duration_text(coverage->unknown_ns).text);
	if (coverage->estimated_ns)
		wf_notes_add(
			warnings,
			"%s skipped the stacks of %.3g%% of the waiting shown (%s), so those are "
			"estimated from samples; the times and the wakers are exact%s",
			budget, wf_percent(coverage->estimated_ns, coverage->waited_ns),
			wf_duration_text(coverage->estimated_ns).text,
			by_default ? ", and 'record --budget 0' takes every stack" : "");
	else if (summary->estimated_ns && (needs & WF_NEEDS_WAKINGS))
		wf_notes_add(
			warnings,
			"%s skipped stacks of other threads, so further along a chain some may be "
			"estimated",
			budget);
	if (coverage->short_ns)
		wf_notes_add(
			warnings,
			"%.3g%% of the waiting shown (%s) has no stacks, since 'record --min-wait' "
			"kept only those of waits from %s on; the times and the wakers are exact",
			wf_percent(coverage->short_ns, coverage->waited_ns),
			wf_duration_text(coverage->short_ns).text,
			wf_duration_text(wf_trace_number(scope->trace, "min_wait_ns")).text);
	if (coverage->inferred_ns)
		wf_notes_add(warnings,
			     "for %s%.3g%% of the waiting shown, the outer user frames are "
			     "estimated from "
			     "like stacks" COPY_MORE,
			     inferred < LEAST_PERCENT ? "under " : "",
			     WF_MAX(inferred, LEAST_PERCENT));
	else if (summary->inferred_callers && (needs & WF_NEEDS_WAKINGS))
		wf_notes_add(warnings,
			     "further along a chain, some outer user frames may be estimated "
			     "from like stacks" COPY_MORE);
	if (coverage->estimated_steal_ns || coverage->may_show_estimated_steal)
		wf_notes_add(
			warnings,
			"[steal] is an estimate, from /proc/stat and from ticks that came late%s",
			summary->target_only ? "; without --only, a kprobe can measure it" : "");
	if (summary->target_only && (scope->filter->all_threads || (needs & WF_NEEDS_HANDLERS)))
		wf_notes_add(warnings, "this was recorded with --only, or by perf for one command, "
				       "so it holds just the target "
				       "and the interrupts that landed on it");
	if ((needs & WF_NEEDS_SWITCHES) && summary->switches && !summary->switch_stacks &&
	    !coverage->short_ns)
		wf_notes_add(warnings,
			     "the switches have no stacks, so a wait for work may pass for a "
			     "hold-up; " RECORD_IT "'-e sched_switch -R stacktrace'");
	if ((needs & WF_NEEDS_WAKINGS) && summary->wakers_unsure)
		wf_notes_add(warnings,
			     "some wakings have neither flags nor a stack, so a waker may be just "
			     "the thread that an interrupt landed on; record with stacks, or use "
			     "the trace.dat that a text came from");
	if ((needs & WF_NEEDS_WAKINGS) && !summary->wakings &&
	    !wf_trace_number(scope->trace, "sched"))
		wf_notes_add(warnings, "%s; " RECORD_IT "'-e sched_waking -R stacktrace'",
			     summary->wakeups ? "the trace has only sched_wakeup, which does not "
						"always show the waker"
					      : "the trace has no wakings, so no wait has a waker");
}

void wf_note_trace_traits(struct wf_trace *trace)
{
	if (wf_trace_fact(trace, "hypervisor"))
		return;
	wf_vec_for_each(location, &trace->locations) {
		if (location->roles & WF_ROLE_XEN_UPCALL) {
			wf_trace_set_fact(trace, "hypervisor", "xen");
			return;
		}
	}
}
