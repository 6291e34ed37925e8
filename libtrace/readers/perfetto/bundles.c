/* Turns one CPU's bundle into events. */
#include "libtrace/ftrace/tracepoints.h"
#include "perfetto.h"

static const void *member_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
	return (const char *)message + field->offset;
}

/* `name` is as a decoder lists it. */
static uint64_t value_of(struct wf_trace *trace, const ProtobufCMessage *message, const char *name)
{
	const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(
		message->descriptor, name + strspn(name, "?$"));
	const void *member = field ? member_of(message, field) : NULL;

	if (!member)
		return 0;
	if (field->type == PROTOBUF_C_TYPE_STRING) {
		const char *text = *(const char *const *)member ?: "";
		int prefix = 0;

		/* atrace's instants are plain markers. */
		if (message->descriptor == &perfetto__print__descriptor)
			sscanf(text, "I|%*[0-9]|%n", &prefix); /* NOLINT: nothing is converted */
		text += prefix;
		return wf_trace_name_bytes(trace, text, strlen(text) - wf_ends_with(text, "\n"));
	}
	if (field->type == PROTOBUF_C_TYPE_INT64 || field->type == PROTOBUF_C_TYPE_UINT64)
		return *(const uint64_t *)member;
	return *(const uint32_t *)member;
}

/* Leaves the event alone if its tracepoint means nothing to us. */
static void decode(struct wf_trace *trace, const Perfetto__Event *message, struct wf_event *event)
{
	const ProtobufCMessageDescriptor *all = &perfetto__event__descriptor;

	for (const ProtobufCFieldDescriptor *kind = all->fields; kind < all->fields + all->n_fields;
	     kind++) {
		const ProtobufCMessage *record =
			kind->type == PROTOBUF_C_TYPE_MESSAGE
				? *(const ProtobufCMessage *const *)member_of(&message->base, kind)
				: NULL;

		if (!record)
			continue;

		const struct wf_decoder *decoder = wf_decoder_of(NULL, kind->name);
		struct wf_fields fields = { .trace = trace, .tracepoint = kind->name };

		for (size_t i = 0; i < WF_MAX_FIELDS; i++)
			if (decoder->fields[i])
				fields.values[i] = value_of(trace, record, decoder->fields[i]);
		wf_decode(decoder, &fields, event);
		return;
	}
}

static struct wf_error *check_columns(const Perfetto__Compact *compact)
{
	size_t switches = compact->n_switch_times, wakings = compact->n_waking_times;
	bool fit = compact->n_switch_states == switches &&
		   compact->n_switch_next_tids == switches &&
		   compact->n_switch_next_names == switches && compact->n_waking_tids == wakings &&
		   compact->n_waking_names == wakings &&
		   (!compact->n_waking_flags || compact->n_waking_flags == wakings);

	for (size_t i = 0; fit && i < switches; i++)
		fit = compact->switch_next_names[i] < compact->n_names;
	for (size_t i = 0; fit && i < wakings; i++)
		fit = compact->waking_names[i] < compact->n_names;
	return fit ? NULL : wf_fail(WF_ERR_DAMAGED, "its columns of events do not fit together");
}

/* A bundle's three lists of events. Each is in order of time. */
struct lists {
	const Perfetto__Bundle *bundle;
	const Perfetto__Compact *compact;
	size_t whole, waking, switched;
	uint64_t waking_time, switch_time; /* of the last that was taken */
};

/* False at the end. An event that we do not know has only its time and its thread. */
static bool next_event(struct perfetto *file, struct lists *lists, struct wf_event *event)
{
	const Perfetto__Compact *compact = lists->compact;
	const Perfetto__Event *whole =
		lists->whole < lists->bundle->n_events ? lists->bundle->events[lists->whole] : NULL;
	bool has_waking = lists->waking < compact->n_waking_times;
	bool has_switch = lists->switched < compact->n_switch_times;
	uint64_t waking =
		has_waking ? lists->waking_time + compact->waking_times[lists->waking] : UINT64_MAX;
	uint64_t switched = has_switch ? lists->switch_time + compact->switch_times[lists->switched]
				       : UINT64_MAX;

	*event = (struct wf_event){ .cpu = (int32_t)lists->bundle->cpu,
				    .tid = TID_OF_CPU,
				    .context = WF_CONTEXT_UNKNOWN };
	if (whole && whole->time <= WF_MIN(waking, switched)) {
		event->time = whole->time;
		event->tid = whole->tid;
		if (whole->has_common_flags)
			event->context = wf_context_of_flags((uint8_t)whole->common_flags);
		decode(file->trace, whole, event);
		lists->whole++;
	} else if (has_waking && waking <= switched) {
		event->type = WF_EVENT_WAKING;
		event->time = lists->waking_time = waking;
		event->other = compact->waking_tids[lists->waking];
		event->other_name = file->names.items[compact->waking_names[lists->waking]];
		if (compact->n_waking_flags)
			event->context =
				wf_context_of_flags((uint8_t)compact->waking_flags[lists->waking]);
		lists->waking++;
	} else if (has_switch) {
		event->type = WF_EVENT_SWITCH;
		event->time = lists->switch_time = switched;
		event->value = (uint64_t)compact->switch_states[lists->switched];
		event->other = compact->switch_next_tids[lists->switched];
		event->other_name =
			file->names.items[compact->switch_next_names[lists->switched++]];
	} else {
		return false;
	}
	return true;
}

/* The idle task never sleeps, and any other thread that stays runnable is marked as preempted. */
static void find_first_thread(struct perfetto_cpu *cpu, const struct wf_event *event)
{
	if (!cpu->first_time)
		cpu->first_time = event->time;
	if (cpu->has_switch || cpu->has_witness)
		return;
	cpu->has_switch = event->type == WF_EVENT_SWITCH;
	cpu->has_witness = event->tid != TID_OF_CPU;
	cpu->running = cpu->has_switch && !cpu->has_witness && !event->value ? 0 : event->tid;
}

struct wf_error *perfetto_take_bundle(struct perfetto *file, const Perfetto__Bundle *bundle,
				      uint32_t sequence)
{
	static const Perfetto__Compact none;
	struct lists lists = { .bundle = bundle, .compact = bundle->compact ?: &none };

	if (bundle->cpu >= WF_MAX_CPUS)
		return wf_too_many_cpus();
	WF_TRY(check_columns(lists.compact));

	struct perfetto_cpu *cpu = wf_vec_slot(&file->cpus, bundle->cpu);

	if (!cpu || !wf_vec_reserve(&file->names, lists.compact->n_names))
		return wf_memory_check();
	for (size_t i = 0; i < lists.compact->n_names; i++)
		file->names.items[i] = wf_trace_name(file->trace, lists.compact->names[i]);
	if (!cpu->has_bundle)
		cpu->whole_from =
			bundle->has_previous_end ? bundle->previous_end : bundle->last_read;
	cpu->has_bundle = true;
	cpu->sequence = sequence;
	if (bundle->follows_loss)
		collector_gap(&file->collector, (int32_t)bundle->cpu, 0);
	for (struct wf_event event; next_event(file, &lists, &event);) {
		find_first_thread(cpu, &event);
		/*
		 * A compact switch does not name the thread that leaves, so its first name is kept.
		 */
		if (event.type == WF_EVENT_SWITCH) {
			const char *name = wf_trace_text(file->trace, event.other_name);

			collector_describe(&file->collector, event.other, name, strlen(name), 0);
		}
		if (event.type != WF_EVENT_OTHER)
			WF_TRY(collector_event(&file->collector, &event));
	}
	return NULL;
}
