/* Fills in what Perfetto's events leave out: their threads, their states, and whole names. */
#include <wakeflame/timeline.h>

#include "libtrace/ftrace/task_state.h"
#include "perfetto.h"

#define STATES_BEFORE_4_14 "SDTtXZxKWPN"

struct settling {
	struct perfetto *file;
	const struct wf_event_sink *sink;
	struct wf_task_states states;
	uint64_t start; /* from here on, every CPU's events were kept */
};

/* The kernel keeps only a part of a long name. Android gives it the end, and others the start. */
static wf_name whole_name(const struct perfetto *file, int32_t tid, wf_name name)
{
	const struct process_name *process = name ? wf_table_get(&file->processes, &tid) : NULL;

	if (!process)
		return name;

	const char *cut = wf_trace_text(file->trace, name);
	const char *whole = wf_trace_text(file->trace, process->name);

	return strlen(cut) == WF_LONGEST_THREAD_NAME &&
			       (wf_starts_with(whole, cut) || wf_ends_with(whole, cut))
		       ? process->name
		       : name;
}

static void settle_switch(struct settling *settling, struct perfetto_cpu *cpu,
			  struct wf_event *event)
{
	const char *name = wf_trace_text(settling->file->trace, event->name);

	event->detail = (uint8_t)wf_task_state(&settling->states, event->value, event->tid, name);
	event->value = 0;
	cpu->running = event->other;
	/* Whoever it was has a name from its next switch on, and this one has done its part. */
	if (event->tid == unknown_tid_on(event->cpu))
		event->detail = 'X';
}

static struct wf_error *settle(void *context, const struct wf_event *collected)
{
	struct settling *settling = context;
	struct perfetto *file = settling->file;
	struct wf_event event = *collected;
	struct perfetto_cpu *cpu = event.cpu == WF_NO_CPU ? NULL : &file->cpus.items[event.cpu];

	if (cpu && event.type == WF_EVENT_GAP_START)
		cpu->running = TID_OF_CPU;
	if (cpu && wf_event_is_record(&event)) {
		cpu->running = cpu->running == TID_OF_CPU ? event.tid : cpu->running;
		event.tid = event.tid == TID_OF_CPU ? cpu->running : event.tid;
		if (event.tid == TID_OF_CPU) {
			event.tid = unknown_tid_on(event.cpu);
			event.name = wf_trace_name(file->trace, "[unknown]");
		}
		if (event.type == WF_EVENT_SWITCH)
			settle_switch(settling, cpu, &event);
		if (event.time < settling->start)
			return NULL;
	}
	event.time = WF_MAX(event.time, settling->start);
	event.name = whole_name(file, event.tid, event.name);
	if (event.type == WF_EVENT_SWITCH || event.type == WF_EVENT_WAKING ||
	    event.type == WF_EVENT_WAKEUP || event.type == WF_EVENT_RENAME)
		event.other_name = whole_name(file, event.other, event.other_name);
	return settling->sink->event(settling->sink->context, &event);
}

static void choose_states(struct wf_task_states *states, const char *release)
{
	wf_task_states_parse(states, "");
	if (release && strverscmp(release, "4.14") < 0)
		memcpy(states->letters, STATES_BEFORE_4_14, strlen(STATES_BEFORE_4_14));
}

struct wf_error *perfetto_send(struct perfetto *file, const struct wf_event_sink *sink)
{
	struct settling settling = { .file = file, .sink = sink };
	uint64_t first = file->collector.first_time;

	choose_states(&settling.states, wf_trace_fact(file->trace, "kernel"));
	/* A ring buffer loses the older events of each CPU at a different time. */
	wf_vec_for_each(cpu, &file->cpus) {
		uint64_t from = cpu->whole_from ?: file->was_overwritten ? cpu->first_time : 0;

		if (from <= file->collector.last_time)
			settling.start = WF_MAX(settling.start, from);
	}
	if (file->collector.records && settling.start > first)
		wf_notes_add(&file->trace->warnings,
			     "its first %s are left out, since only some CPUs' events of that time "
			     "were kept",
			     wf_duration_text(settling.start - first).text);
	return collector_send(&file->collector, &(struct wf_event_sink){ settle, &settling });
}
