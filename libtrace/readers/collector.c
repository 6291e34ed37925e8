#include <wakeflame/kernel.h>

#include "collector.h"
#include "libtrace/events/merge.h"

#define EVENTS_MERGED_AT_ONCE 1024

void collector_free(struct collector *collector)
{
	wf_vec_for_each(cpu, &collector->cpus)
		wf_vec_free(&cpu->pairing.held);
	wf_vec_free(&collector->cpus);
	wf_table_free(&collector->threads);
	sorter_free(&collector->sorter);
}

static struct wf_error *gather(void *context, const struct wf_event *paired)
{
	struct collector *collector = context;
	struct collected_cpu *cpu = &collector->cpus.items[paired->cpu + 1];
	struct wf_event event = *paired;

	if (collector->stacks_follow && event.time < cpu->last_paired) {
		event.time = cpu->last_paired;
		collector->clamped += wf_event_is_record(&event);
	}
	cpu->last_paired = event.time;
	return sorter_add(&collector->sorter, &event);
}

static struct collected_cpu *cpu_at(struct collector *collector, int32_t number)
{
	struct collected_cpu *cpu = wf_vec_slot(&collector->cpus, (size_t)number + 1);

	if (cpu) {
		cpu->pairing.sink = (struct wf_event_sink){ gather, collector };
		cpu->pairing.user_stacks = true;
		cpu->pairing.no_stacks = !collector->stacks_follow;
	}
	return cpu;
}

struct known_thread *collector_describe(struct collector *collector, int32_t tid, const char *name,
					size_t length, int32_t pid)
{
	struct known_thread *thread = tid > 0 ? wf_table_put(&collector->threads, &tid) : NULL;

	if (!thread)
		return NULL;
	if (!thread->name && !thread->has_whole_name)
		thread->name = wf_trace_name_bytes(collector->trace, name, length);
	thread->pid = thread->pid ?: WF_MAX(pid, 0);
	thread->is_described = true;
	return thread;
}

/* A line's header may show only the start of a name. */
static void complete_name(struct collector *collector, struct known_thread *thread, wf_name name)
{
	if (!thread || thread->has_whole_name || !name)
		return;
	if (wf_starts_with(wf_trace_text(collector->trace, name),
			   wf_trace_text(collector->trace, thread->name)))
		thread->name = name;
	thread->has_whole_name = true;
}

/* Returns its start in `*time`. */
static struct wf_error *start_gap(struct collector *collector, struct collected_cpu *cpu,
				  uint64_t *time)
{
	struct wf_event start = { .type = WF_EVENT_GAP_START,
				  .time = cpu->has_records ? cpu->last_time : collector->first_time,
				  .cpu = (int32_t)(cpu - collector->cpus.items) - 1,
				  .value = cpu->lost,
				  .flags = cpu->lost ? 0 : WF_FLAG_UNCOUNTED };

	cpu->has_gap = false;
	cpu->lost = 0;
	*time = start.time;
	return wf_pairing_event(&cpu->pairing, &start);
}

/* Returns the record's CPU in `*result`, after closing any gap before it. */
static struct wf_error *note_record(struct collector *collector, const struct wf_event *record,
				    struct collected_cpu **result)
{
	if (record->cpu < WF_NO_CPU || record->cpu >= WF_MAX_CPUS)
		return wf_too_many_cpus();

	struct collected_cpu *cpu = *result = cpu_at(collector, record->cpu);

	if (!cpu)
		return wf_out_of_memory();
	if (!collector->records++ || record->time < collector->first_time)
		collector->first_time = record->time;
	collector->last_time = WF_MAX(collector->last_time, record->time);
	if (cpu->has_gap) {
		struct wf_event end = { .type = WF_EVENT_GAP_END, .cpu = record->cpu };

		WF_TRY(start_gap(collector, cpu, &end.time));
		end.time = WF_MAX(end.time, record->time);
		WF_TRY(wf_pairing_event(&cpu->pairing, &end));
	}
	cpu->has_records = true;
	cpu->last_time = record->time;
	return NULL;
}

/* The x of an old kernel is dead. A plugin's x, on a new one, is a parked kernel thread. */
static void settle_state(struct collector *collector, struct wf_event *event)
{
	const struct known_thread *thread = wf_table_get(&collector->threads, &event->tid);
	const char *name = wf_trace_text(collector->trace, event->name);
	bool parks = wf_kernel_is_thread_name(name) && !wf_starts_with(name, "kworker/");

	event->detail = parks && !(thread && thread->is_exiting) ? 'P' : 'X';
}

struct wf_error *collector_event(struct collector *collector, struct wf_event *event)
{
	struct collected_cpu *cpu = NULL;

	WF_TRY(note_record(collector, event, &cpu));
	if (event->type == WF_EVENT_SWITCH) {
		complete_name(collector, wf_table_get(&collector->threads, &event->tid),
			      event->name);
		if (event->detail == 'x')
			settle_state(collector, event);
	} else if (event->type == WF_EVENT_EXIT) {
		struct known_thread *thread = wf_table_put(&collector->threads, &event->tid);

		if (thread)
			thread->is_exiting = true;
	}
	collector->has_samples |= event->type == WF_EVENT_SAMPLE;
	return wf_pairing_event(&cpu->pairing, event);
}

struct wf_error *collector_stack(struct collector *collector, const struct wf_event *record)
{
	struct collected_cpu *cpu = NULL;

	WF_TRY(note_record(collector, record, &cpu));
	return wf_pairing_stack(&cpu->pairing, record,
				record->stack ? wf_stack_top(collector->trace, record->stack)->roles
					      : 0);
}

void collector_gap(struct collector *collector, int32_t number, uint64_t count)
{
	struct collected_cpu *cpu =
		number >= WF_NO_CPU && number < WF_MAX_CPUS ? cpu_at(collector, number) : NULL;

	if (cpu) {
		cpu->has_gap = true;
		cpu->lost += count;
	}
}

struct wf_error *collector_loss(struct collector *collector, uint64_t count)
{
	return sorter_add(&collector->sorter, &(struct wf_event){ .type = WF_EVENT_LOSS,
								  .time = collector->last_time,
								  .cpu = WF_NO_CPU,
								  .value = count });
}

static struct wf_error *send_threads(const struct collector *collector,
				     const struct wf_event_sink *sink)
{
	const struct known_thread *second =
		wf_table_get(&collector->threads, &(int32_t){ WF_KTHREADD_TID });
	bool has_kthreadd =
		second && strcmp(wf_trace_text(collector->trace, second->name), "kthreadd") == 0;

	wf_vec_for_each(thread, &collector->threads) {
		struct wf_event event = { .type = WF_EVENT_TARGET,
					  .time = collector->first_time,
					  .cpu = WF_NO_CPU,
					  .tid = thread->key };

		if (thread->is_target)
			WF_TRY(sink->event(sink->context, &event));
		event.type = WF_EVENT_THREAD;
		event.other = thread->pid;
		event.name = thread->name;
		if (has_kthreadd && (thread == second || thread->parent == WF_KTHREADD_TID))
			event.flags = WF_FLAG_KERNEL_THREAD;
		if (thread->is_described)
			WF_TRY(sink->event(sink->context, &event));
	}
	return NULL;
}

struct sending {
	const struct collector *collector;
	const struct wf_event_sink *sink;
	struct wf_merge merge;
};

/* The merge settles ties between CPUs, by the same rule as for every other input. */
static struct wf_error *merge_event(void *context, const struct wf_event *sorted)
{
	struct sending *sending = context;
	struct wf_event event = *sorted;

	if (!sending->collector->has_samples && event.type == WF_EVENT_IRQ_ENTRY && event.stack &&
	    wf_kernel_is_timer(wf_trace_text(sending->collector->trace, event.other_name)))
		event.flags |= WF_FLAG_TICK;
	wf_merge_push(&sending->merge, (uint32_t)(event.cpu + 1), &event);
	return wf_merge_count(&sending->merge) % EVENTS_MERGED_AT_ONCE
		       ? NULL
		       : wf_merge_release(&sending->merge, event.time, sending->sink);
}

static void end_sending(struct sending *sending)
{
	wf_merge_free(&sending->merge);
}

struct wf_error *collector_send(struct collector *collector, const struct wf_event_sink *sink)
{
	WF_SCOPED(end_sending) struct sending sending = { .collector = collector, .sink = sink };

	if (!collector->records)
		return wf_fail(WF_ERR_NO_DATA, "it holds no events");
	wf_vec_for_each(cpu, &collector->cpus) {
		if (cpu->has_gap)
			WF_TRY(start_gap(collector, cpu, &(uint64_t){ 0 }));
		WF_TRY(wf_pairing_expire(&cpu->pairing, UINT64_MAX));
	}
	if (collector->clamped)
		wf_trace_set_number(collector->trace, "clamped", collector->clamped);
	WF_TRY(send_threads(collector, sink));
	WF_TRY(sorter_send(&collector->sorter, &(struct wf_event_sink){ merge_event, &sending }));
	return wf_merge_release(&sending.merge, UINT64_MAX, sink);
}
