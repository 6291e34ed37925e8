#include <sys/sysmacros.h>

#include "records.h"

#define WORD 8

static struct wf_cursor body_of(const struct perf_event_header *record)
{
	struct wf_cursor body = wf_cursor_over(record + 1, record->size - sizeof(*record));

	body.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	return body;
}

static uint64_t word_at(const struct perf_event_header *record, size_t index)
{
	return index < record->size / WORD ? ((const uint64_t *)record)[index] : 0;
}

uint64_t wf_perf_time(const struct perf_event_header *record)
{
	return word_at(record, record->type == PERF_RECORD_SAMPLE ? 2 : record->size / WORD - 1);
}

uint64_t wf_perf_lost(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_LOST ? word_at(record, 2) : 0;
}

int32_t wf_perf_exited_thread(const struct perf_event_header *record)
{
	struct wf_cursor body = body_of(record);

	/* Its process and that one's parent come first. */
	wf_cursor_take(&body, 2 * sizeof(int32_t));
	return record->type == PERF_RECORD_EXIT ? (int32_t)wf_cursor_uint(&body, sizeof(int32_t))
						: 0;
}

static void split_chain(const uint64_t *chain, size_t count, struct wf_perf_sample *sample)
{
	size_t user = 0;

	while (user < count && chain[user] != PERF_CONTEXT_USER)
		user++;
	if (user && chain[0] == PERF_CONTEXT_KERNEL) {
		sample->kernel_chain = chain + 1;
		sample->kernel_depth = user - 1;
	}
	if (user < count) {
		sample->user.chain = chain + user + 1;
		sample->user.depth = count - user - 1;
	}
}

static void read_registers_and_stack(struct wf_cursor *body, struct wf_raw_stack *user)
{
	struct wf_registers *registers = &user->registers;
	uint64_t abi = wf_cursor_uint(body, WORD);

#ifdef __aarch64__
	if (abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	registers->fp = wf_cursor_uint(body, WORD);
	registers->link = wf_cursor_uint(body, WORD);
#else
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	registers->bx = wf_cursor_uint(body, WORD);
	registers->link = wf_cursor_uint(body, WORD);
	registers->fp = wf_cursor_uint(body, WORD);
#endif
	registers->sp = wf_cursor_uint(body, WORD);
	user->is_arm64 = WF_IS_ARM64;
	user->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;

	uint64_t room = wf_cursor_uint(body, WORD);
	const uint8_t *copy = wf_cursor_take(body, room);
	uint64_t filled = room ? wf_cursor_uint(body, WORD) : 0;

	if (copy)
		user->memory = wf_cursor_over(copy, WF_MIN(filled, room));
}

bool wf_perf_parse_sample(const struct perf_event_header *record, bool has_tracepoint,
			  unsigned int max_depth, struct wf_perf_sample *sample)
{
	struct wf_cursor body = body_of(record);
	const struct {
		int32_t pid, tid;
		uint64_t time, count, chain[];
	} *head = (const void *)wf_cursor_take(&body, sizeof(*head));

	if (record->type != PERF_RECORD_SAMPLE || !head ||
	    head->count > wf_cursor_left(&body) / WORD)
		return false;
	*sample = (struct wf_perf_sample){ .tid = head->tid,
					   .user = { .pid = head->pid, .time = head->time } };
	split_chain(head->chain, head->count, sample);
	sample->user.cut = sample->kernel_depth + sample->user.depth >= max_depth;
	body.at += head->count * WORD;
	if (has_tracepoint) {
		uint64_t size = wf_cursor_uint(&body, sizeof(uint32_t));
		const uint8_t *data = wf_cursor_take(&body, size);

		sample->tracepoint = wf_cursor_over(data, data ? size : 0);
	}
	if (wf_cursor_left(&body) && sample->user.depth)
		read_registers_and_stack(&body, &sample->user);
	return !body.overrun;
}

/* If another tracer asks for build ids, Linux may flag these bytes as one, though they are not. */
static void read_identity(struct wf_cursor *body, struct wf_file_identity *identity)
{
	unsigned int major = (unsigned int)wf_cursor_uint(body, sizeof(uint32_t));

	identity->device = makedev(major, (unsigned int)wf_cursor_uint(body, sizeof(uint32_t)));
	identity->inode = wf_cursor_uint(body, WORD);
	wf_cursor_take(body, WORD);
}

static void read_mapping(struct wf_cursor *body, struct wf_perf_change *change)
{
	struct wf_mapping *mapping = &change->mapping;

	mapping->since = change->time;
	mapping->start = wf_cursor_uint(body, WORD);
	mapping->end = mapping->start + wf_cursor_uint(body, WORD);
	mapping->offset = wf_cursor_uint(body, WORD);
	read_identity(body, &change->identity);
	wf_cursor_take(body, 2 * sizeof(uint32_t));
	change->identity.path = wf_cursor_string(body);
}

bool wf_perf_parse_change(const struct perf_event_header *record, struct wf_perf_change *change)
{
	struct wf_cursor body = body_of(record);

	*change = (struct wf_perf_change){ .time = wf_perf_time(record) };
	change->pid = (int32_t)wf_cursor_uint(&body, sizeof(int32_t));

	int32_t parent_or_tid = (int32_t)wf_cursor_uint(&body, sizeof(int32_t));

	if (record->type == PERF_RECORD_FORK && change->pid != parent_or_tid) {
		change->kind = WF_CHANGE_FORK;
		change->parent = parent_or_tid;
	} else if (record->type == PERF_RECORD_COMM &&
		   (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		change->kind = WF_CHANGE_EXEC;
	} else if (record->type == PERF_RECORD_MMAP2) {
		change->kind = WF_CHANGE_MAPPING;
		read_mapping(&body, change);
	} else {
		return false;
	}
	return !body.overrun;
}
