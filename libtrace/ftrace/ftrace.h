/* Turns the pages of ftrace's ring buffer into events with their stacks. */
#ifndef WAKEFLAME_FTRACE_H
#define WAKEFLAME_FTRACE_H

#include "libtrace/events/kernel_frames.h"
#include "libtrace/wft/run.h"

/* Which records are on-CPU samples. */
enum wf_tick_source {
	WF_TICK_NONE,
	WF_TICK_HRTIMER,   /* hrtimer_expire_entry of the tick's callback */
	WF_TICK_INTERRUPT, /* the local timer's vector or line */
};

/* One kernel's record layouts. It serves all CPUs. */
struct wf_ftrace;

/* `trace` and `kallsyms` must outlive the decoder. NULL without memory. */
struct wf_ftrace *wf_ftrace_new(struct wf_trace *trace, const struct wf_kallsyms *kallsyms,
				bool big_endian);
void wf_ftrace_free(struct wf_ftrace *ftrace);

/* Records of this tracepoint get WF_FLAG_CHOSEN. Call it before the formats are added. */
void wf_ftrace_choose(struct wf_ftrace *ftrace, const char *tracepoint);

/* The texts of events/header_page and of an event's format file. */
WF_MUST_CHECK struct wf_error *wf_ftrace_set_header(struct wf_ftrace *ftrace, const char *text,
						    size_t size);
WF_MUST_CHECK struct wf_error *wf_ftrace_add_format(struct wf_ftrace *ftrace, const char *system,
						    const char *text, size_t size);

/* The size of a page, as the header describes it. */
size_t wf_ftrace_page_size(const struct wf_ftrace *ftrace);

/* Timer interrupts much closer together than `period`, if that is not 0, are one sample. */
void wf_ftrace_set_tick(struct wf_ftrace *ftrace, enum wf_tick_source source, uint64_t period);

/* The type, tid and `other` of the event that a record would give. False if it would give none. */
bool wf_ftrace_identify(struct wf_ftrace *ftrace, const void *record, size_t size,
			struct wf_event *event);

/* Decodes a record that has no stack after it, as perf gives them. False if it has no format. */
bool wf_ftrace_decode_alone(struct wf_ftrace *ftrace, struct wf_cursor record,
			    struct wf_event *event);
/* The name of the tracepoint with this id, without its system; or NULL. */
const char *wf_ftrace_title(const struct wf_ftrace *ftrace, uint64_t id);

/* Call this when the trace's tables have been replaced. */
void wf_ftrace_forget_ids(struct wf_ftrace *ftrace);
size_t wf_ftrace_memory(const struct wf_ftrace *ftrace);

/*
 * Joins the events of one CPU with the stack records that follow them. An event is held until
 * its stack has come or no longer can. Set `sink` and leave the rest zero.
 */
struct wf_pairing {
	struct wf_event_sink sink;
	bool no_stacks;	  /* none will come, so nothing is held */
	bool user_stacks; /* one may follow the kernel stack; without this, only precede it */
	WF_VEC(struct wf_event) held;
	size_t waiting[WF_CONTEXT_UNKNOWN + 1]; /* by context: index in `held` plus one, or 0 */
};

WF_MUST_CHECK struct wf_error *wf_pairing_event(struct wf_pairing *pairing,
						const struct wf_event *event);
/* `record` has the context, the tid and one of the two stacks; `roles` are those of its frames. */
WF_MUST_CHECK struct wf_error *wf_pairing_stack(struct wf_pairing *pairing,
						const struct wf_event *record, uint32_t roles);
/* Stops waiting for the stacks of events earlier than `time`. */
WF_MUST_CHECK struct wf_error *wf_pairing_expire(struct wf_pairing *pairing, uint64_t time);

/* One CPU's pages, in order. Set `ftrace`, `cpu` and `pairing.sink`, and leave the rest zero. */
struct wf_ftrace_stream {
	struct wf_ftrace *ftrace;
	int32_t cpu;
	struct wf_pairing pairing;
	/* If set, it gets runs in place of the sink, with the sink's context. */
	struct wf_error *(*take_run)(void *context, struct wf_run *run);
	/* Nothing was lost before this time: the last record's, or later if the owner knows. */
	uint64_t whole_until;
	uint64_t last_sample;
	uint64_t lost; /* as far as the pages count it */
	uint64_t unknown_records;
	bool in_gap;
	bool gives_process; /* an event with a user stack gets its process's id as `value` */
};

/* A damaged page gives WF_ERR_DAMAGED and starts a gap; the stream can go on. */
WF_MUST_CHECK struct wf_error *wf_ftrace_decode(struct wf_ftrace_stream *stream, const void *page,
						size_t size);
/* Starts a gap of unknown size, for pages that could not be read. */
WF_MUST_CHECK struct wf_error *wf_ftrace_skip(struct wf_ftrace_stream *stream);
/* Releases held events. `stats` is the text of per_cpu/cpuN/stats, or NULL. */
WF_MUST_CHECK struct wf_error *wf_ftrace_finish(struct wf_ftrace_stream *stream, const char *stats);
void wf_ftrace_stream_free(struct wf_ftrace_stream *stream);

/* The stream has passed on every event earlier than this. */
static inline uint64_t wf_ftrace_horizon(const struct wf_ftrace_stream *stream)
{
	return stream->pairing.held.count ? stream->pairing.held.items[0].time
					  : stream->whole_until;
}

#endif
