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

static void read_registers_and_stack(struct wf_cursor *body, struct raw_stack *user)
{
	uint64_t abi = wf_cursor_uint(body, WORD);

	if (abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	user->registers.fp = wf_cursor_uint(body, WORD);
#ifdef __aarch64__
	user->registers.link = wf_cursor_uint(body, WORD);
#endif
	user->registers.sp = wf_cursor_uint(body, WORD);

	struct wf_cursor room = wf_cursor_slice(body, wf_cursor_uint(body, WORD));

	user->memory = wf_cursor_slice(&room, wf_cursor_uint(body, WORD));
}

bool wf_perf_parse_sample(const struct perf *perf, const struct perf_event_header *record,
			  bool has_tracepoint, struct perf_sample *sample)
{
	struct wf_cursor body = wf_record_body(record);

	*sample =
		(struct perf_sample){ .user.pid = (int32_t)wf_cursor_uint(&body, sizeof(int32_t)) };
	sample->tid = (int32_t)wf_cursor_uint(&body, sizeof(int32_t));
	sample->user.time = wf_cursor_uint(&body, WORD);

	uint64_t count = wf_cursor_uint(&body, WORD);
	const uint8_t *chain = wf_cursor_take(&body, count * WORD);

	if (record->type != PERF_RECORD_SAMPLE || !chain)
		return false;
	split_chain(perf, (const uint64_t *)chain, count, sample);
	if (has_tracepoint)
		sample->tracepoint =
			wf_cursor_slice(&body, wf_cursor_uint(&body, sizeof(uint32_t)));
	if (wf_cursor_left(&body) && sample->user.depth)
		read_registers_and_stack(&body, &sample->user);
	return true;
}
