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
	sample->kernel_chain = chain + 1;
	sample->kernel_depth = user && chain[0] == PERF_CONTEXT_KERNEL ? user - 1 : 0;
	sample->user.chain = chain + user + 1;
	sample->user.depth = user < count ? count - user - 1 : 0;
}

/* The registers come in the order of their numbers; then the stack's room, its bytes, and their
 * count. */
static bool read_user_state(const uint64_t *at, const uint64_t *end, bool has_tracepoint,
			    struct wf_perf_sample *sample)
{
	struct wf_raw_stack *user = &sample->user;
	const uint8_t lacks = has_tracepoint ? WF_PERF_SMALL_COPY_LACKS : 0;
	const ptrdiff_t registers = WF_IS_ARM64 ? 3 : lacks ? 2 : 4;
	uint64_t abi = at < end && user->depth ? *at++ : PERF_SAMPLE_REGS_ABI_NONE;

	user->registers = (struct wf_registers){ 0 };
	user->memory = wf_cursor_over(NULL, 0);
	user->is_arm64 = WF_IS_ARM64;
	user->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	user->lacks = lacks;
	sample->argument = 0;
	if (abi == PERF_SAMPLE_REGS_ABI_NONE || (WF_IS_ARM64 && user->is_32_bit))
		return true;
	if (end - at <= registers + has_tracepoint)
		return false;
	/* A 32-bit program has it in another register. */
	if (has_tracepoint)
		sample->argument = user->is_32_bit ? 0 : *at;
	at += has_tracepoint;
	if (WF_IS_ARM64)
		user->registers = (struct wf_registers){ .fp = at[0], .link = at[1], .sp = at[2] };
	else if (lacks)
		user->registers = (struct wf_registers){ .fp = at[0], .sp = at[1] };
	else
		user->registers = (struct wf_registers){
			.bx = at[0], .link = at[1], .fp = at[2], .sp = at[3]
		};

	const uint64_t room = at[registers], *stack = at + registers + 1;

	if (room && room / WORD >= (uint64_t)(end - stack))
		return false;
	if (room)
		user->memory = wf_cursor_over(stack, WF_MIN(stack[room / WORD], room));
	return true;
}

/* This runs for every event, so it goes by whole words and writes each member just once. */
bool wf_perf_parse_sample(const struct perf_event_header *record, bool has_tracepoint,
			  unsigned int max_depth, struct wf_perf_sample *sample)
{
	const struct {
		struct perf_event_header header;
		int32_t pid, tid;
		uint64_t time, count, chain[];
	} *head = (const void *)record;
	const uint64_t *end = (const uint64_t *)record + record->size / WORD;

	if (record->type != PERF_RECORD_SAMPLE || record->size < sizeof(*head) ||
	    head->count > (uint64_t)(end - head->chain))
		return false;

	const uint64_t *at = head->chain + head->count;
	uint32_t size = 0;

	sample->tid = head->tid;
	sample->user.pid = head->pid;
	sample->user.time = head->time;
	split_chain(head->chain, head->count, sample);
	sample->user.cut = sample->kernel_depth + sample->user.depth >= max_depth;
	if (has_tracepoint && at < end)
		memcpy(&size, at, sizeof(size));

	/* The kernel pads the tracepoint's data, with its size before it, to whole words. */
	uint64_t words = has_tracepoint ? ((uint64_t)size + sizeof(size) + WORD - 1) / WORD : 0;

	if (words > (uint64_t)(end - at))
		return false;
	sample->tracepoint = wf_cursor_over((const uint8_t *)at + sizeof(size), size);
	return read_user_state(at + words, end, has_tracepoint, sample);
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
