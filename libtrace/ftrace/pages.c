/* Walks a ring-buffer page. libtraceevent's kbuffer trusts the page's lengths; this does not. */
#include <wakeflame/text.h>

#include "decoder.h"

#define COMMIT_SIZE_MASK ((1U << 30) - 1)
#define COMMIT_LOST_COUNTED (1U << 30)
#define COMMIT_LOST (1U << 31)

#define DELTA_BITS 27
#define ABSOLUTE_TIME_BITS 59

static struct wf_error *annotate(struct wf_ftrace_stream *stream, struct wf_event event)
{
	event.cpu = stream->cpu;
	event.time = stream->whole_until;
	WF_TRY(wf_pairing_expire(&stream->pairing, UINT64_MAX));
	return wf_pairing_event(&stream->pairing, &event);
}

static struct wf_error *start_gap(struct wf_ftrace_stream *stream, uint64_t lost)
{
	stream->in_gap = true;
	stream->lost += lost;
	return annotate(stream, (struct wf_event){ .type = WF_EVENT_GAP_START,
						   .value = lost,
						   .flags = lost ? 0 : WF_FLAG_UNCOUNTED });
}

struct wf_error *wf_ftrace_skip(struct wf_ftrace_stream *stream)
{
	return stream->in_gap ? NULL : start_gap(stream, 0);
}

static struct wf_error *deliver(struct wf_ftrace_stream *stream, const struct record *record)
{
	stream->whole_until = WF_MAX(stream->whole_until, record->time);
	if (stream->in_gap) {
		stream->in_gap = false;
		WF_TRY(annotate(stream, (struct wf_event){ .type = WF_EVENT_GAP_END }));
	}
	return wf_ftrace_decode_record(stream, record);
}

/* An absolute time lacks its top bits; they are those of the time before it. */
static uint64_t absolute_time(uint64_t previous, uint64_t low_bits)
{
	uint64_t top = previous >> ABSOLUTE_TIME_BITS << ABSOLUTE_TIME_BITS;
	uint64_t time = top | low_bits;

	return top && time < previous ? time + (UINT64_C(1) << ABSOLUTE_TIME_BITS) : time;
}

static struct wf_error *walk_records(struct wf_ftrace_stream *stream, struct wf_cursor *data,
				     uint64_t time)
{
	while (!data->overrun) {
		if (!stream->in_gap && !data->big_endian && !stream->pairing.held.count &&
		    !stream->pairing.user_stacks)
			WF_TRY(wf_ftrace_take_repeats(stream, data, &time));
		if (!wf_cursor_left(data))
			break;
		uint32_t header = (uint32_t)wf_cursor_uint(data, WORD);
		uint32_t type = data->big_endian ? header >> DELTA_BITS : header % (1 << TYPE_BITS);
		uint32_t delta =
			data->big_endian ? header % (1 << DELTA_BITS) : header >> TYPE_BITS;
		uint64_t size = (uint64_t)type * WORD;

		if (type == TYPE_PADDING && !delta)
			return NULL;
		if (type >= TYPE_TIME_EXTEND) {
			uint64_t wide = wf_cursor_uint(data, WORD) << DELTA_BITS | delta;

			time = type == TYPE_TIME_STAMP ? absolute_time(time, wide) : time + wide;
			continue;
		}
		/* This length counts its own word; a smaller one wraps and so overruns. */
		if (type == TYPE_LONG_DATA || type == TYPE_PADDING)
			size = (wf_cursor_uint(data, WORD) + WORD - 1) / WORD * WORD - WORD;
		time += delta;

		struct record record = { time, wf_cursor_take(data, size), (size_t)size };

		if (record.data && type != TYPE_PADDING)
			WF_TRY(deliver(stream, &record));
	}
	return data->overrun ? wf_fail(WF_ERR_DAMAGED, "a record runs past its page") : NULL;
}

static struct wf_error *walk_page(struct wf_ftrace_stream *stream, const void *bytes, size_t size)
{
	const struct wf_ftrace *ftrace = stream->ftrace;
	struct wf_cursor page = wf_cursor_over(bytes, size);

	page.big_endian = ftrace->big_endian;

	struct wf_cursor header = wf_cursor_slice(&page, ftrace->data_offset);
	uint64_t time = wf_cursor_uint(&header, sizeof(time));
	uint64_t commit = wf_cursor_uint(&header, ftrace->long_size);
	struct wf_cursor data = wf_cursor_slice(&page, commit & COMMIT_SIZE_MASK);

	if (data.overrun)
		return wf_fail(WF_ERR_DAMAGED, "a page claims more data than it can hold");
	if (commit & COMMIT_LOST) {
		bool counted = commit & COMMIT_LOST_COUNTED;

		WF_TRY(start_gap(stream, counted ? wf_cursor_uint(&page, ftrace->long_size) : 0));
	}
	return walk_records(stream, &data, time);
}

struct wf_error *wf_ftrace_decode(struct wf_ftrace_stream *stream, const void *page, size_t size)
{
	struct wf_error *error = walk_page(stream, page, size);

	if (error && error->code == WF_ERR_DAMAGED)
		return wf_error_first(wf_ftrace_skip(stream), error);
	return error;
}

static uint64_t statistic(const char *stats, const char *label)
{
	const char *at = stats ? strstr(stats, label) : NULL;

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

struct wf_error *wf_ftrace_finish(struct wf_ftrace_stream *stream, const char *stats)
{
	uint64_t overrun = statistic(stats, "\noverrun:");
	uint64_t unplaced =
		statistic(stats, "\ncommit overrun:") + statistic(stats, "\ndropped events:");
	/* A page that is full has no room for its count, so the statistics know better. */
	uint64_t uncounted = overrun - WF_MIN(overrun, stream->lost) + unplaced;

	if (stream->unknown_records)
		wf_notes_add(&stream->ftrace->trace->warnings,
			     "%s records of CPU %d have no format and were not understood",
			     wf_count_text(stream->unknown_records).text, stream->cpu);
	if (unplaced)
		wf_notes_add(&stream->ftrace->trace->warnings,
			     "CPU %d dropped events without marking where, so some waits may be "
			     "too long",
			     stream->cpu);
	if (!uncounted)
		return wf_pairing_expire(&stream->pairing, UINT64_MAX);
	stream->lost += uncounted;
	return annotate(stream, (struct wf_event){ .type = WF_EVENT_LOSS, .value = uncounted });
}

void wf_ftrace_stream_free(struct wf_ftrace_stream *stream)
{
	wf_vec_free(&stream->pairing.held);
}
