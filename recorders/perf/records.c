/* The layout of the records that events.c asks for. */
#include "perf.h"

#define WORD 8

uint64_t wf_perf_time(const struct perf_event_header *record)
{
	const uint64_t *words = (const uint64_t *)record;

	return words[record->type == PERF_RECORD_SAMPLE ? 2 : record->size / WORD - 1];
}

uint64_t wf_perf_lost(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_LOST ? ((const uint64_t *)record)[2] : 0;
}

static void split_chain(const struct perf *perf, const uint64_t *chain, size_t count,
			struct perf_sample *sample)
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
	sample->user.cut = sample->kernel_depth + sample->user.depth >= perf->max_depth;
}

/* The kernel wrote these records for us, so their lengths need no checks. */
static void read_registers_and_stack(const uint64_t *at, struct raw_stack *user)
{
	if (*at++ != PERF_SAMPLE_REGS_ABI_64)
		return;
	user->registers.fp = *at++;
#ifdef __aarch64__
	user->registers.link = *at++;
#endif
	user->registers.sp = *at++;

	uint64_t room = *at++;

	if (room)
		user->memory = wf_cursor_over(at, at[room / WORD]);
}

bool wf_perf_parse_sample(const struct perf *perf, const struct perf_event_header *record,
			  bool has_tracepoint, struct perf_sample *sample)
{
	const struct {
		int32_t pid, tid;
		uint64_t time, count, chain[];
	} *head = (const void *)(record + 1);

	if (record->type != PERF_RECORD_SAMPLE)
		return false;
	*sample = (struct perf_sample){ .tid = head->tid,
					.user = { .pid = head->pid, .time = head->time } };
	split_chain(perf, head->chain, head->count, sample);

	const uint8_t *at = (const uint8_t *)(head->chain + head->count);

	if (has_tracepoint) {
		sample->tracepoint = wf_cursor_over(at + sizeof(uint32_t), *(const uint32_t *)at);
		at = sample->tracepoint.end;
	}
	if (at < (const uint8_t *)record + record->size && sample->user.depth)
		read_registers_and_stack((const uint64_t *)at, &sample->user);
	return true;
}
