/* Writes a trace for Perfetto's viewer. */
#ifndef WF_PERFETTO_EXPORT_H
#define WF_PERFETTO_EXPORT_H

#include <wakeflame/plugin.h>

/* A job's `data` is the FILE to write to. */
extern const struct wf_view wf_view_perfetto;

#endif
