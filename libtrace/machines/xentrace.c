/* The layout is that of Xen's public/trace.h. The file has no header. */
#include <inttypes.h>

#include "xentrace.h"

#define WORD sizeof(uint32_t)
#define EVENT_BITS 28
#define HAS_CYCLES (1U << 31)
#define MOST_WORDS 7

#define LOST_RECORDS 0x1f001
#define CPU_CHANGE 0x1f003
#define CPU_CHANGE_HEAD (CPU_CHANGE | 2U << EVENT_BITS)
#define CPU_CHANGE_SIZE (3 * WORD)
#define RUNSTATE_CHANGE 0x21001
#define STATE_BITS 0x330

/* A stretch is at most one CPU's buffer in Xen. */
#define LARGEST_STRETCH (256U << 20)

struct record {
	uint32_t event, count, words[MOST_WORDS];
	uint64_t cycles;
	bool has_cycles;
};

static struct record read_record(struct wf_cursor *bytes)
{
	uint32_t head = (uint32_t)wf_cursor_uint(bytes, WORD);
	struct record record = { head % (1U << EVENT_BITS), head >> EVENT_BITS & MOST_WORDS,
				 .has_cycles = head & HAS_CYCLES };

	if (record.has_cycles)
		record.cycles = wf_cursor_uint(bytes, sizeof(uint64_t));
	for (uint32_t i = 0; i < record.count; i++)
		record.words[i] = (uint32_t)wf_cursor_uint(bytes, WORD);
	return record;
}

static void keep(struct wf_xentrace *xentrace, uint16_t cpu, const struct record *record)
{
	struct wf_xen_change change = { record->cycles, (uint32_t)xentrace->changes.count,
					.cpu = cpu };

	if ((record->event & ~STATE_BITS) == RUNSTATE_CHANGE && record->count &&
	    record->has_cycles) {
		change.domain = record->words[0] >> 16;
		change.vcpu = (uint16_t)record->words[0];
		change.from = record->event >> 8 & WF_XEN_OFFLINE;
		change.to = record->event >> 4 & WF_XEN_OFFLINE;
	} else if (record->event == LOST_RECORDS && record->count >= 4) {
		xentrace->lost += record->words[0];
		change.cycles = (uint64_t)record->words[3] << 32 | record->words[2];
		change.to = WF_XEN_LOST;
	} else {
		return;
	}
	wf_vec_push(&xentrace->changes, change);
}

static struct wf_error *damaged(uint64_t offset, const char *how)
{
	return wf_fail(WF_ERR_DAMAGED, "it is damaged at byte %" PRIu64 ": %s", offset, how);
}

/* Reads in steps, so that a wrong size takes no more memory than the file has bytes. */
static struct wf_error *read_bytes(struct wf_source *source, size_t size, struct wf_buffer *bytes)
{
	bytes->count = 0;
	for (size_t got = 1; got && bytes->count < size; bytes->count += got) {
		size_t step = WF_MIN(size - bytes->count, WF_SOURCE_HEAD);

		if (!wf_vec_reserve(bytes, bytes->count + step))
			return wf_memory_check();
		WF_TRY(wf_source_read(source, bytes->items + bytes->count, step, &got));
	}
	return NULL;
}

static struct wf_error *read_stretches(struct wf_source *source, struct wf_xentrace *xentrace)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer buffer = { 0 };

	for (uint64_t offset = 0;; offset += buffer.count) {
		WF_TRY(read_bytes(source, CPU_CHANGE_SIZE, &buffer));
		if (!buffer.count)
			return wf_source_damage(source);

		struct wf_cursor bytes = wf_cursor_over(buffer.items, buffer.count);
		struct record head = read_record(&bytes);
		uint32_t cpu = head.words[0], size = head.words[1];

		if (bytes.overrun || head.event != CPU_CHANGE || head.count != 2 ||
		    cpu >= WF_MAX_CPUS || size > LARGEST_STRETCH)
			return damaged(offset, "no CPU's records start there");
		offset += CPU_CHANGE_SIZE;
		WF_TRY(read_bytes(source, size, &buffer));
		if (buffer.count < size)
			return damaged(offset + buffer.count,
				       "it is cut short; stop xentrace with SIGINT or SIGTERM");
		for (bytes = wf_cursor_over(buffer.items, size); wf_cursor_left(&bytes);) {
			uint64_t at = offset + size - wf_cursor_left(&bytes);
			struct record record = read_record(&bytes);

			if (bytes.overrun)
				return damaged(at, "a record runs past the end of its CPU's");
			keep(xentrace, (uint16_t)cpu, &record);
		}
	}
}

static int by_time(const void *left, const void *right)
{
	const struct wf_xen_change *a = left, *b = right;

	return a->cycles != b->cycles ? WF_COMPARE(a->cycles, b->cycles)
				      : WF_COMPARE(a->order, b->order);
}

struct wf_error *wf_xentrace_read(struct wf_source *source, struct wf_xentrace *xentrace)
{
	struct wf_cursor head = wf_source_head(source);

	if (wf_cursor_uint(&head, WORD) != CPU_CHANGE_HEAD)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "it is not the binary file that xentrace writes");
	WF_TRY(read_stretches(source, xentrace));
	WF_TRY(wf_memory_check());
	if (!xentrace->changes.count)
		return wf_fail(
			WF_ERR_NO_DATA,
			"it has no changes of a vCPU's state; record with '" WF_XENTRACE_COMMAND
			"'");
	wf_vec_sort(&xentrace->changes, by_time);
	return NULL;
}

void wf_xentrace_free(struct wf_xentrace *xentrace)
{
	wf_vec_free(&xentrace->changes);
}
