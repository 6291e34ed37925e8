/* The stage that --only adds. No switch names a waker that is not traced, so /proc is asked. */
#ifndef WF_PIPELINE_NAME_H
#define WF_PIPELINE_NAME_H

#include "stage.h"

/* /proc's thread ids must be the kernel's. NULL without memory. */
struct wf_stage *wf_name_stage_new(struct wf_trace *trace);
void wf_name_stage_free(struct wf_stage *stage);

#endif
