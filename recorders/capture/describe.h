/* The facts that a recording starts with: the machine, the kernel and the command. */
#ifndef WF_CAPTURE_DESCRIBE_H
#define WF_CAPTURE_DESCRIBE_H

#include "recorders/proc/command.h"
#include "recorders/tracefs/tracer.h"

/* `command` may be NULL. */
void wf_describe_recording(struct wf_trace *trace, const struct wf_tracer *tracer,
			   const struct wf_kallsyms *kallsyms, const struct wf_command *command);

#endif
