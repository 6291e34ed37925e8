/* The first stage: reads pages from the ring buffers, in turn, and says when to do so again. */
#ifndef WF_PIPELINE_DRAIN_H
#define WF_PIPELINE_DRAIN_H

#include "recorders/common/clock.h"
#include "recorders/tracefs/tracer.h"

/* Buffers are numbered as the tracer lists them. */
struct wf_page_sink {
	/* Sets `*reached` to the time up to which that buffer's pages have now been seen. */
	struct wf_error *(*page)(void *context, size_t buffer, const void *page, size_t size,
				 uint64_t *reached);
	/* The buffer has nothing more from before `time`. */
	struct wf_error *(*emptied)(void *context, size_t buffer, uint64_t time);
	void *context;
};

/* A drain can be long, so its caller gets to bound the memory meanwhile. */
struct wf_drain_hooks {
	struct wf_error *(*between_pages)(void *context);
	struct wf_error *(*after_round)(void *context, uint64_t now, bool caught_up);
	void *context;
};

struct wf_drain;

/* NULL without memory. */
struct wf_drain *wf_drain_new(const struct wf_tracer *tracer, const struct wf_clock *clock,
			      struct wf_page_sink sink);
void wf_drain_free(struct wf_drain *drain);

/* Reads every buffer as far as `now`, or to its end once tracing has stopped. */
WF_MUST_CHECK struct wf_error *wf_drain_all(struct wf_drain *drain, uint64_t now,
					    const struct wf_drain_hooks *hooks);
/* Reads one buffer past `time`. May be called while a page of the other instance is decoded. */
WF_MUST_CHECK struct wf_error *wf_drain_past(struct wf_drain *drain, size_t buffer, uint64_t time);
/* The buffer had no event left from before this time. 0 until its turn in a drain has ended. */
uint64_t wf_drain_read_until(const struct wf_drain *drain, size_t buffer);
/* While this is on, pages are read and thrown away. */
void wf_drain_set_discarding(struct wf_drain *drain, bool on);

/* What the last drain read, from all buffers. */
uint64_t wf_drain_bytes(const struct wf_drain *drain);
/* How long to sleep before the next drain, by the fullest buffer of the last. Ask once for each. */
uint64_t wf_drain_next_pause(struct wf_drain *drain);

#endif
