/* The .wft file; docs/format.md defines it. */
#ifndef WAKEFLAME_WFT_H
#define WAKEFLAME_WFT_H

#include <wakeflame/source.h>
#include <wakeflame/trace.h>

struct wf_byte_sink {
	struct wf_error *(*write)(void *context, const void *data, size_t size);
	void *context;
};

struct wf_writer;

/* Writes the file's header. The events' ids, the facts and the warnings are those of `trace`. */
WF_MUST_CHECK struct wf_error *wf_writer_open(const struct wf_trace *trace, struct wf_byte_sink out,
					      struct wf_writer **writer);
void wf_writer_free(struct wf_writer *writer);

/*
 * A chunk that would leave no room to end the file within `bytes` is refused with WF_ERR_LIMIT.
 * The file can still be finished, and then ends at its last watermark.
 */
void wf_writer_set_limit(struct wf_writer *writer, uint64_t bytes);

/* A lane is a sequence of events of one CPU, or of none. Small lane numbers cost least. */
void wf_writer_add(struct wf_writer *writer, uint32_t lane, const struct wf_event *event);

/* Writes a chunk, and promises that no later one has an event earlier than `watermark`. */
WF_MUST_CHECK struct wf_error *wf_writer_flush(struct wf_writer *writer, uint64_t watermark);
/* Forgets all ids, so that the trace's tables can be cleared. Flush first. */
WF_MUST_CHECK struct wf_error *wf_writer_reset(struct wf_writer *writer);
WF_MUST_CHECK struct wf_error *wf_writer_finish(struct wf_writer *writer);

/*
 * For a file made of copies of the writer's chunks, from just before a reset up to now: its header,
 * and its end, with the facts and warnings of `more`. The writer itself goes on unchanged.
 */
WF_MUST_CHECK struct wf_error *wf_write_header(struct wf_byte_sink out);
WF_MUST_CHECK struct wf_error *
wf_writer_end_copy(struct wf_writer *writer, const struct wf_trace *more, struct wf_byte_sink out);

/* The number of events since the last chunk. */
size_t wf_writer_pending(const struct wf_writer *writer);

struct wf_writer_stats {
	uint64_t bytes;	  /* written */
	uint64_t records; /* in the chunks written */
	size_t pending_events;
	size_t table_memory;
	bool full; /* a chunk has been refused */
};

struct wf_writer_stats wf_writer_stats(const struct wf_writer *writer);

bool wf_wft_recognises(struct wf_cursor head);
WF_MUST_CHECK struct wf_error *wf_wft_read(struct wf_source *source, struct wf_trace *trace,
					   const struct wf_event_sink *sink);
/* Reads on through `later`: the paths of the next parts of a rotating recording, and then NULL. */
WF_MUST_CHECK struct wf_error *wf_wft_read_parts(struct wf_source *first, const char *const *later,
						 struct wf_trace *trace,
						 const struct wf_event_sink *sink);

#endif
