#include <wakeflame/kernel.h>

#include "text.h"

#define NAMES_LANE 0
#define LOSS_LANE 1
#define FIRST_CPU_LANE 2
/* No thread has it, and it is not the idle task's. */
#define UNKNOWN_TID INT32_MAX

void collector_free(struct collector *collector)
{
	wf_vec_for_each(cpu, &collector->cpus)
		wf_vec_free(&cpu->pairing.held);
	wf_vec_free(&collector->cpus);
	wf_table_free(&collector->threads);
	wf_pool_free(&collector->stacks);
	wf_merge_free(&collector->merge);
	perf_ids_free(&collector->ids);
}

static struct wf_error *gather(void *context, const struct wf_event *event)
{
	wf_merge_push(&((struct collector *)context)->merge, FIRST_CPU_LANE + event->cpu, event);
	return NULL;
}

static struct text_cpu *cpu_at(struct collector *collector, int32_t number)
{
	struct text_cpu *cpu = wf_vec_slot(&collector->cpus, (size_t)number);

	if (cpu) {
		cpu->pairing.sink = (struct wf_event_sink){ gather, collector };
		cpu->pairing.user_stacks = true;
	}
	return cpu;
}

static uint64_t first_time(const struct collector *collector, const struct wf_event *event)
{
	return collector->records ? collector->first_time : event->time;
}

void collector_hint(struct collector *collector, const struct wf_event *event, const char *name,
		    size_t length, int32_t pid)
{
	if (event->tid <= 0 || wf_table_get(&collector->threads, &event->tid))
		return;

	bool is_placeholder = length == strlen("<...>") && wf_starts_with(name, "<...>");
	struct wf_event hint = { .type = WF_EVENT_THREAD,
				 .time = first_time(collector, event),
				 .cpu = WF_NO_CPU,
				 .tid = event->tid,
				 .other = WF_MAX(pid, 0),
				 .name = wf_trace_name_bytes(collector->trace, name,
							     is_placeholder ? 0 : length) };

	struct named_thread *thread = wf_table_put(&collector->threads, &event->tid);
	size_t count = collector->merge.count;

	wf_merge_push(&collector->merge, NAMES_LANE, &hint);
	if (thread && collector->merge.count > count)
		thread->hint = collector->merge.lanes.items[NAMES_LANE].events.count -
			       wf_merge_size(&hint) + 1;
}

/* A header may show "<...>", or only the start of a name. */
static void complete_hint(struct collector *collector, struct named_thread *thread, wf_name name)
{
	if (!thread || !thread->hint)
		return;

	const struct wf_merge_lane *hints = &collector->merge.lanes.items[NAMES_LANE];
	wf_name *hinted = &wf_merge_event(hints, thread->hint - 1)->name;

	if (wf_starts_with(wf_trace_text(collector->trace, name),
			   wf_trace_text(collector->trace, *hinted)))
		*hinted = name;
	thread->hint = 0;
}

static struct wf_error *start_gap(struct collector *collector, struct text_cpu *cpu)
{
	struct wf_event start = { .type = WF_EVENT_GAP_START,
				  .time = cpu->has_records ? cpu->last_time : collector->first_time,
				  .cpu = (int32_t)(cpu - collector->cpus.items),
				  .value = cpu->lost,
				  .flags = cpu->lost ? 0 : WF_FLAG_UNCOUNTED };

	cpu->has_gap = false;
	cpu->lost = 0;
	return wf_pairing_event(&cpu->pairing, &start);
}

/* Returns the record's CPU in `*result`, after closing any gap before it. */
static struct wf_error *note_record(struct collector *collector, const struct wf_event *record,
				    struct text_cpu **result)
{
	struct text_cpu *cpu = *result = cpu_at(collector, record->cpu);
	struct wf_event end = { .type = WF_EVENT_GAP_END,
				.time = record->time,
				.cpu = record->cpu };

	if (!cpu)
		return wf_out_of_memory();
	collector->first_time = first_time(collector, record);
	collector->records++;
	if (cpu->has_gap) {
		WF_TRY(start_gap(collector, cpu));
		WF_TRY(wf_pairing_event(&cpu->pairing, &end));
	}
	cpu->has_records = true;
	cpu->last_time = record->time;
	return NULL;
}

/* The x of an old kernel is dead. A plugin's x, on a new one, is a parked kernel thread. */
static void settle_state(struct collector *collector, struct wf_event *event)
{
	const struct named_thread *thread = wf_table_get(&collector->threads, &event->tid);
	const char *name = wf_trace_text(collector->trace, event->name);
	bool parks = wf_kernel_is_thread_name(name) && !wf_starts_with(name, "kworker/");

	event->detail = parks && !(thread && thread->exiting) ? 'P' : 'X';
}

struct wf_error *collector_event(struct collector *collector, struct wf_event *event)
{
	struct text_cpu *cpu;

	WF_TRY(note_record(collector, event, &cpu));
	/* perf no longer knows the tid of a thread that is dying. */
	if (event->tid < 0)
		event->tid =
			cpu->current || event->type != WF_EVENT_SAMPLE ? cpu->current : UNKNOWN_TID;
	if (event->type == WF_EVENT_SWITCH) {
		cpu->current = event->other;
		complete_hint(collector, wf_table_get(&collector->threads, &event->tid),
			      event->name);
		if (event->detail == 'x')
			settle_state(collector, event);
	} else if (event->type == WF_EVENT_EXIT) {
		struct named_thread *thread = wf_table_put(&collector->threads, &event->tid);

		if (thread)
			thread->exiting = true;
	}
	collector->has_samples |= event->type == WF_EVENT_SAMPLE;
	return wf_pairing_event(&cpu->pairing, event);
}

struct wf_error *collector_stack(struct collector *collector, const struct wf_event *record)
{
	struct text_cpu *cpu;

	WF_TRY(note_record(collector, record, &cpu));
	return wf_pairing_stack(&cpu->pairing, record,
				record->stack ? wf_stack_top(collector->trace, record->stack)->roles
					      : 0);
}

void collector_gap(struct collector *collector, int32_t number, uint64_t count)
{
	struct text_cpu *cpu =
		number >= 0 && number < WF_MAX_CPUS ? cpu_at(collector, number) : NULL;

	if (cpu) {
		cpu->has_gap = true;
		cpu->lost += count;
	}
}

void collector_loss(struct collector *collector, uint64_t count)
{
	struct wf_event loss = { .type = WF_EVENT_LOSS, .cpu = WF_NO_CPU, .value = count };

	wf_vec_for_each(cpu, &collector->cpus)
		loss.time = WF_MAX(loss.time, cpu->last_time);
	wf_merge_push(&collector->merge, LOSS_LANE, &loss);
}

void collector_bad_line(struct collector *collector, const struct wf_line *line)
{
	if (collector->records && !wf_line_is_chatter(line->text))
		wf_bad_line(&collector->bad_lines, line);
}

struct sending {
	struct collector *collector;
	const struct wf_event_sink *sink;
};

/* Does to an event what only the whole text can decide. */
static struct wf_error *settle_and_send(void *context, const struct wf_event *collected)
{
	const struct sending *sending = context;
	struct collector *collector = sending->collector;
	struct wf_event event = *collected;
	struct text_cpu *cpu = event.cpu == WF_NO_CPU ? NULL : &collector->cpus.items[event.cpu];

	perf_ids_translate(&collector->ids, &event, cpu ? cpu->current : 0);
	if (cpu && event.type == WF_EVENT_SWITCH)
		cpu->current = event.other;
	if (event.type == WF_EVENT_SAMPLE && !collector->has_periods)
		event.value = 0;
	if (!collector->has_samples && event.type == WF_EVENT_IRQ_ENTRY && event.stack &&
	    wf_kernel_is_timer(wf_trace_text(collector->trace, event.other_name)))
		event.flags |= WF_FLAG_TICK;
	return sending->sink->event(sending->sink->context, &event);
}

struct wf_error *collector_send(struct collector *collector, const struct wf_event_sink *sink)
{
	struct sending sending = { collector, sink };

	wf_bad_lines_report(&collector->bad_lines, &collector->trace->warnings);
	if (!collector->records)
		return wf_fail(WF_ERR_NO_DATA, "it holds no events");
	wf_vec_for_each(cpu, &collector->cpus) {
		if (cpu->has_gap)
			WF_TRY(start_gap(collector, cpu));
		WF_TRY(wf_pairing_expire(&cpu->pairing, UINT64_MAX));
		cpu->current = 0;
	}
	wf_merge_report(&collector->merge, collector->trace);
	return wf_merge_release(&collector->merge, UINT64_MAX,
				&(struct wf_event_sink){ settle_and_send, &sending });
}

wf_stack frames_to_stack(struct collector *collector, const uint32_t *locations, size_t count)
{
	struct wf_trace *trace = collector->trace;
	/* Most stacks repeat, so they are looked up whole. */
	uint32_t id = wf_pool_intern(&collector->stacks, locations, count * sizeof(*locations));
	wf_stack stack = id ? collector->stacks.blobs.items[id - 1].value : 0;

	if (!id || stack)
		return stack;

	while (count)
		stack = wf_trace_call(trace, stack, locations[--count]);
	return collector->stacks.blobs.items[id - 1].value = stack;
}
