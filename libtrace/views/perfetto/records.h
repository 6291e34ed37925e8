/* Turns events into the ftrace records of Perfetto's bundles. */
#ifndef WF_PERFETTO_RECORDS_H
#define WF_PERFETTO_RECORDS_H

#include "packets.h"

#define MESSAGE(type, name, ...)                                                               \
	((Perfetto__##type){ .base = PROTOBUF_C_MESSAGE_INIT(&perfetto__##name##__descriptor), \
			     __VA_ARGS__ })

/* What an event may leave out of the thread that is on its CPU. */
struct current {
	wf_name name;
	int32_t pid;
	uint8_t context;
};

/* Appends nothing for an event that Perfetto has no use for. */
void append_record(struct wf_buffer *bundle, const struct wf_trace *trace,
		   const struct wf_event *event, struct current current);

#endif
