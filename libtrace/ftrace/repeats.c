/*
 * Under load nearly every switch or waking, and the stack after it, repeats a recent one byte for
 * byte. Those are passed on here without decoding, in the recorder's hottest loop.
 */
#include "decoder.h"

typedef uint64_t block __attribute__((vector_size(16), aligned(1)));

/* The size that a record's header gives, the header included. Only short records have theirs. */
static inline size_t short_size(const uint8_t *at)
{
	return (*at % (1 << TYPE_BITS) + 1) * (size_t)WORD;
}

static inline uint32_t delta_at(const uint8_t *at)
{
	return (uint32_t)wf_load(at, WORD, false) >> TYPE_BITS;
}

static inline block difference(const uint8_t *a, const uint8_t *b, size_t offset)
{
	return *(const block *)(a + offset) ^ *(const block *)(b + offset);
}

/* Without a call for the usual sizes. */
static inline __attribute__((always_inline)) bool same_bytes(const uint8_t *a, const uint8_t *b,
							     size_t size)
{
	const size_t step = sizeof(block);

	if (size - 2 * step > 2 * step)
		return memcmp(a, b, size) == 0;

	block all = difference(a, b, 0) | difference(a, b, step) |
		    difference(a, b, size - 2 * step) | difference(a, b, size - step);

	return !(all[0] | all[1]);
}

static inline __attribute__((always_inline)) bool repeats(const struct recent_record *slot,
							  const uint8_t *at, size_t size)
{
	return slot->repeatable_size == size && same_bytes(slot->bytes, at + WORD, size - WORD);
}

/* The slot that the whole record at `at` repeats, or NULL. */
static __attribute__((noinline)) struct recent_record *look_up(struct wf_ftrace *ftrace,
							       const uint8_t *at, size_t size)
{
	struct recent_record *slot = size < WORD + sizeof(uint64_t)
					     ? NULL
					     : wf_recent_slot(ftrace, at + WORD, size - WORD);

	return slot && repeats(slot, at, size) ? slot : NULL;
}

/* The size of the record at `at`, with its header, if it is the slot's stack again; otherwise 0. */
static inline size_t repeated_stack(const struct wf_ftrace *ftrace,
				    const struct recent_record *slot, const uint8_t *at,
				    const uint8_t *end)
{
	size_t size = slot->stack.size;
	bool is_short = size < TYPE_PADDING * WORD;
	const uint8_t *data = at + (is_short ? WORD : 2 * WORD);

	if (!size || (size_t)(end - at) < 2 * WORD + size ||
	    (is_short ? short_size(at) != size + WORD
		      : *at % (1 << TYPE_BITS) != TYPE_LONG_DATA ||
				wf_load(at + WORD, WORD, false) != size + WORD))
		return 0;

	const struct wf_blob *frames = &ftrace->raw_stacks.blobs.items[slot->last_stack - 1];

	return memcmp(data, slot->stack.head, STACK_HEAD_SIZE) == 0 &&
			       memcmp(data + slot->stack.offset, frames->data, frames->size) == 0
		       ? data + size - at
		       : 0;
}

static void add_kind(const struct wf_ftrace_stream *stream, struct recent_record *slot,
		     struct wf_run *run)
{
	struct wf_event *kind = &run->kinds[run->kind_count];

	slot->run = stream->ftrace->runs;
	slot->kind = (uint8_t)run->kind_count++;
	run->counts[slot->kind] = 0;
	*kind = slot->event;
	kind->cpu = stream->cpu;
	if (!stream->pairing.no_stacks)
		kind->stack = stream->ftrace->stacks.items[slot->last_stack].stack;
}

/* Returns the time of the last record that it took. It is compiled once for each `has_stacks`. */
static inline __attribute__((always_inline)) uint64_t gather(const struct wf_ftrace_stream *stream,
							     struct wf_cursor *data, uint64_t time,
							     bool has_stacks, struct wf_run *run)
{
	struct wf_ftrace *ftrace = stream->ftrace;
	struct recent_record *slot = ftrace->last_record;
	const uint8_t *at = data->at, *end = data->end;
	uint64_t number = ++ftrace->runs;
	size_t count = 0;

	for (; count < WF_LONGEST_RUN && at < end; count++) {
		size_t size = short_size(at), stack_size = 0;

		if (size > (size_t)(end - at))
			break;
		if (!slot->next || !repeats(slot->next, at, size))
			slot->next = look_up(ftrace, at, size);
		slot = slot->next;
		if (!slot ||
		    (has_stacks && !(stack_size = repeated_stack(ftrace, slot, at + size, end))))
			break;
		if (slot->run != number)
			add_kind(stream, slot, run);
		run->counts[run->kind_of[count] = slot->kind]++;
		run->times[count] = time += delta_at(at);
		if (has_stacks)
			time += delta_at(at + size);
		at += size + stack_size;
	}
	run->count = count;
	data->at = at;
	return time;
}

struct wf_error *wf_ftrace_take_repeats(struct wf_ftrace_stream *stream, struct wf_cursor *data,
					uint64_t *time)
{
	struct wf_run run;

	run.kind_count = 0;
	*time = stream->pairing.no_stacks ? gather(stream, data, *time, false, &run)
					  : gather(stream, data, *time, true, &run);
	if (!run.count)
		return NULL;
	stream->whole_until = WF_MAX(stream->whole_until, *time);
	return stream->take_run ? stream->take_run(stream->pairing.sink.context, &run)
				: wf_run_expand(&run, stream->pairing.sink);
}
