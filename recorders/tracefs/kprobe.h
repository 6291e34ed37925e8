/* A recorder's one kprobe. Those belong to no instance, so each is named after its recorder's. */
#ifndef WF_TRACEFS_KPROBE_H
#define WF_TRACEFS_KPROBE_H

#include <wakeflame/error.h>

#include "tracepoint.h"

/* `recorder` is the number in the name of its instances. */

bool wf_kprobes_exist(void);
/* Adds an event whose field `ns` is what `function` returns, and names it in `tracepoint`. */
WF_MUST_CHECK struct wf_error *wf_steal_probe_add(uint32_t recorder, const char *function,
						  struct wf_tracepoint *tracepoint);
/* Whether there was one, and is none now. The kernel keeps one that an instance has enabled. */
bool wf_steal_probe_remove(uint32_t recorder);
/* Calls `visit` with the number of each recorder that has one. */
void wf_steal_probes_walk(void (*visit)(void *context, uint32_t recorder), void *context);

#endif
