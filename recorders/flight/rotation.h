/* The last stage of a rotating recording: writes a whole file, a part, for each span of time. */
#ifndef WF_FLIGHT_ROTATION_H
#define WF_FLIGHT_ROTATION_H

#include "recorders/pipeline/stage.h"

struct wf_files {
	struct wf_byte_sink bytes;
	/* With the sink's context: the file is whole, and further bytes are the next one's. */
	struct wf_error *(*start_next)(void *context);
};

/* Destroy any `*stage`, even if this fails. */
WF_MUST_CHECK struct wf_error *wf_rotation_open(struct wf_trace *trace,
						const struct wf_clock *clock, uint64_t span,
						struct wf_files out, struct wf_final_stage **stage);

#endif
