/* Mappings, names, forks and exits. Each CPU writes its own, so they are put in order first. */
#include "perfdata.h"

#define BUILD_ID_ROOM 20

struct thread_name {
	int32_t key;
	wf_name name;
	struct data_change *exec; /* until its program has been mapped */
};

struct applying {
	struct data_file *file;
	WF_TABLE(struct thread_name) names;
	WF_VEC(struct data_change *) in_order;
};

/* If another tracer asks for build ids, Linux may flag a device and an inode as one. */
static bool has_build_id(const struct data_change *change, const uint8_t *bytes)
{
	return (change->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) && *bytes <= BUILD_ID_ROOM &&
	       (change->origin.event->asks_for_build_ids || *bytes == BUILD_ID_ROOM);
}

static void read_identity(struct data_file *file, struct wf_cursor *in, struct data_change *change)
{
	struct wf_cursor identity = data_words(in, 3, 1);

	/* Its protection and its flags follow. */
	data_word(in);
	if (in->overrun)
		return;
	if (has_build_id(change, identity.at)) {
		change->build_id = wf_trace_name(
			file->trace,
			wf_build_id_text(identity.at + sizeof(uint32_t), *identity.at).text);
		return;
	}
	/* The device's number differs between boots and between containers. */
	data_word(&identity);
	change->inode = data_word(&identity);
	change->generation = data_word(&identity);
}

void data_note_change(struct data_file *file, struct data_record *record,
		      const struct data_origin *origin)
{
	struct wf_cursor *in = &record->body;
	struct data_change change = { .number = record->number,
				      .origin = *origin,
				      .type = record->type == PERF_RECORD_MMAP2 ? PERF_RECORD_MMAP
										: record->type,
				      .misc = record->misc,
				      .pid = (int32_t)data_half_word(in) };
	bool has_parent = change.type == PERF_RECORD_FORK || change.type == PERF_RECORD_EXIT;
	uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	change.parent_pid = has_parent ? (int32_t)data_half_word(in) : 0;
	change.tid = (int32_t)data_half_word(in);
	change.parent_tid = has_parent ? (int32_t)data_half_word(in) : 0;
	if (!(origin->event->dates_all_records && (origin->event->sample_type & PERF_SAMPLE_TIME)))
		change.origin.time = file->last_time;
	if (change.type == PERF_RECORD_MMAP) {
		change.start = data_word(in);
		change.size = data_word(in);
		change.offset = data_word(in);
	}
	if (record->type == PERF_RECORD_MMAP2)
		read_identity(file, in, &change);
	change.name = has_parent ? 0 : data_name(file, *in);
	change.origin.event = NULL;
	if (in->overrun)
		file->bad_records++;
	else if (change.type != PERF_RECORD_MMAP ||
		 (mode == PERF_RECORD_MISC_USER && !(change.misc & PERF_RECORD_MISC_MMAP_DATA)))
		wf_vec_push(&file->changes, change);
	else if (mode == PERF_RECORD_MISC_KERNEL)
		data_note_kernel_mapping(file, &change);
}

static void add_mapping(struct data_file *file, const struct data_change *change)
{
	struct wf_spaces *spaces = &file->resolver.spaces;
	const struct data_build_id *listed = wf_table_get(&file->build_ids, &change->name);
	wf_name id = change->build_id ?: listed && !listed->is_disputed ? listed->id : 0;
	struct wf_file_identity identity = { .path = wf_trace_text(file->trace, change->name),
					     .inode = change->inode,
					     .generation = change->generation,
					     .build_id =
						     id ? wf_trace_text(file->trace, id) : NULL };
	struct wf_mapping mapping = { .start = change->start,
				      .end = change->start + change->size,
				      .offset = change->offset,
				      .since = change->origin.time };
	struct wf_space *space = wf_spaces_find(spaces, change->pid, UINT64_MAX)
					 ?: wf_spaces_begin(spaces, change->pid, 0);

	if (space && mapping.start < mapping.end)
		wf_spaces_map(spaces, space, mapping, &identity);
}

/* perf makes up forks and names for what was there before it, and gives them no time. */
static bool is_news(const struct data_file *file, const struct data_change *change)
{
	uint64_t time = change->origin.time;

	return time && (file->follows_threads || time >= file->first_time);
}

static void apply(struct applying *applying, struct data_change *change)
{
	struct data_file *file = applying->file;
	struct wf_spaces *spaces = &file->resolver.spaces;
	const struct thread_name *parent = wf_table_get(&applying->names, &change->parent_tid);
	uint64_t time = change->origin.time;

	if (change->type == PERF_RECORD_FORK)
		change->name = parent ? parent->name : 0;

	struct thread_name *thread = wf_table_put(&applying->names, &change->tid);

	if (!thread || change->type == PERF_RECORD_EXIT)
		return;
	if (change->type == PERF_RECORD_MMAP) {
		if (thread->exec)
			thread->exec->program = change->name;
		thread->exec = NULL;
		add_mapping(file, change);
		return;
	}
	if (change->type == PERF_RECORD_FORK && change->pid != change->parent_pid && time)
		wf_spaces_fork(spaces, change->parent_pid, change->pid, time);
	if (change->type == PERF_RECORD_COMM && (change->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		wf_spaces_begin(spaces, change->pid, time);
		thread->exec = change;
	}
	thread->name = change->name;

	struct known_thread *known =
		collector_describe(&file->perf.collector, change->tid, "", 0, change->pid);

	if (known && (!known->name || !is_news(file, change)))
		known->name = change->name;
	if (known && !is_news(file, change) && change->type == PERF_RECORD_FORK)
		known->parent = change->parent_pid;
}

static int by_time(const void *left, const void *right)
{
	const struct data_change *a = *(struct data_change *const *)left,
				 *b = *(struct data_change *const *)right;

	return WF_COMPARE(a->origin.time, b->origin.time) ?: WF_COMPARE(a->number, b->number);
}

struct wf_error *data_apply_changes(struct data_file *file)
{
	struct applying applying = { .file = file };

	wf_vec_for_each(change, &file->changes)
		wf_vec_push(&applying.in_order, change);
	wf_vec_sort(&applying.in_order, by_time);
	wf_vec_for_each(change, &applying.in_order)
		apply(&applying, *change);
	wf_vec_free(&applying.in_order);
	wf_table_free(&applying.names);
	return wf_memory_check();
}

struct wf_error *data_send_change(struct data_file *file, const struct data_record *record)
{
	if (file->next_change == file->changes.count ||
	    file->changes.items[file->next_change].number != record->number)
		return NULL;

	const struct data_change *change = &file->changes.items[file->next_change++];
	struct wf_event event = { .type = WF_EVENT_EXIT,
				  .time = change->origin.time,
				  .cpu = change->origin.cpu,
				  .tid = change->tid,
				  .context = WF_CONTEXT_TASK };

	if (change->type == PERF_RECORD_MMAP || change->tid <= 0 || !is_news(file, change) ||
	    (event.time > file->last_time && !file->follows_threads))
		return NULL;
	if (change->type != PERF_RECORD_EXIT) {
		bool is_fork = change->type == PERF_RECORD_FORK;

		event.type = is_fork ? WF_EVENT_FORK : WF_EVENT_RENAME;
		event.tid = is_fork ? change->parent_tid : change->origin.tid ?: change->tid;
		event.other = change->tid;
		event.other_name = change->name;
		event.flags =
			is_fork && change->pid == change->parent_pid ? WF_FLAG_SAME_PROCESS : 0;
	}
	WF_TRY(perf_add_side_band(&file->perf, &event));
	if (event.type != WF_EVENT_RENAME || !(change->misc & PERF_RECORD_MISC_COMM_EXEC))
		return NULL;
	event.type = WF_EVENT_EXEC;
	event.other_name = change->program;
	return perf_add_side_band(&file->perf, &event);
}
