/*
 * Puts any number of events in order of time, and keeps the order of those that tie. It sorts them
 * in blocks, which wait in a temporary file. Only blocks whose times overlap are open together.
 */
#ifndef WF_READERS_SORTER_H
#define WF_READERS_SORTER_H

#include <wakeflame/event.h>
#include <wakeflame/memory.h>

struct sorted_block {
	uint64_t next_time;
	uint32_t number;
	uint32_t next, count;
	struct wf_event *window; /* the part that holds `next`, while the block is open */
};

/* All zeros is empty. */
struct sorter {
	WF_VEC(struct wf_event) latest;
	WF_VEC(struct sorted_block) blocks;
	int fd; /* once there are blocks */
};

WF_MUST_CHECK struct wf_error *sorter_add(struct sorter *sorter, const struct wf_event *event);
/* It can be called once. */
WF_MUST_CHECK struct wf_error *sorter_send(struct sorter *sorter, const struct wf_event_sink *sink);
void sorter_free(struct sorter *sorter);

#endif
