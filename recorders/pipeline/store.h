/* The last stage of an ordinary recording: writes every event to the file. */
#ifndef WF_PIPELINE_STORE_H
#define WF_PIPELINE_STORE_H

#include "stage.h"

/* Writes the file's header. `max_size` may be 0. Destroy any `*stage` even if this fails. */
WF_MUST_CHECK struct wf_error *wf_store_open(const struct wf_trace *trace,
					     const struct wf_clock *clock, struct wf_byte_sink out,
					     uint64_t max_size, struct wf_final_stage **stage);

#endif
