#include <inttypes.h>
#include <tracefs.h>

#include <wakeflame/memory.h>

#include "kprobe.h"
#include "libtrace/ftrace/tracepoints.h"

#define LIST "kprobe_events"
#define NAME_FORMAT "r%08" PRIx32 WF_STEAL_PROBE_SUFFIX

static struct wf_tracepoint probe_of(uint32_t recorder)
{
	struct wf_tracepoint probe = { WF_KPROBE_SYSTEM, .is_optional = true };

	snprintf(probe.event, sizeof(probe.event), NAME_FORMAT, recorder);
	return probe;
}

bool wf_kprobes_exist(void)
{
	return tracefs_file_exists(NULL, LIST);
}

struct wf_error *wf_steal_probe_add(uint32_t recorder, const char *function,
				    struct wf_tracepoint *tracepoint)
{
	*tracepoint = probe_of(recorder);

	WF_SCOPED(wf_drop_memory)
	char *line = wf_format("r:%s/%s %s ns=$retval:u64", tracepoint->system, tracepoint->event,
			       function);

	if (line && tracefs_instance_file_append(NULL, LIST, line) < 0)
		return wf_fail(WF_ERR_OS, "cannot add a kprobe on %s: %m", function);
	return wf_memory_check();
}

bool wf_steal_probe_remove(uint32_t recorder)
{
	struct wf_tracepoint probe = probe_of(recorder);
	WF_SCOPED(wf_drop_memory) char *line = wf_format("-:%s/%s", probe.system, probe.event);

	return line && tracefs_event_file_exists(NULL, probe.system, probe.event, "enable") &&
	       tracefs_instance_file_append(NULL, LIST, line) >= 0;
}

void wf_steal_probes_walk(void (*visit)(void *context, uint32_t recorder), void *context)
{
	char **events = tracefs_system_events(NULL, WF_KPROBE_SYSTEM);

	for (char **event = events; event && *event; event++)
		visit(context, (uint32_t)strtoul(*event + 1, NULL, 16));
	tracefs_list_free(events);
}
