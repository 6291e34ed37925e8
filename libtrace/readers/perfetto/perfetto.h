/* Perfetto's traces. trace.proto has the parts of its format that are read. */
#ifndef WF_PERFETTO_H
#define WF_PERFETTO_H

#include <wakeflame/plugin.h>

#include "libtrace/readers/collector.h"
#include "libtrace/readers/perfetto/trace.pb-c.h"

/* A compact event does not say which thread made it. Its CPU's last switch does. */
#define TID_OF_CPU (-1)

struct perfetto_cpu {
	bool has_bundle, has_switch, has_witness;
	uint32_t sequence;
	uint64_t first_time, whole_from;
	int32_t running; /* at first, before its first switch; TID_OF_CPU if that is not known */
};

struct process_name {
	int32_t key;
	wf_name name;
};

struct perfetto {
	struct wf_trace *trace;
	struct collector collector;
	WF_VEC(struct perfetto_cpu) cpus;
	WF_TABLE(struct process_name) processes;
	WF_VEC(wf_name) names; /* of one bundle */
	bool was_overwritten, has_stack_samples;
};

/* bundles.c */
WF_MUST_CHECK struct wf_error *
perfetto_take_bundle(struct perfetto *file, const Perfetto__Bundle *bundle, uint32_t sequence);

/* settle.c: does to each event what only all of them, in order, can decide. */
WF_MUST_CHECK struct wf_error *perfetto_send(struct perfetto *file,
					     const struct wf_event_sink *sink);

#endif
