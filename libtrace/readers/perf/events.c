#include "events.h"
#include "libtrace/ftrace/tracepoints.h"

void perf_events_start(struct perf_events *events, struct wf_trace *trace, const char *wanted)
{
	events->collector.trace = trace;
	events->wanted = wanted;
	if (wanted)
		snprintf(events->sampled, sizeof(events->sampled), "%s", wanted);
}

void perf_events_free(struct perf_events *events)
{
	collector_free(&events->collector);
	perf_ids_free(&events->ids);
}

/* A CPU with two kinds of core has a counter for each: "cpu_core/cycles/", "cpu_atom/cycles/". */
static const char *without_counter(const char *event)
{
	const char *slash = strchr(event, '/');

	return slash && slash[1 + strcspn(slash + 1, "=,/:")] == '/' && slash[1] != '/' &&
			       (wf_starts_with(event, "cpu_") || wf_starts_with(event, "cpu/") ||
				wf_starts_with(event, "armv") || wf_starts_with(event, "apple_"))
		       ? slash + 1
		       : event;
}

static bool is_named(const char *event, const char *name)
{
	return wf_starts_with(event, name) && strchr(":/", event[strlen(name)]);
}

static bool is_chosen(struct perf_events *events, const char *name)
{
	if (!*events->sampled)
		snprintf(events->sampled, sizeof(events->sampled), "%s", without_counter(name));
	if (is_named(name, events->sampled) || is_named(without_counter(name), events->sampled))
		return true;
	wf_notes_add(&events->collector.trace->warnings,
		     "it also has samples of '%s', which are left out; only '%s' is shown, and "
		     "--event chooses",
		     name, events->sampled);
	return false;
}

unsigned int perf_use_of_counter(struct perf_events *events, const char *name)
{
	if (is_named(name, PERF_WAITS_EVENT))
		return is_named(events->sampled, PERF_WAITS_EVENT) ? PERF_USE_SAMPLES
								   : PERF_USE_WAITS;
	if (is_named(name, "context-switches") || is_named(name, "cs"))
		return PERF_USE_SWITCH_STACKS | is_chosen(events, name);
	return is_chosen(events, name) ? PERF_USE_SAMPLES : 0;
}

unsigned int perf_use_of_tracepoint(struct perf_events *events, const char *name, bool is_tick)
{
	if (events->wanted)
		return wf_is_same_tracepoint(name, events->wanted) ? PERF_USE_SAMPLES : 0;
	return is_tick && is_chosen(events, name) ? PERF_USE_SAMPLES : 0;
}

static struct wf_error *add(struct perf_events *events, struct wf_event *event)
{
	if (event->time < PERF_FIRST_MADE_UP_TIME) {
		events->last_real_time = WF_MAX(events->last_real_time, event->time);
		events->has_real_time = true;
	}
	return collector_event(&events->collector, event);
}

static void note_period(struct perf_events *events, uint64_t period)
{
	if (!events->first_period)
		events->first_period = period;
	events->has_periods |= period && period != events->first_period;
}

struct wf_error *perf_add_sample(struct perf_events *events, const struct wf_event *record,
				 uint64_t period, unsigned int uses)
{
	struct wf_event event = wf_sample_of(record);

	event.flags = record->flags & PERF_OWN_TID;
	event.value = period;
	if (uses & PERF_USE_SAMPLES) {
		event.flags |= record->type == WF_EVENT_SAMPLE && !events->wanted
				       ? record->flags & WF_FLAG_TICK
				       : 0;
		note_period(events, period);
		WF_TRY(add(events, &event));
	}
	if (uses & PERF_USE_WAITS) {
		event.type = WF_EVENT_SUMMED_WAIT;
		event.cpu = WF_NO_CPU;
		WF_TRY(add(events, &event));
	}
	if (!(uses & PERF_USE_SWITCH_STACKS))
		return NULL;
	event.type = WF_EVENT_OTHER;
	event.detail = PERF_STACK_OF_SWITCH;
	return perf_add_side_band(events, &event);
}

struct wf_error *perf_add_tracepoint(struct perf_events *events, struct wf_event *record,
				     uint64_t period, unsigned int uses)
{
	WF_TRY(perf_add_sample(events, record, period, uses));
	if (record->type == WF_EVENT_SAMPLE)
		return NULL;
	events->has_tracepoint[record->type] = true;
	events->enters_idle |= record->type == WF_EVENT_SWITCH && !record->other;
	events->leaves_idle |= record->type == WF_EVENT_SWITCH && !record->tid;
	return add(events, record);
}

struct wf_error *perf_add_side_band(struct perf_events *events, struct wf_event *record)
{
	if (record->type == WF_EVENT_OTHER && record->detail != PERF_STACK_OF_SWITCH) {
		struct known_thread *thread =
			record->other == PERF_NO_OTHER
				? collector_describe(&events->collector, record->tid, "", 0, 0)
				: NULL;

		if (thread)
			thread->is_target = events->follows_threads = true;
		events->has_switch_records = true;
		events->switches_lack_cpus |= record->cpu == WF_NO_CPU;
	}
	record->flags |= PERF_OWN_TID | PERF_SIDE_BAND;
	return add(events, record);
}

static void name_samples(struct perf_events *events)
{
	struct wf_trace *trace = events->collector.trace;
	char *name = events->sampled + (without_counter(events->sampled) - events->sampled);
	char *colon = strchr(name, ':');

	/* A tracepoint has its system before the colon, and a counter has modifiers after it. */
	name += colon && strchr(colon, '_') && !strchr(name, '/') ? colon + 1 - name : 0;
	name[strcspn(name, ":/")] = '\0';
	if (events->wanted || events->collector.has_samples)
		wf_trace_set_fact(trace, "sampled_event", events->wanted ?: name);
	if (events->has_periods)
		wf_trace_set_fact(
			trace, "sample_unit",
			wf_ends_with(name, "-clock") || wf_ends_with(name, "time") ? "ns" : name);
}

static void warn_of_switches(const struct perf_events *events)
{
	struct wf_notes *warnings = &events->collector.trace->warnings;

	if (events->has_switch_records && !events->has_tracepoint[WF_EVENT_SWITCH])
		wf_notes_add(warnings, "perf's switch records do not say in which state a thread "
				       "sleeps, so all sleeps count as S");
	if (events->switches_lack_cpus)
		wf_notes_add(
			warnings,
			"its switches do not say on which CPU, so each thread is shown on one of "
			"its own; record with --sample-cpu");
	if (events->enters_idle && !events->leaves_idle && !events->has_switch_records)
		wf_notes_add(warnings, "perf seems to have seen threads leave a CPU, but not come "
				       "back; record with -a or with --switch-events");
}

struct wf_error *perf_events_send(struct perf_events *events, const struct wf_event_sink *sink)
{
	name_samples(events);
	warn_of_switches(events);
	if (events->follows_threads)
		wf_trace_set_number(events->collector.trace, "target_only", 1);
	return perf_settle_and_send(events, sink);
}
