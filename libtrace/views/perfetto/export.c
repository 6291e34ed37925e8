#include <wakeflame/kernel.h>

#include "export.h"
#include "libtrace/analysis/host.h"
#include "libtrace/readers/perfetto/trace.pb-c.h"
#include "records.h"

#define BUNDLE_FIELD 1
#define FULL_BUFFER 65536
#define FIRST_SAMPLES_SEQUENCE 2

enum {
	RUNNING,
	WAITING,
	WAKING,
	SEQUENCES
};

struct bundle {
	struct wf_buffer records;
	bool follows_loss;
};

struct known_thread {
	int32_t key, pid;
	wf_name name;
};

struct export
{
	FILE *out;
	struct wf_paths *paths;
	struct wf_stack_cache stacks;
	WF_VEC(struct bundle) cpus;
	WF_TABLE(struct known_thread) threads;
	struct sample_sequence sequences[SEQUENCES];
	struct wf_buffer packets, scratch;
	bool has_started;
};

static void flush_packets(struct export *export, size_t least)
{
	if (export->packets.count < least)
		return;
	fwrite(export->packets.items, 1, export->packets.count, export->out);
	export->packets.count = 0;
}

static void export_begin(struct wf_host *host, void *state)
{
	static const char *const names[SEQUENCES] = { "cpu-clock", "sched_switch", "sched_waking" };
	struct export *export = state;

	export->out = wf_host_job(host)->data;
	export->paths = wf_host_store(host, 0)->paths;
	for (uint32_t i = 0; i < SEQUENCES; i++)
		export->sequences[i] =
			(struct sample_sequence){ FIRST_SAMPLES_SEQUENCE + i, .name = names[i] };
}

static void describe_machine(struct export *export)
{
	WF_SCOPED(wf_drop_memory)
	char *release = wf_text_clean(wf_trace_fact(export->paths->trace, "kernel") ?: "");
	Perfetto__System__Names names = MESSAGE(System__Names, system__names, .system = "Linux",
						.release = release && *release ? release : NULL);

	export->has_started = true;
	append_message(&export->packets, PACKET_FIELD,
		       &MESSAGE(Packet, packet, WITH(sequence, 1),
				.system = &MESSAGE(System, system, .names = &names))
				.base);
}

/* Two encoded messages in a row read as one, so the records can follow the rest as they are. */
static void end_bundle(struct export *export, size_t cpu, bool is_last)
{
	struct bundle *bundle = &export->cpus.items[cpu];
	Perfetto__Bundle heading =
		MESSAGE(Bundle, bundle, WITH(cpu, (uint32_t)cpu),
			.has_follows_loss = bundle->follows_loss, .follows_loss = true);
	struct wf_buffer *records = &bundle->records;

	if ((!records->count && !(is_last && bundle->follows_loss)) ||
	    !wf_vec_reserve(records, records->count + perfetto__bundle__get_packed_size(&heading)))
		return;
	records->count += perfetto__bundle__pack(&heading, records->items + records->count);
	export->scratch.count = 0;
	append_field(&export->scratch, BUNDLE_FIELD, records->items, records->count);
	append_field(&export->packets, PACKET_FIELD, export->scratch.items, export->scratch.count);
	records->count = 0;
	bundle->follows_loss = false;
}

static void note_loss(struct export *export, int32_t lossy_cpu)
{
	/* That CPU may have had no record yet. */
	wf_vec_slot(&export->cpus, (size_t)WF_MAX(lossy_cpu, 0));
	for (size_t cpu = 0; cpu < export->cpus.count; cpu++) {
		if (lossy_cpu == WF_NO_CPU || cpu == (size_t)lossy_cpu) {
			end_bundle(export, cpu, false);
			export->cpus.items[cpu].follows_loss = true;
		}
	}
}

static struct known_thread learn(struct export *export, int32_t tid, wf_name name, int32_t pid)
{
	struct known_thread *thread = wf_table_put(&export->threads, &tid);

	if (!thread)
		return (struct known_thread){ 0 };
	thread->name = name ?: thread->name;
	thread->pid = pid ?: thread->pid;
	return *thread;
}

/* A fork tells Perfetto of the others. */
static void describe_thread(struct export *export, const struct wf_event *event)
{
	struct known_thread known = learn(export, event->tid, event->name, event->other);
	WF_SCOPED(wf_drop_memory)
	char *name = wf_text_clean(wf_trace_text(export->paths->trace, known.name));
	Perfetto__Processes__Member *member =
		&MESSAGE(Processes__Member, processes__member, WITH(tid, event->tid), .name = name,
			 WITH(pid, known.pid));
	Perfetto__Processes__Process *process =
		&MESSAGE(Processes__Process, processes__process, WITH(pid, known.pid),
			 .has_parent = !!(event->flags & WF_FLAG_KERNEL_THREAD),
			 .parent = WF_KTHREADD_TID, .n_command = 1, .command = &name);

	if (name && known.pid)
		append_message(
			&export->packets, PACKET_FIELD,
			&MESSAGE(Packet, packet, WITH(time, event->time), WITH(sequence, 1),
				 .processes = &MESSAGE(Processes, processes,
						       .n_processes = known.pid == event->tid,
						       .processes = &process, .n_threads = 1,
						       .threads = &member))
				 .base);
}

/* Perfetto may sum all of a thread's samples, so a root frame keeps these apart. */
static void add_stack(struct export *export, const struct wf_event *event, wf_stack code,
		      int32_t pid)
{
	bool waits = event->type == WF_EVENT_SWITCH;
	wf_path root = wf_paths_note(export->paths, 0, waits ? "[waiting]" : "[waking]",
				     WF_ACTIVITY_BLOCKED);

	append_sample(
		&export->packets, &export->sequences[waits ? WAITING : WAKING], export->paths,
		&(struct stack_sample){ event->time, event->cpu, pid, event->tid,
					wf_paths_stacks(export->paths, root, event->user_stack,
							code, 0, WF_ACTIVITY_BLOCKED) });
}

static void take_record(struct export *export, const struct wf_event *event)
{
	bool is_switch = event->type == WF_EVENT_SWITCH;
	struct wf_stack_parts parts =
		wf_stack_parts(&export->stacks, export->paths->trace, event->stack);
	struct known_thread thread = learn(export, event->tid, is_switch ? event->name : 0, 0);
	struct current current = { thread.name, thread.pid ?: event->tid, event->context };
	struct bundle *bundle = wf_vec_slot(&export->cpus, (size_t)event->cpu);

	if (!bundle)
		return;
	if (current.context == WF_CONTEXT_UNKNOWN && event->stack)
		current.context = parts.context;
	if (is_switch || event->type == WF_EVENT_RENAME)
		learn(export, event->other ?: is_switch ? 0 : event->tid, event->other_name, 0);
	if (event->type == WF_EVENT_FORK)
		learn(export, event->other, event->other_name,
		      event->flags & WF_FLAG_SAME_PROCESS ? current.pid : event->other);
	append_record(&bundle->records, export->paths->trace, event, current);
	if (bundle->records.count >= FULL_BUFFER)
		end_bundle(export, (size_t)event->cpu, false);
	if ((is_switch || event->type == WF_EVENT_WAKING) && event->tid &&
	    (parts.code || event->user_stack))
		add_stack(export, event, parts.code, current.pid);
}

static void export_event(struct wf_host *host, void *state, const struct wf_event *event)
{
	struct export *export = state;

	if (!export->has_started)
		describe_machine(export);
	if (event->type == WF_EVENT_THREAD)
		describe_thread(export, event);
	else if (event->type == WF_EVENT_GAP_START)
		note_loss(export, event->cpu);
	else if (wf_event_is_record(event) && event->cpu != WF_NO_CPU)
		take_record(export, event);
	flush_packets(export, FULL_BUFFER);
}

static void export_sample(struct wf_host *host, void *state, const struct wf_sample *sample)
{
	struct export *export = state;

	export->sequences[RUNNING].name = wf_trace_fact(export->paths->trace, "sampled_event")
						  ?: export->sequences[RUNNING].name;
	if (!sample->thread->idle && sample->has_stack)
		append_sample(&export->packets, &export->sequences[RUNNING], export->paths,
			      &(struct stack_sample){ sample->time, sample->cpu,
						      sample->thread->pid, sample->thread->tid,
						      wf_paths_sample(export->paths, 0, sample) });
}

static struct wf_error *export_end(struct wf_host *host, void *state)
{
	struct export *export = state;

	for (size_t cpu = 0; cpu < export->cpus.count; cpu++)
		end_bundle(export, cpu, true);
	flush_packets(export, 1);
	return NULL;
}

static void export_destroy(void *state)
{
	struct export *export = state;

	wf_vec_for_each(bundle, &export->cpus)
		wf_buffer_free(&bundle->records);
	for (size_t i = 0; i < SEQUENCES; i++)
		sample_sequence_free(&export->sequences[i]);
	wf_vec_free(&export->cpus);
	wf_vec_free(&export->stacks);
	wf_table_free(&export->threads);
	wf_buffer_free(&export->packets);
	wf_buffer_free(&export->scratch);
}

const struct wf_view wf_view_perfetto = {
	.name = "perfetto",
	.unit = WF_UNIT_NS,
	.state_size = sizeof(struct export),
	.begin = export_begin,
	.sample = export_sample,
	.event = export_event,
	.end = export_end,
	.destroy = export_destroy,
};
