/* Takes a record apart. Which fields it has depends on its event. */
#include "perfdata.h"

#define WORD sizeof(uint64_t)
/* Newer than some of the headers that this is built with. */
#define BRANCHES_HAVE_INDEX (1U << 17)
#define BRANCHES_HAVE_COUNTERS (1U << 19)
#define COUNTS_HAVE_LOSSES (1U << 4)

#define FIELDS_BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define FIELDS_AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define FIELDS_OF_ORIGIN                                                         \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | FIELDS_AFTER_ID | \
	 PERF_SAMPLE_IDENTIFIER)

static size_t count_bits(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits);
}

static uint64_t word_if(struct wf_cursor *in, uint64_t is_present)
{
	return is_present ? data_word(in) : 0;
}

/* perf sees to it that the id has the same place in the records of all its events. */
static const struct data_id *find_id(struct data_file *file, struct wf_cursor body, bool is_sample)
{
	uint64_t fields = file->events.items[0].sample_type;
	size_t words = wf_cursor_left(&body) / WORD, place;

	if (fields & PERF_SAMPLE_IDENTIFIER)
		place = is_sample ? 0 : words - 1;
	else if (fields & PERF_SAMPLE_ID)
		place = is_sample ? count_bits(fields & FIELDS_BEFORE_ID)
				  : words - 1 - count_bits(fields & FIELDS_AFTER_ID);
	else
		return NULL;
	if (place >= words)
		return NULL;

	uint64_t key = wf_load(body.at + place * WORD, WORD, body.big_endian);

	return wf_table_get(&file->ids, &key);
}

static struct data_origin start_origin(struct data_file *file, const struct data_id *id)
{
	return (struct data_origin){ .event = &file->events.items[id ? id->event : 0],
				     .cpu = id ? id->cpu : WF_NO_CPU };
}

static bool read_origin(struct wf_cursor *in, uint64_t fields, struct data_origin *origin)
{
	if (fields & PERF_SAMPLE_TID) {
		origin->pid = (int32_t)data_half_word(in);
		origin->tid = (int32_t)data_half_word(in);
	}
	origin->time = word_if(in, fields & PERF_SAMPLE_TIME);
	wf_cursor_take(in, WORD * count_bits(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
						       PERF_SAMPLE_STREAM_ID)));
	if (fields & PERF_SAMPLE_CPU) {
		origin->cpu = (int32_t)data_half_word(in);
		data_half_word(in);
	}
	return origin->cpu >= WF_NO_CPU && origin->cpu < WF_MAX_CPUS;
}

bool data_parse_origin(struct data_file *file, struct data_record *record,
		       struct data_origin *origin)
{
	if (!file->events.count)
		return false;
	*origin = start_origin(file, NULL);
	if (!origin->event->dates_all_records)
		return true;
	*origin = start_origin(file, find_id(file, record->body, false));

	uint64_t fields = origin->event->sample_type & FIELDS_OF_ORIGIN;
	struct wf_cursor in = record->body;

	record->body = wf_cursor_slice(&in, wf_cursor_left(&in) - WORD * count_bits(fields));
	return !in.overrun && read_origin(&in, fields, origin);
}

static size_t count_times(uint64_t format)
{
	return count_bits(format &
			  (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static struct wf_cursor read_counts(struct wf_cursor *in, uint64_t format)
{
	size_t each = 1 + count_bits(format & (PERF_FORMAT_ID | COUNTS_HAVE_LOSSES));

	if (!(format & PERF_FORMAT_GROUP))
		return data_words(in, 1, each + count_times(format));

	uint64_t members = data_word(in);

	data_words(in, count_times(format), 1);
	return data_words(in, members, each);
}

struct data_event *data_next_count(struct data_file *file, struct data_sample *sample,
				   uint64_t *growth)
{
	uint64_t format = sample->origin.event->read_format;
	struct wf_cursor *in = &sample->counts;

	while ((format & PERF_FORMAT_ID) && wf_cursor_left(in)) {
		uint64_t count = data_word(in);

		data_words(in, format & PERF_FORMAT_GROUP ? 0 : count_times(format), 1);

		uint64_t key = data_word(in);
		struct data_id *id = wf_table_get(&file->ids, &key);

		word_if(in, format & COUNTS_HAVE_LOSSES);
		if (!id || count <= id->last_count)
			continue;
		*growth = count - id->last_count;
		id->last_count = count;
		return &file->events.items[id->event];
	}
	return NULL;
}

static struct wf_cursor read_branches(struct wf_cursor *in, uint64_t type)
{
	uint64_t count = data_word(in);

	word_if(in, type & BRANCHES_HAVE_INDEX);

	struct wf_cursor branches = data_words(in, count, sizeof(struct perf_branch_entry) / WORD);

	data_words(in, type & BRANCHES_HAVE_COUNTERS ? count : 0, 1);
	return branches;
}

/* The room for the copy comes before it, and how much of that is used after it. */
static struct wf_cursor read_stack(struct wf_cursor *in)
{
	uint64_t room = data_word(in);
	struct wf_cursor stack = wf_cursor_slice(in, room);
	uint64_t used = word_if(in, room);

	return wf_cursor_slice(&stack, WF_MIN(used, wf_cursor_left(&stack)));
}

bool data_parse_sample(struct data_file *file, const struct data_record *record,
		       struct data_sample *sample)
{
	if (!file->events.count)
		return false;

	const struct data_id *id = find_id(file, record->body, true);
	struct wf_cursor in = record->body, none = data_words(&in, 0, 0);

	if (!id && file->events.count > 1)
		return false;
	sample->origin = start_origin(file, id);
	sample->mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	const struct data_event *event = sample->origin.event;
	uint64_t fields = event->sample_type;

	word_if(&in, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(&in, fields & PERF_SAMPLE_IP);
	if (!read_origin(&in, fields, &sample->origin))
		return false;
	sample->period = fields & PERF_SAMPLE_PERIOD ? data_word(&in) : event->period;
	sample->counts = fields & PERF_SAMPLE_READ ? read_counts(&in, event->read_format) : none;
	sample->chain = fields & PERF_SAMPLE_CALLCHAIN ? data_words(&in, data_word(&in), 1) : none;
	sample->raw = fields & PERF_SAMPLE_RAW ? wf_cursor_slice(&in, data_half_word(&in)) : none;
	sample->branches =
		fields & PERF_SAMPLE_BRANCH_STACK ? read_branches(&in, event->branch_type) : none;
	sample->user_abi = word_if(&in, fields & PERF_SAMPLE_REGS_USER);
	sample->registers =
		sample->user_abi ? data_words(&in, count_bits(event->user_registers), 1) : none;
	sample->stack = fields & PERF_SAMPLE_STACK_USER ? read_stack(&in) : none;
	return !in.overrun;
}
