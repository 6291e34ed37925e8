/* Parses the body of an EVTS chunk. */
#ifndef WF_WFT_EVENTS_CHUNK_H
#define WF_WFT_EVENTS_CHUNK_H

#include "libtrace/events/late_names.h"
#include "libtrace/events/merge.h"

#include "format.h"

struct wft_shape {
	struct wf_event event;
	uint64_t value_mask;
};

/* What the file's ids stand for in the trace. */
struct wft_tables {
	struct wf_trace *trace;
	WF_VEC(uint32_t) trace_ids[WFT_SHAPES];
	WF_VEC(struct wft_shape) shapes;
	uint64_t last_address;
	bool too_deep;
	/* They are at the file's end, so they are fetched only if it has JIT code. */
	const struct wf_late_names *(*late_names)(void *context);
	void *context;
};

/* Extends the tables and pushes the events. */
WF_MUST_CHECK struct wf_error *wft_read_events(struct wft_tables *tables, struct wf_cursor *body,
					       struct wf_merge *merge, uint64_t *watermark);
/* Leaves the tables empty and ready for use. */
void wft_tables_clear(struct wft_tables *tables);

#endif
