#include "perfdata.h"
#include "libtrace/base/decoder.h"

/* On a record of lost samples: the user's own filter dropped them. */
#define DROPPED_BY_FILTER (1 << 15)
/* A workstation can spare 16 MiB for programs' tables, which a recorder cannot. */
#define CACHE_DOUBLINGS 6

static bool is_switch(const struct data_record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static void note_time(struct data_file *file, uint64_t time)
{
	if (time >= PERF_FIRST_MADE_UP_TIME)
		return;
	file->first_time = WF_MIN(file->first_time, time);
	file->last_time = WF_MAX(file->last_time, time);
}

static void survey_sample(struct data_file *file, const struct data_record *record)
{
	struct data_sample sample;
	uint64_t growth;

	if (!data_parse_sample(file, record, &sample)) {
		file->bad_records++;
		return;
	}
	note_time(file, sample.origin.time);
	file->kernel.is_needed |= sample.mode == PERF_RECORD_MISC_KERNEL;
	sample.origin.event->has_samples = true;
	for (struct data_event *member; (member = data_next_count(file, &sample, &growth));)
		member->has_samples = true;
}

static struct wf_error *survey(struct data_file *file, struct data_record *record)
{
	struct data_origin origin;

	if (record->type >= DATA_ATTRIBUTES)
		return data_take_description(file, record);
	if (record->type == PERF_RECORD_SAMPLE) {
		survey_sample(file, record);
	} else if (!data_parse_origin(file, record, &origin)) {
		file->bad_records++;
	} else if (is_switch(record)) {
		note_time(file, origin.time);
		file->follows_threads |= record->type == PERF_RECORD_SWITCH;
	} else if (record->type == PERF_RECORD_KSYMBOL) {
		data_note_kernel_symbol(file, record->body);
	} else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2 ||
		   record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
		   record->type == PERF_RECORD_EXIT) {
		data_note_change(file, record, &origin);
	}
	return NULL;
}

static struct wf_error *lacks_wanted_event(struct data_file *file)
{
	char names[512] = "";

	wf_vec_for_each(event, &file->events)
		if (event->has_samples)
			snprintf(names + strlen(names), sizeof(names) - strlen(names), "%s%s",
				 *names ? ", " : "", data_event_name(file, event));
	return wf_fail(WF_ERR_NO_DATA, "it has no event '%s', only: %s", file->perf.wanted, names);
}

static struct wf_error *choose_events(struct data_file *file)
{
	bool has_choice = false;

	wf_vec_for_each(event, &file->events) {
		if (!event->has_samples)
			continue;

		const char *name = data_event_name(file, event);

		event->uses = event->type == PERF_TYPE_TRACEPOINT
				      ? perf_use_of_tracepoint(&file->perf, name, false)
				      : perf_use_of_counter(&file->perf, name);
		data_find_architecture(file, event);
		has_choice |= event->uses & PERF_USE_SAMPLES;
	}
	wf_vec_for_each(id, &file->ids)
		id->last_count = 0;
	return file->perf.wanted && !has_choice ? lacks_wanted_event(file) : NULL;
}

static struct wf_event event_of(struct data_file *file, const struct data_origin *origin)
{
	collector_describe(&file->perf.collector, origin->tid, "", 0, origin->pid);
	return (struct wf_event){ .time = origin->time,
				  .cpu = origin->cpu,
				  .tid = origin->tid,
				  .context = WF_CONTEXT_UNKNOWN,
				  .flags = PERF_OWN_TID };
}

static struct wf_error *take_tracepoint(struct data_file *file, const struct data_sample *sample)
{
	struct data_event *source = sample->origin.event;
	struct wf_event header = event_of(file, &sample->origin), event;
	unsigned int uses = source->uses;

	if (!file->ftrace || !wf_ftrace_decode_alone(file->ftrace, sample->raw, &event)) {
		file->formatless++;
		event = header;
		event.other_name = source->name;
	}
	event.time = header.time;
	event.cpu = header.cpu;
	if (event.type == WF_EVENT_SWITCH)
		perf_ids_learn(&file->perf.ids, header.tid, event.tid);
	if (event.type == WF_EVENT_SAMPLE)
		uses = perf_use_of_tracepoint(&file->perf, data_event_name(file, source), true);
	if (uses || wf_event_has_stack(&event))
		data_add_stacks(file, sample, &event);
	return perf_add_tracepoint(&file->perf, &event, sample->period, uses);
}

/* Since perf 6.16 a sum of waits comes inside the raw data of a BPF program's sample. */
static void unwrap_wait(struct data_file *file, struct data_sample *sample)
{
	struct wf_cursor in = sample->raw;
	int32_t first = (int32_t)data_half_word(&in), second = (int32_t)data_half_word(&in);
	/* Only a process has a space, and that settles which of the two is which. */
	bool is_swapped = !wf_spaces_find(&file->resolver.spaces, first, UINT64_MAX);

	sample->origin.pid = is_swapped ? second : first;
	sample->origin.tid = is_swapped ? first : second;
	sample->period = data_word(&in);
	sample->chain = data_words(&in, data_word(&in), 1);
	sample->mode = PERF_RECORD_MISC_USER;
	sample->ip = 0;
}

static struct wf_error *take_counted(struct data_file *file, const struct data_sample *sample,
				     const struct data_event *counter, uint64_t period)
{
	if (!counter->uses)
		return NULL;

	struct wf_event event = event_of(file, &sample->origin);

	event.type = WF_EVENT_SAMPLE;
	data_add_stacks(file, sample, &event);
	return perf_add_sample(&file->perf, &event, period, counter->uses);
}

static struct wf_error *take_sample(struct data_file *file, const struct data_record *record)
{
	struct data_sample sample;
	uint64_t growth;

	if (!data_parse_sample(file, record, &sample))
		return NULL;

	struct data_event *source = sample.origin.event;

	if (source->type == PERF_TYPE_TRACEPOINT)
		WF_TRY(take_tracepoint(file, &sample));
	if (wf_cursor_left(&sample.raw) &&
	    wf_starts_with(wf_trace_text(file->trace, source->name), PERF_WAITS_EVENT))
		unwrap_wait(file, &sample);
	if (!wf_cursor_left(&sample.counts) && source->type != PERF_TYPE_TRACEPOINT)
		return take_counted(file, &sample, source, sample.period);
	/* The leader of a group samples for all its members. */
	for (struct data_event *member; (member = data_next_count(file, &sample, &growth));)
		if (member->type != PERF_TYPE_TRACEPOINT)
			WF_TRY(take_counted(file, &sample, member, growth));
	return NULL;
}

static struct wf_error *take_switch(struct data_file *file, struct data_record *record,
				    const struct data_origin *origin)
{
	struct wf_event event = event_of(file, origin);

	event.detail = !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)	    ? PERF_SWITCHED_IN
		       : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? PERF_PREEMPTED
									    : PERF_SWITCHED_OUT;
	event.other = PERF_NO_OTHER;
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		data_half_word(&record->body);
		event.other = (int32_t)data_half_word(&record->body);
		event.other = event.other < 0 ? UNKNOWN_TID : event.other;
	}
	return perf_add_side_band(&file->perf, &event);
}

static struct wf_error *take_record(struct data_file *file, struct data_record *record)
{
	struct data_origin origin;

	if (record->type == PERF_RECORD_SAMPLE)
		return take_sample(file, record);
	if (record->type >= DATA_ATTRIBUTES || !data_parse_origin(file, record, &origin))
		return NULL;
	if (is_switch(record))
		return take_switch(file, record, &origin);
	if (record->type == PERF_RECORD_LOST) {
		data_word(&record->body);

		uint64_t count = data_word(&record->body);

		file->lost += count;
		collector_gap(&file->perf.collector, origin.cpu, count);
	} else if (record->type == PERF_RECORD_LOST_SAMPLES &&
		   !(record->misc & DROPPED_BY_FILTER)) {
		file->lost_samples += data_word(&record->body);
	}
	file->throttles += record->type == PERF_RECORD_THROTTLE;
	return data_send_change(file, record);
}

/* Both passes stop at the same damage. */
static struct wf_error *make_pass(struct data_file *file,
				  struct wf_error *(*take)(struct data_file *file,
							   struct data_record *record))
{
	wf_source_restart_progress(file->source);

	struct wf_error *error = data_read_records(file, take);

	if (!error || error->code != WF_ERR_DAMAGED || file->first_time == UINT64_MAX)
		return error;
	wf_trace_damaged(file->trace, error, "what came before is used");
	return NULL;
}

static void report(struct data_file *file)
{
	struct wf_notes *warnings = &file->trace->warnings;

	if (file->bad_records)
		wf_notes_add(warnings, "damaged records are left out: %s",
			     wf_count_text(file->bad_records).text);
	if (file->formatless)
		wf_notes_add(warnings,
			     "tracepoints' records that have no format are not understood: %s",
			     wf_count_text(file->formatless).text);
	if (file->throttles)
		wf_notes_add(
			warnings,
			"the kernel paused the sampling %s times, so samples are missing; record "
			"with a lower -F",
			wf_count_text(file->throttles).text);
	if (file->kernel.stacks.blobs.count && !data_kallsyms(file)->symbols.count)
		wf_notes_add(
			warnings,
			"its kernel's names were not found, so those frames are addresses; give "
			"--kallsyms a copy of /proc/kallsyms from the same boot, or --vmlinux, or "
			"unpack the result of 'perf archive' in ~/.debug");
	data_files_report(&file->files);
}

static struct wf_error *read_file(struct data_file *file, const struct wf_event_sink *sink)
{
	WF_TRY(wf_source_seekable(file->source, &file->size));
	WF_TRY(data_read_layout(file));
	WF_TRY(make_pass(file, survey));
	if (file->first_time == UINT64_MAX && !file->events.count)
		return wf_fail(WF_ERR_NO_DATA, "it holds no events");
	WF_TRY(choose_events(file));
	WF_TRY(data_apply_changes(file));
	WF_TRY(data_find_kernel_names(file));
	if (file->ftrace)
		wf_ftrace_set_tick(file->ftrace, WF_TICK_HRTIMER, 0);
	WF_TRY(make_pass(file, take_record));
	/* At its end, perf repeats the kernel's losses as lost samples. */
	if (file->lost_samples > file->lost)
		WF_TRY(collector_loss(&file->perf.collector, file->lost_samples - file->lost));
	report(file);
	wf_trace_set_fact(file->trace, "user_stacks", "perf record");
	return perf_events_send(&file->perf, sink);
}

static void free_file(struct data_file **pointer)
{
	struct data_file *file = *pointer;

	if (!file)
		return;
	perf_events_free(&file->perf);
	wf_resolver_free(&file->resolver);
	data_files_free(&file->files);
	wf_ftrace_free(file->ftrace);
	data_kernel_free(&file->kernel);
	wf_vec_free(&file->changes);
	wf_table_free(&file->build_ids);
	wf_table_free(&file->ids);
	wf_vec_free(&file->events);
	free(file);
}

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	WF_SCOPED(free_file) struct data_file *file = wf_alloc(1, sizeof(*file));

	if (!file)
		return wf_out_of_memory();
	file->source = source;
	file->trace = file->resolver.trace = trace;
	file->first_time = UINT64_MAX;
	file->resolver.spaces.files.cache.doublings = CACHE_DOUBLINGS;
	file->resolver.spaces.provider = &file->files.provider;
	data_files_start(&file->files, source, trace, options->symbolizer);
	perf_events_start(&file->perf, trace, options->event);
	return read_file(file, sink);
}

static bool recognises(struct wf_cursor head)
{
	return wf_cursor_starts_with(head, DATA_MAGIC) ||
	       wf_cursor_starts_with(head, DATA_MAGIC_SWAPPED);
}

const struct wf_input wf_input_perfdata = {
	.name = "perfdata",
	.summary = "perf.data, as a file or from a pipe",
	.recognises = recognises,
	.read_events = read_events,
};
